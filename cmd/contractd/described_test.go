package main

import (
	"fmt"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

func TestColumnsThatAreOnlyDescribed(t *testing.T) {
	t.Parallel()
	server := testbed.StartPostgres(t)
	server.Exec(t, "postgres", "CREATE DATABASE store")
	server.Exec(t, "store", `CREATE SCHEMA raw;
		CREATE TABLE raw."order" AS SELECT 1 AS id, 'paid' AS state, 9.5 AS total, 'north' AS region;
		CREATE TABLE orders AS SELECT * FROM raw."order"`)
	config := testbed.WriteFile(t, t.TempDir(), "contractd.yaml", fmt.Sprintf(`
warehouses: {main: {type: postgres, dsn: %q}}
contracts: [%q]`, server.DSN("store"), testbed.Path("testdata", "described", "manifest.json")))

	clean := inputCase{
		Expected: []expectedResult{{"schema", nil, "pass", 0.0}, {"schema", nil, "pass", 0.0}},
		Says:     "4 columns as declared",
	}
	clean.verify(t, config)

	// These have a test, a constraint, a data_type and a test of the project's own.
	server.Exec(t, "store", "ALTER TABLE orders DROP id, DROP state, DROP total, DROP region")
	broken := inputCase{
		Expected: []expectedResult{
			{"schema", nil, "fail", 4.0},
			{"unique", nil, "error", nil},
			{"unique", nil, "error", nil},
			{"not_null", nil, "error", nil},
			{"sql", nil, "error", nil},
		},
		Says: "missing column id; missing column state; missing column total; missing column region",
	}
	broken.verify(t, config)
}
