package bigquery

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	// minBilledBytes is what BigQuery charges for each table that a query reads, however small.
	minBilledBytes = 10 << 20
	// defaultMaxBytesBilled keeps one query to about six cents.
	defaultMaxBytesBilled = 10 << 30
	defaultPricePerTiB    = 6.25
	// noCap is how the API spells max_bytes_billed: none.
	noCap = 0
)

// options are the warehouse's keys in the config.
type options struct {
	warehouse.Limits
	project        string
	billingProject string
	dataset        string
	location       string
	login          login
	endpoint       string
	labels         map[string]string
	maxBytesBilled int64
	pricePerTiB    float64
	retryFor       time.Duration
}

func readOptions(settings warehouse.Settings) options {
	o := options{
		Limits:         settings.Limits,
		project:        settings.Require("project", "give the Google Cloud project that holds the data").Word(),
		dataset:        settings.Get("dataset").Word(),
		location:       settings.Get("location").Word(),
		login:          readLogin(settings),
		endpoint:       settings.Get("endpoint").Word(),
		labels:         readLabels(settings.Get("labels")),
		maxBytesBilled: readMaxBytesBilled(settings.Get("max_bytes_billed")),
		retryFor:       settings.Get("retry_for").Duration(30 * time.Second),
	}
	o.billingProject = cmp.Or(settings.Get("billing_project").Word(), o.project)
	o.pricePerTiB = readPrice(settings.Get("price_per_tib"))
	return o
}

func readPrice(v *document.Value) float64 {
	if !v.IsSet() {
		return defaultPricePerTiB
	}

	price, err := strconv.ParseFloat(v.Word(), 64)
	inRange := price >= 0 && price < 1e6 // false for NaN too
	if err != nil || !inRange {
		v.Errorf("%q is not a price in dollars, such as 6.25", v.Written())
	}
	return price
}

func readMaxBytesBilled(v *document.Value) int64 {
	if !v.IsSet() {
		return defaultMaxBytesBilled
	}

	if strings.EqualFold(v.Word(), "none") {
		return noCap
	}

	// Zero is refused, since some would mean no cap by it and others no spending.
	size, err := humanize.ParseBytes(v.Word())
	if err != nil || size < minBilledBytes || size > math.MaxInt64 {
		v.Errorf("%q is not a size of 10 MiB or more, which is the least that a query bills; "+
			"write it like 100GiB, or none for no cap", v.Written())
		return defaultMaxBytesBilled
	}
	return int64(size)
}

var labelText = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)

func readLabels(v *document.Value) map[string]string {
	labels := map[string]string{}
	for _, entry := range v.Entries() {
		labels[entry.Key] = entry.Value.Word()
		isValidKey := labelText.MatchString(entry.Key) && entry.Key >= "a"
		if !isValidKey || !labelText.MatchString(entry.Value.Word()) {
			entry.Value.Errorf("a label's key and value take up to 63 lower-case letters, digits, _ and -, " +
				"and the key starts with a letter")
		}
	}

	// BigQuery allows 64, and contractd adds two.
	const maxLabels = 62
	if len(labels) > maxLabels {
		v.Errorf("there are %d labels; keep to %d", len(labels), maxLabels)
	}
	return labels
}
