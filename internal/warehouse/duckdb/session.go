package duckdb

import "github.com/contractd/contractd/internal/warehouse"

// utcSetup starts each connection of a warehouse.UTCSession.
const utcSetup = "SET SESSION TimeZone = 'UTC';"

// readDBTSetup returns the script that starts each connection of a warehouse.DBTSession. It is empty if the entry has
// no settings, which leaves DuckDB in the machine's time zone.
func readDBTSetup(settings warehouse.Settings) string {
	script := ""
	for _, key := range []string{"timezone", "search_path"} {
		if value := settings.Get(key).Word(); value != "" {
			script += "SET SESSION " + key + " = " + warehouse.SingleQuote(value) + ";"
		}
	}
	return script
}
