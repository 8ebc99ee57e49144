package conformance

import (
	"fmt"
	"slices"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/warehouse"
)

const gib = 1 << 30

// inflate makes each eight bytes of a table, such as an INT64 or a DATE, count as one GiB.
func (s *site) inflate(rig *bigqueryrig.Rig, table string) {
	rig.Edit(s.schema+"."+table, func(t *rest.Table) { t.NumBytes *= gib / 8 })
}

// daily creates the table events with a row on each of ten days, the last of which has a NULL b.
func (s *site) daily(options string) {
	s.sql("CREATE TABLE $s.events (day DATE, a INT64, b INT64) PARTITION BY day"+options,
		`INSERT INTO $s.events
		SELECT DATE_ADD(DATE '2026-03-01', INTERVAL n DAY), n, NULLIF(n, 9) FROM UNNEST(GENERATE_ARRAY(0, 9)) AS n`)
}

const twoFilters = `
  columns:
  - {name: a, data_tests: [{not_null: {config: {where: "day >= '2026-03-09'"}}}]}
  - {name: b, data_tests: [{not_null: {config: {where: "day = '2026-03-10'"}}}]}`

func testBigQueryPrunes(s *site, rig *bigqueryrig.Rig) {
	s.daily("")
	s.inflate(rig, "events")
	spent := billOf(rig, func() {
		r := s.run("models:\n- name: events" + twoFilters)
		r.want("events not_null (a)", "pass", "2 rows")
		r.want("events not_null (b)", "fail 1")
	})
	// Two values of day, and two of a.
	if spent.jobs != 1 || spent.bytes != 4*gib {
		s.t.Errorf("billed %+v, want one job of 4 GiB", spent)
	}

	// Looking for a check that fails on its rows must not read the other partitions either.
	contracts := "models:\n- name: events\n  data_tests:\n"
	for i := range 6 {
		contracts += fmt.Sprintf(`  - dbt_utils.expression_is_true: `+
			`{expression: "1 / (a - %d) < 5", config: {where: "day >= '2026-03-0%d'"}}`+"\n", 9+i, 8+i%2)
	}
	s.entry += ", max_bytes_billed: none"
	before := len(rig.Jobs())
	s.run(contracts)
	for _, job := range rig.Jobs()[before:] {
		if !strings.Contains(job.SQL, "WHERE") || job.MaximumBytesBilled != 0 {
			s.t.Errorf("sent %+v", job)
		}
	}

	hidden := s.open(warehouse.Purpose{}).Estimate(s.t.Context(),
		s.expand("SELECT COUNT(CASE WHEN day = '2026-03-10' THEN a END) FROM $s.events"))
	if hidden.Billed != 20*gib {
		s.t.Errorf("a filter outside WHERE must prune nothing, but the rig estimates %d bytes", hidden.Billed)
	}
}

func testBigQueryMissingFilter(s *site, rig *bigqueryrig.Rig) {
	s.daily(" OPTIONS (require_partition_filter = true)")
	s.sql("CREATE VIEW $s.seen AS SELECT * FROM $s.events")
	spent := billOf(rig, func() {
		r := s.run("models:\n- name: seen\n  constraints: [{type: check, expression: a >= 0}]" + twoFilters)
		r.want("seen check", "error", "give the check a where")
		r.want("seen not_null (a)", "pass")
		r.want("seen not_null (b)", "fail 1")
	})
	if spent.jobs != 1 {
		s.t.Errorf("billed %d jobs", spent.jobs)
	}

	// A failing check whose filter now matches nothing looks for any row, which the view refuses.
	k := s.keeper()
	contracts := "models:\n- name: seen" + twoFilters
	k.run(contracts).want("seen not_null (b)", "fail 1")
	s.sql("DELETE FROM $s.events WHERE day > '2000-01-01'")
	k.run(contracts).want("seen not_null (b)", "pass")
	if len(k.events) > 0 {
		s.t.Errorf("a pass on no rows gave %v", k.events)
	}
}

const windowedKey = `models:
- name: events
  meta: {contractd: {window: {column: day, last: 1h}}}
  constraints: [{type: unique, columns: [a]}, {type: not_null, columns: [b]}, {type: check, expression: a >= 0}]`

func testBigQueryOverCap(s *site, rig *bigqueryrig.Rig) {
	s.daily("")
	s.inflate(rig, "events")
	entry := s.entry
	// The key is tested against the whole table: 20 GiB, which is over the budget too.
	s.entry += ", daily_budget: 15GiB"
	for _, run := range []func(string) ran{s.run, s.keeper().run} {
		r := run(windowedKey)
		r.want("events unique", "error", "it would bill 20 GiB", "max_bytes_billed, now 10 GiB")
		r.want("events not_null", "fail 1")
		r.want("events check", "pass")
	}
	s.entry = entry + ", max_bytes_billed: None"
	s.run(windowedKey).want("events unique", "pass")

	// Each check fits alone. Splitting must not get around the cap, and the dearest check is the one to go.
	s.table("wide", "big STRING, a INT64, b INT64, c INT64", row{strings.Repeat("x", 22), 1, 1, nil})
	s.inflate(rig, "wide")
	s.entry = entry + ", max_bytes_billed: 4GiB"
	spent := billOf(rig, func() {
		r := s.run(`models: [{name: wide, columns: [{name: big, data_tests: [not_null]},
  {name: a, data_tests: [not_null]}, {name: b, data_tests: [not_null]}, {name: c, data_tests: [not_null]}]}]`)
		r.want("wide not_null (big)", "error", "beside the table's other checks")
		r.want("wide not_null (a)", "pass")
		r.want("wide not_null (b)", "pass")
		r.want("wide not_null (c)", "fail 1")
	})
	if spent.jobs != 1 || spent.bytes != 2*gib {
		s.t.Errorf("billed %+v, want one job of 2 GiB", spent)
	}
}

func testBigQueryOverHiddenCap(s *site, rig *bigqueryrig.Rig) {
	s.daily("")
	s.inflate(rig, "events")
	rig.AddRowAccessPolicy(s.schema+".events", "everyone", "allAuthenticatedUsers")
	s.entry += ", sees_all_data: true"
	spent := billOf(rig, func() {
		r := s.run(windowedKey)
		r.want("events unique", "error", "max_bytes_billed")
		r.want("events not_null", "fail 1")
		r.want("events check", "pass")
	})
	if spent.jobs != 1 {
		s.t.Errorf("billed %d jobs", spent.jobs)
	}
}

func testBigQueryTooComplex(s *site, rig *bigqueryrig.Rig) {
	s.table("base", "a INT64, b INT64", row{1, 1})
	copies := func(n int) string {
		return strings.Join(slices.Repeat([]string{"SELECT * FROM $s.base"}, n), " UNION ALL ")
	}
	// A key test reads its table twice: one fits the limit, and two don't.
	s.sql("CREATE VIEW $s.heavy AS "+copies(bigqueryrig.MaxScans*2/5),
		"CREATE VIEW $s.hopeless AS "+copies(bigqueryrig.MaxScans+1))
	spent := billOf(rig, func() {
		r := s.run(`models:
- name: heavy
  constraints:
  - {type: not_null, columns: [a]}
  - {type: unique, columns: [a]}
  - {type: unique, columns: [b]}
  - {type: foreign_key, columns: [a], expression: hopeless (a)}`)
		r.want("heavy not_null", "pass")
		r.want("heavy unique (a)", "fail", "1 repeated key")
		r.want("heavy unique (b)", "fail", "1 repeated key")
		r.want("heavy foreign_key", "error", "too complex", "simplify the views")
	})
	if spent.jobs != 2 {
		s.t.Errorf("billed %d jobs, want 2", spent.jobs)
	}
}

func testBigQueryBoundedSifting(s *site, rig *bigqueryrig.Rig) {
	s.daily(" OPTIONS (require_partition_filter = true)")
	s.sql("CREATE VIEW $s.seen AS SELECT * FROM $s.events")
	contracts := "models:\n- name: seen" + twoFilters + "\n  constraints:\n"
	for i := range 150 {
		contracts += fmt.Sprintf("  - {type: check, expression: a > -%d}\n", i+1)
	}
	spent := billOf(rig, func() {
		r := s.run(contracts)
		r.want("seen check (a > -150)", "error", "partition elimination")
		r.want("seen not_null (b)", "fail 1")
	})
	if spent.jobs != 1 || spent.dryRuns > 110 {
		s.t.Errorf("got %+v, want one job and about 100 dry runs", spent)
	}
}

func testBigQueryEstimateAfterRun(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "k INT64", 1, 1)
	s.run(oneKey)
	s.run(oneKey)
	jobs := slices.DeleteFunc(rig.Jobs(), func(job bigqueryrig.Job) bool { return job.DryRun })
	repeated := jobs[len(jobs)-1]
	estimate := s.open(warehouse.Purpose{}).Estimate(s.t.Context(), repeated.SQL)
	if !repeated.CacheHit || estimate.Bytes == nil || *estimate.Bytes != 16 {
		s.t.Errorf("got %+v after the job %+v", estimate, repeated)
	}
}

func testBigQueryHiddenBytes(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "k INT64", 1, 2)
	s.inflate(rig, "keyed")
	rig.AddRowAccessPolicy(s.schema+".keyed", "everyone", "allAuthenticatedUsers")
	entry := s.entry + ", sees_all_data: true"

	// Each run bills the table's 2 GiB, and BigQuery never says so.
	s.entry = entry + ", daily_budget: 5GiB"
	k := s.keeper()
	spent := billOf(rig, func() {
		k.run(oneKey).want("keyed unique", "pass")
		k.run(oneKey).want("keyed unique", "pass")
		k.run(oneKey).want("keyed unique", "error", "over budget", "the most that they can be, 2.0 GiB")
	})
	if spent.bytes != 4*gib {
		s.t.Errorf("billed %d bytes", spent.bytes)
	}

	// With the table's size hidden too, only the cap is a bound.
	rig.Edit(s.schema+".keyed", func(t *rest.Table) { t.NumBytes = 0 })
	s.entry = entry + ", daily_budget: 15GiB"
	k = s.keeper()
	k.run(oneKey).want("keyed unique", "pass")
	k.run(oneKey).want("keyed unique", "error", "over budget", "10 GiB")
	s.entry = entry + ", daily_budget: 15GiB, max_bytes_billed: none"
	s.keeper().run(oneKey).want("keyed unique", "error", "needs max_bytes_billed")

	// A query that truly reads nothing needs no room for the cap.
	s.table("unfilled", "k INT64")
	s.entry = entry + ", daily_budget: 1GiB"
	s.keeper().run(strings.Replace(oneKey, "keyed", "unfilled", 1)).want("unfilled unique", "pass")
}

func testBigQueryWideProfile(s *site, rig *bigqueryrig.Rig) {
	const width = 230
	s.table("wide", strings.Join(numbered("c", width), " INT64, ")+" INT64",
		slices.Repeat(row{7}, width), slices.Repeat(row{nil}, width))
	session := s.open(warehouse.Purpose{})
	requests := s.requests("wide")
	catalog, err := session.Describe(s.t.Context(), requests)
	testbed.Must(s.t, err)
	table := catalog[requests[0].Table]

	before := len(rig.Jobs())
	isPersonal := func(string) bool { return false }
	p, err := profile.Take(s.t.Context(), session, s.platform.Dialect, table, table.Columns, isPersonal)
	testbed.Must(s.t, err)
	for _, job := range rig.Jobs()[before:] {
		if n := strings.Count(job.SQL, "COUNT(DISTINCT"); n > 100 {
			s.t.Errorf("one statement has %d distinct counts", n)
		}
	}
	for _, column := range table.Columns {
		figures := p.Columns[column.Name]
		if figures[profile.NullRate] != 0.5 || figures[profile.Distinct] != 1.0 || figures[profile.Mean] != 7.0 {
			s.t.Fatalf("%s has %v", column.Name, figures)
		}
	}
}
