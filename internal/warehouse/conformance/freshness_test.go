package conformance

import (
	"fmt"
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

// fresh writes a dbt model with a freshness check on the column seen.
func fresh(table, settings string) string {
	const layout = "- {name: %s, config: {meta: {contractd: {freshness: {column: seen, %s}}}}}\n"
	return fmt.Sprintf(layout, table, settings)
}

func testFreshness(s *site) {
	s.table("recent", "seen <zoned>", ago(time.Hour, warehouse.Zoned), ago(90*time.Hour, warehouse.Zoned), nil)
	s.table("aging", "seen <zoneless>", ago(7*time.Hour, warehouse.Zoneless))
	// Ten hours old, read off a clock that is nine hours ahead.
	s.table("tokyo", "seen <zoneless>", ago(time.Hour, warehouse.Zoneless))
	s.table("zoned_tokyo", "seen <zoned>", ago(time.Hour, warehouse.Zoned))
	s.table("dated", "seen <date>", ago(0, warehouse.Date))
	s.table("no_rows", "seen <zoned>")
	s.table("may_be_empty", "seen <zoned>")
	s.table("only_nulls", "seen <zoned>", nil)
	s.table("numbered", "seen <int>", 1773144000)

	r := s.run("models:\n" +
		fresh("recent", "error_after: 6h") +
		fresh("aging", "warn_after: 6h, error_after: 1d") +
		fresh("tokyo", "error_after: 6h, timezone: Asia/Tokyo") +
		fresh("zoned_tokyo", "error_after: 6h, timezone: Asia/Tokyo") +
		fresh("dated", "error_after: 24h") +
		fresh("no_rows", "error_after: 6h") +
		fresh("may_be_empty", "error_after: 6h, allow_empty: true") +
		fresh("only_nulls", "error_after: 6h, allow_empty: true") +
		fresh("numbered", "error_after: 6h"))
	r.want("recent freshness", "pass", "1h old")
	r.wantShown(r.want("aging freshness", "warn", "7h old"), 1)
	r.want("tokyo freshness", "fail", "10h old")
	r.want("zoned_tokyo freshness", "pass", "1h old")
	r.want("dated freshness", "pass", "12h old", "midnight")
	r.want("no_rows freshness", "fail", "no data")
	r.want("may_be_empty freshness", "pass", "zero rows")
	r.want("only_nulls freshness", "fail", "no data")
	r.want("numbered freshness", "error", "date or timestamp")
}

func testFutureValues(s *site) {
	const fiveYears = -5 * 365 * 24 * time.Hour
	contracts := "models:\n"
	for name, family := range map[string]warehouse.Family{
		"zoned":    warehouse.Zoned,
		"zoneless": warehouse.Zoneless,
		"date":     warehouse.Date,
	} {
		s.table("by_"+name, "seen <"+name+">", ago(60*time.Hour, family), ago(fiveYears, family))
		contracts += fresh("by_"+name, "error_after: 1d")
	}
	s.table("skewed", "seen <zoned>", ago(-4*time.Minute, warehouse.Zoned))
	s.table("all_ahead", "seen <zoned>", ago(-6*time.Minute, warehouse.Zoned))
	s.table("tokyo", "seen <zoneless>", ago(-8*time.Hour, warehouse.Zoneless), ago(-10*time.Hour, warehouse.Zoneless))

	r := s.run(contracts +
		fresh("skewed", "error_after: 1h") +
		fresh("all_ahead", "error_after: 1h") +
		fresh("tokyo", "error_after: 2h, timezone: Asia/Tokyo"))
	for _, name := range []string{"by_zoned ", "by_zoneless ", "by_date "} {
		r.want(name+"freshness", "fail", "2d 12h old", "1 row dated in the future")
	}
	r.want("skewed freshness", "pass")
	r.want("all_ahead freshness", "fail", "no data", "future")
	r.want("tokyo freshness", "pass", "1h old", "future")
}

func testSourceFreshness(s *site) {
	s.table("events", "seen <zoneless>, kind <text>",
		row{ago(72*time.Hour, warehouse.Zoneless), "real"},
		row{ago(time.Minute, warehouse.Zoneless), "test"})
	// The table was made a moment ago, which must not count as a load.
	r := s.run(`sources:
- name: raw
  schema: $s
  freshness: {error_after: {count: 1, period: day}}
  tables:
  - {name: filtered, identifier: events, loaded_at_field: seen, freshness: {filter: "kind <> 'test'"}}
  - {name: cast, identifier: events, loaded_at_field: "cast(seen as <zoneless>)"}
  - {name: queried, identifier: events, loaded_at_query: "select max(seen) from {{this}} where kind = 'real';"}
  - {name: writing, identifier: events, loaded_at_query: "delete from {{ this }}"}
  - {name: unstated, identifier: events}`)
	r.wantShown(r.want("raw.filtered freshness", "fail", "3d old"), 1)
	r.want("raw.cast freshness", "pass", "1m old")
	r.want("raw.queried freshness", "fail", "3d old")
	r.want("raw.writing freshness", "error", "only one SELECT")
	r.want("raw.unstated freshness", "untestable", "not a load time")
}
