package conformance

import (
	"fmt"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse"
)

func testPostgresTimeZone(s *site, server *testbed.Postgres) {
	testLocalSession(s)
	testRecencyInLocalSession(s, "3h")

	s.entry = fmt.Sprintf("dsn: %q", server.DSN("postgres")+"&timezone=Asia/Tokyo")
	s.run(`models: [{name: plain, data_tests: [{dbt_utils.recency: {field: seen, datepart: hour, interval: 11}}]}]`).
		want("plain freshness", "fail", "19h old", "session's time zone")
}

func testSnowflakeTimeZone(s *site, _ *snowflakerig.Rig) {
	// A TIMESTAMP_TZ keeps its own offset in any session.
	s.types = map[string]string{"<zoned>": "timestamp_ltz"}
	testLocalSession(s)
	testRecencyInLocalSession(s, "10h")
}

// testBigQueryTimeZone looks at what each job asks for, since the rig's project has no zone but UTC.
func testBigQueryTimeZone(s *site, rig *bigqueryrig.Rig) {
	s.table("visits", "v <int>, seen <zoned>", row{1, ago(0, warehouse.Zoned)})
	before := len(rig.Jobs())
	s.run(`models: [{name: visits, constraints: [{type: check, expression: "date(seen) > '2001-01-01'"}],
  columns: [{name: v, data_tests: [{not_null: {config: {where: "date(seen) > '2002-01-01'"}}}]}]}]`)

	jobs := rig.Jobs()[before:]
	if len(jobs) != 2 {
		s.t.Fatalf("got %+v, want 2 jobs", jobs)
	}
	for _, job := range jobs {
		if isConstraint := strings.Contains(job.SQL, "2001"); isConstraint != (job.TimeZone == "UTC") {
			s.t.Errorf("the time zone is %q for %s", job.TimeZone, job.SQL)
		}
	}
}

// testLocalSession needs a site whose login is in America/Los_Angeles, where now is 05:00.
func testLocalSession(s *site) {
	// In UTC this is on 10 March, and in Los Angeles on the 9th.
	lastEvening := ago(10*time.Hour, warehouse.Zoned)
	s.table("visits", "v <int>, w <int>, seen <zoned>", row{nil, 1, lastEvening})
	s.sql("CREATE VIEW $s.days AS SELECT v, cast(seen as date) AS d FROM $s.visits")

	r := s.run(`
models:
- name: visits
  config: {meta: {contractd: {window: {column: seen, last: 11h}, freshness: {column: seen, error_after: 11h}}}}
  constraints: [{type: check, expression: "cast(seen as date) = date '2026-03-10'"}]
  columns:
  - {name: v, data_tests: [{not_null: {config: {where: "cast(seen as date) = date '2026-03-09'"}}}]}
  - {name: w, data_tests: [not_null]}
  - {name: seen, data_tests: [{dbt_utils.accepted_range: {max_value: "'2026-03-09 20:00:00'"}}]}
- name: days
  columns: [{name: d, data_tests: [{accepted_values: {values: ['2026-03-09']}}]}]
sources:
- name: raw
  schema: $s
  tables:
  - name: visits
    loaded_at_field: seen
    freshness: {error_after: {count: 11, period: hour}, filter: "cast(seen as date) = date '2026-03-09'"}`)
	r.want("visits not_null (v)", "fail 1")
	r.want("visits not_null (w)", "pass", "1 row checked")
	r.want("visits check (cast", "pass", "1 row checked")
	r.want("visits check (seen", "pass", "1 row checked")
	r.want("visits freshness", "pass", "10h old")
	r.want("days accepted_values", "pass")
	r.want("raw.visits freshness", "pass", "10h old")
}

// testStatementsOfSessions holds that a table's scan is split only for checks that need different time zones.
func testStatementsOfSessions(s *site) {
	at := ago(time.Hour, warehouse.Zoned)
	s.table("trips", "v <int>, state <text>, began <zoned>, ended <zoned>", row{1, "done", at, at})
	const localFilter = "cast(began as date) < current_date"
	for _, test := range []struct {
		constraint, filter string
		statements         int
	}{
		{"v > 0 and length(state) < 9", localFilter, 1},
		{"ended >= began", localFilter, 1},
		{"state = 'open' or ended is not null", localFilter, 1},
		{"cast(began as date) > date '2020-01-01'", "state = 'done'", 1},
		{"cast(began as date) > date '2020-01-01'", localFilter, 2},
	} {
		r := s.run(`models: [{name: trips, constraints: [{type: check, expression: "` + test.constraint + `"}],
  columns: [{name: v, data_tests: [{not_null: {config: {where: "` + test.filter + `"}}}]}]}]`)
		r.want("trips check", "pass")
		r.want("trips not_null", "pass")
		if got := r.outcomes[0].Statements; got != test.statements {
			s.t.Errorf("%+v: got %d statements", test, got)
		}
	}
}

// testRecencyInLocalSession needs a login in America/Los_Angeles. localAge is how old dbt's recency takes a time with
// no zone to be that is ten hours behind the clock in UTC.
func testRecencyInLocalSession(s *site, localAge string) {
	const nextYear = -365 * 24 * time.Hour
	s.table("plain", "seen <zoneless>", ago(10*time.Hour, warehouse.Zoneless))
	s.table("ahead", "seen <zoneless>", ago(10*time.Hour, warehouse.Zoneless), ago(nextYear, warehouse.Zoneless))
	s.table("computed", "seen <zoneless>", ago(10*time.Hour, warehouse.Zoneless))
	s.table("zoned", "seen <zoned>", ago(10*time.Hour, warehouse.Zoned))

	r := s.run(`
models:
- {name: plain, data_tests: [&recent {dbt_utils.recency: {field: seen, datepart: hour, interval: 11}}]}
- {name: ahead, data_tests: [*recent]}
- {name: zoned, data_tests: [*recent]}
- {name: computed, data_tests: [{dbt_utils.recency: {field: "coalesce(seen, seen)", datepart: hour, interval: 11}}]}
sources:
- name: raw
  schema: $s
  tables: [{name: plain, loaded_at_field: seen, freshness: {error_after: {count: 11, period: hour}}}]`)
	r.want("plain freshness", "pass", "is "+localAge+" old")
	r.want("computed freshness", "pass", "is "+localAge+" old")
	r.want("ahead freshness", "pass", "is "+localAge+" old", "1 row dated in the future")
	r.want("zoned freshness", "pass", "is 10h old")
	r.want("raw.plain freshness", "pass", "is 10h old")
}
