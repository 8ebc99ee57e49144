package bigquery

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
)

func readEntry(entry string) (options, error) {
	problems := &problem.List{}
	v, _ := document.ParseYAML("c.yaml", []byte("{project: data, "+entry+"}"), problems)
	settings := warehouse.Settings{Value: v, Path: func(path string) string { return path }, Secret: func(string) {}}
	o := readOptions(settings)
	return o, problems.Err()
}

// Default credentials would reach a cloud's metadata service, so only the config is checked.
func TestDefaults(t *testing.T) {
	o, err := readEntry("")
	credentials, _ := o.login.caller(t.Context(), nil)
	if err != nil || len(credentials) != 0 || o.billingProject != "data" || o.maxBytesBilled != 10<<30 {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestMistakes(t *testing.T) {
	for entry, want := range map[string]string{
		"max_bytes_billed: 0":              "10 MiB or more",
		"max_bytes_billed: lots":           "like 100GiB",
		"labels: {Team: data}":             "lower-case",
		"key: secret":                      "not a service account's key",
		"key_file: k, oauth: {token: t}":   "different ways to log in",
		"oauth: {refresh_token: r}":        "a refresh token needs it",
		"workload_identity: {audience: a}": "token endpoint",
		"price_per_tib: -1":                "not a price",
		"key_file: eyJhIjogMX0=":           "not its JSON",
		`key_file: '{"a": 1}'`:             "not its JSON",
	} {
		if _, err := readEntry(entry); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
}
