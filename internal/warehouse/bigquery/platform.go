// Package bigquery is the BigQuery warehouse. It has run only against a test rig, never the real service.
package bigquery

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	// minimumBill is what BigQuery charges for each table that a query reads, however small.
	minimumBill = 10 << 20
	// defaultByteCap keeps one query to about six cents.
	defaultByteCap = 10 << 30
	defaultPrice   = 6.25
)

// Platform describes BigQuery.
func Platform() warehouse.Platform {
	return warehouse.Platform{
		Name: "bigquery", Dialect: newDialect(), Enforces: []contract.Kind{contract.NotNull}, Configure: configure,
		Versions:    warehouse.DocumentedVersions,
		BillsBytes:  true,
		FromProfile: fromProfile,
		StarterKeys: starter,
	}
}

type options struct {
	warehouse.Limits
	project, billingProject, dataset, location string
	keyFile, impersonate                       string
	endpoint, iamEndpoint                      string
	labels                                     map[string]string
	byteCap                                    int64
	pricePerTiB                                float64
	retryFor                                   time.Duration
}

func configure(settings warehouse.Settings) warehouse.Opener {
	o := readOptions(settings)
	return func(ctx context.Context, purpose warehouse.Purpose) (warehouse.Conn, error) {
		return open(ctx, o, purpose)
	}
}

func readOptions(settings warehouse.Settings) options {
	o := options{
		Limits:      settings.Limits,
		project:     settings.Require("project", "give the Google Cloud project that holds the data").Word(),
		dataset:     settings.Get("dataset").Word(),
		location:    settings.Get("location").Word(),
		impersonate: settings.Get("impersonate").Word(),
		endpoint:    settings.Get("endpoint").Word(),
		iamEndpoint: settings.Get("iam_endpoint").Word(),
		labels:      readLabels(settings.Get("labels")),
		byteCap:     readByteCap(settings.Get("max_bytes_billed")),
		pricePerTiB: defaultPrice,
		retryFor:    settings.Get("retry_for").Duration(30 * time.Second),
	}
	o.billingProject = cmp.Or(settings.Get("billing_project").Word(), o.project)
	if file := settings.Get("key_file"); file.Word() != "" {
		if o.keyFile = settings.Path(file.Word()); file.Word()[0] == '{' {
			file.Errorf("key_file is the path of the key, not its JSON")
			o.keyFile = ""
		}
	}
	if price := settings.Get("price_per_tib"); price.IsSet() {
		var err error
		if o.pricePerTiB, err = strconv.ParseFloat(price.Word(), 64); err != nil || !(o.pricePerTiB >= 0 && o.pricePerTiB < 1e6) {
			price.Errorf("%q is not a price in dollars, such as 6.25", price.Written())
		}
	}
	return o
}

func readByteCap(v *document.Value) int64 {
	if !v.IsSet() {
		return defaultByteCap
	}
	// Zero would mean no cap at all to BigQuery.
	size, err := humanize.ParseBytes(v.Word())
	if err != nil || size < minimumBill || size > math.MaxInt64 {
		v.Errorf("%q is not a size of 10 MiB or more, which is the least that a query bills; write it like 100GiB", v.Written())
		return defaultByteCap
	}
	return int64(size)
}

var labelText = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)

func readLabels(v *document.Value) map[string]string {
	labels := map[string]string{}
	for _, entry := range v.Entries() {
		labels[entry.Key] = entry.Value.Word()
		if !labelText.MatchString(entry.Key) || !labelText.MatchString(entry.Value.Word()) || entry.Key < "a" {
			entry.Value.Errorf("a label's key and value take up to 63 lower-case letters, digits, _ and -, and the key starts with a letter")
		}
	}
	// BigQuery allows 64, and contractd adds two.
	if len(labels) > 62 {
		v.Errorf("there are %d labels; keep to 62", len(labels))
	}
	return labels
}
