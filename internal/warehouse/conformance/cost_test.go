package conformance

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

const day = 24 * time.Hour

// keeper makes runs that remember each other, as a daemon's do, on a clock of its own.
// Each run opens the store anew, as after a restart.
type keeper struct {
	*site
	store string
	clock time.Time
	// last is the latest run, and events says what that run did to incidents.
	last   store.Run
	events []string
}

// keeper returns a keeper, and turns reuse on if the platform supports it.
func (s *site) keeper() *keeper {
	if s.reuses() {
		s.entry += ", reuse: true"
	}
	return &keeper{site: s, store: filepath.Join(s.t.TempDir(), "store.db"), clock: now}
}

func (s *site) reuses() bool { return s.platform.Versions != warehouse.NoVersions }

func (k *keeper) run(contracts string) ran     { return k.do(contracts, service.Job{}) }
func (k *keeper) runFull(contracts string) ran { return k.do(contracts, service.Job{Full: true}) }

func (k *keeper) do(contracts string, job service.Job) ran {
	k.t.Helper()
	p := k.load(contracts)
	p.Runner.Now = func() time.Time { return k.clock }
	svc, err := service.Open(k.t.Context(), k.store, p)
	testbed.Must(k.t, err)
	defer svc.Close()

	job.Suites = p.Suites
	job.Recorder = &service.Recorder{Project: p}
	report, err := svc.Run(k.t.Context(), job)
	testbed.Must(k.t, err)
	k.last = report.Run
	k.events = nil
	for _, change := range report.Changes {
		if change.Event != incident.Reminder {
			k.events = append(k.events, string(change.Event)+" "+change.Incident.Title())
		}
	}
	return ran{site: k.site, project: p, outcomes: report.Outcomes}
}

func (k *keeper) wantEvents(want ...string) {
	k.t.Helper()
	if !slices.Equal(k.events, want) {
		k.t.Errorf("got the events %q, want %q", k.events, want)
	}
}

// wantReused checks whether the named results were reused. A platform with no table versions must reuse none.
func (r ran) wantReused(reused bool, prefixes ...string) {
	r.t.Helper()
	want := reused && r.reuses()
	for _, prefix := range prefixes {
		if result := r.result(prefix); result.Reused != want {
			r.t.Errorf("%s: reused is %t (%s)", prefix, result.Reused, result.Message)
		}
	}
}

func testReuse(s *site) {
	k := s.keeper()
	s.config = "samples: 2"
	s.table("parent", "id <int>", 1)
	s.table("child", "id <int>, seen <zoned>", row{1, ago(time.Hour, warehouse.Zoned)}, row{1, nil})
	s.sql("CREATE VIEW $s.seen AS SELECT id FROM $s.child")
	const steady = `models:
- name: child
  meta: {contractd: {freshness: {column: seen, error_after: 3h}}}
  constraints: [{type: foreign_key, columns: [id], expression: parent (id)}, {type: check, expression: abs(id) < 5}]
  columns: [{name: id, data_tests: [not_null, unique]}]`
	all := []string{"child fresh", "child foreign", "child check", "child not_null", "child unique"}
	k.run(steady).wantReused(false, all...)

	k.clock = now.Add(time.Hour)
	r := k.run(steady)
	r.wantReused(true, all...)
	r.want("child fresh", "pass", "2h old")
	if repeated := r.want("child unique", "fail 1"); repeated.Sample == nil || repeated.Query == "" {
		s.t.Errorf("a reused failure lost its sample or query: %+v", repeated)
	}
	allReused := k.last.Statements == 0 && k.last.Reused == 5 && k.last.Saved.Seconds != 0
	if s.reuses() && !allReused {
		s.t.Errorf("an unchanged table cost %+v", k.last.Usage)
	}

	// The clock and the thresholds are judged afresh.
	k.clock = now.Add(3 * time.Hour)
	r = k.run(strings.Replace(steady, "unique]", "{unique: {config: {severity: warn}}}]", 1))
	r.want("child fresh", "fail", "4h old")
	r.want("child unique", "warn 1")
	r.wantReused(true, all...)

	s.sql("DELETE FROM $s.parent WHERE id = 1")
	r = k.run(steady)
	r.want("child foreign", "fail 2")
	r.wantReused(false, "child foreign")
	k.runFull(steady).wantReused(false, all...)
	k.run(steady).wantReused(true, all...)
	k.clock = k.clock.Add(day)
	k.run(steady).wantReused(false, all...)

	const unprovable = `models:
- {name: seen, constraints: [{type: unique, columns: [id]}]}
- name: child
  constraints:
  - {type: check, expression: "seen < current_timestamp"}
  - {type: check, expression: "id in (select id from $s.parent)"}
  columns: [{name: id, data_tests: [{not_null: {config: {where: "seen < current_timestamp"}}}]}]`
	k.run(unprovable)
	k.run(unprovable)
	if k.last.Reused > 0 {
		s.t.Errorf("reused %d results of a view, the clock or a subquery", k.last.Reused)
	}
}

func testWindows(s *site) {
	k := s.keeper()
	old := ago(7*day, warehouse.Zoned)
	recent := ago(time.Hour, warehouse.Zoned)
	s.table("parent", "id <int>, loaded <zoned>", row{1, old}, row{2, old})
	s.table("events", "id <int>, n <int>, loaded <zoned>",
		row{1, 1, old}, row{9, -1, old}, row{9, nil, old}, row{2, 1, recent})
	const contracts = `models:
- name: events
  meta: {contractd: {window: {column: loaded, last: 1d}, freshness: {column: loaded, error_after: 30d}}}
  constraints:
  - {type: unique, columns: [id]}
  - {type: not_null, columns: [n]}
  - {type: check, expression: n > 0}
  - {type: foreign_key, columns: [id], expression: parent (id)}`
	r := k.run(contracts)
	for _, check := range []string{"unique", "not_null", "check", "foreign"} {
		result := r.want("events "+check, "pass", "covers only rows with loaded from 2026-03-09 12:00 UTC")
		if *result.Rows != 1 {
			s.t.Errorf("%s examined %d rows", check, *result.Rows)
		}
	}

	// Key 1 was loaded last week too. A row with no time is in every window.
	s.sql(fmt.Sprintf("INSERT INTO $s.events VALUES (1, 1, %s), (NULL, -5, NULL)", s.literal(recent)))
	r = k.run(contracts)
	r.wantShown(r.want("events unique", "fail 1"), 2)
	r.wantShown(r.want("events check", "fail 1"), 1)
	k.wantEvents("opened events")

	// A failing check keeps covering its bad rows after they age out of the window.
	s.sql("DELETE FROM $s.events WHERE n = -5")
	for k.clock.Before(now.Add(3 * day)) {
		k.clock = k.clock.Add(day)
		k.run(contracts)
	}
	r = k.run(contracts)
	r.want("events unique", "fail 1", "from 2026-03-09 12:00")
	r.want("events not_null", "pass", "zero rows", "from 2026-03-12 12:00")
	r.want("events fresh", "pass", "3d 1h old")
	k.wantEvents()
	s.sql("DELETE FROM $s.events WHERE id = 1")
	k.run(contracts).want("events unique", "pass", "from 2026-03-09 12:00")
	k.wantEvents("resolved events")

	// A row that came and aged while nothing ran is not skipped.
	s.insert("events", row{2, nil, warehouse.Time{Time: k.clock.Add(time.Hour), Family: warehouse.Zoned}})
	k.clock = k.clock.Add(5 * day)
	k.run(contracts).want("events not_null", "fail 1")
	k.wantEvents("opened events")

	// What a full run finds stays failing.
	k.runFull(contracts).want("events foreign", "fail 2")
	r = k.run(contracts)
	for _, check := range []string{"unique", "not_null", "check", "foreign"} {
		if result := r.want("events "+check, "fail"); result.Window != nil {
			s.t.Errorf("%s was retested on only %s", check, result.Window)
		}
	}
	k.wantEvents()

	s.table("local", "n <int>, at_noon <zoneless>, on_day <date>",
		row{nil, ago(5*time.Hour, warehouse.Zoneless), ago(0, warehouse.Date)})
	windowed := func(window string) ran {
		return s.run(`models:
- name: local
  meta: {contractd: {window: ` + window + `}}
  constraints: [{type: not_null, columns: [n]}]`)
	}
	windowed("{column: at_noon, last: 2h}").want("local not_null", "pass")
	windowed("{column: at_noon, last: 2h, timezone: America/New_York}").want("local not_null", "fail 1")
	windowed("{column: on_day, last: 1h}").want("local not_null", "fail 1")
	windowed("{column: on_dya, last: 1h}").want("local not_null", "error", `did you mean "on_day"`)
	windowed("{column: n, last: 1h}").want("local not_null", "error", "needs a date or timestamp")
}

func testBudget(s *site) {
	// Enough for one statement.
	budget := "0.001ms"
	if s.platform.BillsBytes {
		budget = "15MiB"
	}
	entry := s.entry + ", concurrency: 1"
	k := s.keeper()
	s.entry = entry + ", reuse: false, daily_budget: " + budget
	s.table("a", "k <int>", 1)
	s.table("b", "k <int>", 1)
	const contracts = `models:
- {name: a, constraints: [{type: not_null, columns: [k]}]}
- {name: b, constraints: [{type: not_null, columns: [k]}]}`
	r := k.run(contracts)
	r.want("a not_null", "pass")
	r.want("b not_null", "error", "raise its daily_budget")
	k.wantEvents("opened the daily budget of main")
	for range 3 {
		r = k.run(contracts)
		r.want("a not_null", "error", "over budget")
		r.want("a schema", "pass")
		k.wantEvents()
		if k.last.Statements > 0 {
			s.t.Errorf("sent %d statements with no budget left", k.last.Statements)
		}
	}

	// A run that needs no budget doesn't show that any is left, so the incident stays open.
	k.run("models: [{name: a, columns: [{name: k, data_type: <int>}]}]")
	k.wantEvents()

	k.clock = now.Add(12 * time.Hour)
	k.run("models: [{name: b, constraints: [{type: not_null, columns: [k]}]}]").want("b not_null", "pass")
	k.wantEvents("resolved the daily budget of main")
	billedMinimum := k.last.Cost.Bytes == 10<<20
	if k.last.Cost.Seconds == 0 || s.platform.BillsBytes != billedMinimum {
		s.t.Errorf("the run's cost is %+v", k.last.Cost)
	}
}
