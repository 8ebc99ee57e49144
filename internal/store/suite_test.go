package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/testbed"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// fixture is an empty store.
type fixture struct {
	*testing.T
	*Store
	location string
}

func (f fixture) open() *Store {
	s, err := Open(f.Context(), f.location)
	testbed.Must(f, err)
	f.Cleanup(func() { _ = s.Close() })
	return s
}

func (f fixture) write(work func(tx *Tx) error) {
	f.Helper()
	testbed.Must(f, f.Write(f.Context(), work))
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suite is what both databases must do alike.
func suite(t *testing.T, newLocation func(t *testing.T) string) {
	for name, test := range map[string]func(fixture){
		"runs": testRuns, "all or nothing": testAtomic, "incidents": testIncidents, "outbox": testOutbox, "queue and slots": testQueue,
		"prune": testPrune, "writes take turns": testTurns, "one leader": testOneLeader, "newer format": testNewerFormat,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture{T: t, location: newLocation(t)}
			// Replicas start together, so migrating must be safe to race.
			var wg sync.WaitGroup
			wg.Go(func() { _ = must(Open(t.Context(), f.location)).Close() })
			f.Store = f.open()
			wg.Wait()
			test(f)
		})
	}
}

func TestSQLite(t *testing.T) {
	suite(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "odd ?name#%", "store.db") })
}

func TestPostgres(t *testing.T) {
	server := testbed.StartPostgres(t)
	newDatabase := func(t *testing.T) string {
		name := "store_" + NewID()
		server.Exec(t, "postgres", "CREATE DATABASE "+name)
		return server.DSN(name)
	}
	suite(t, newDatabase)
	t.Run("a deposed leader cannot commit", func(t *testing.T) {
		f := fixture{T: t, location: newDatabase(t)}
		f.Store = f.open()
		old := must(f.Lead(t.Context(), "old", time.Millisecond))
		testbed.Eventually(t, "the lease to run out", func() bool {
			_, err := f.Lead(t.Context(), "new", time.Hour)
			return err == nil
		})
		err := old.Write(t.Context(), func(tx *Tx) error { return tx.SaveRun(t.Context(), Run{ID: "late"}, nil) })
		f.equal("its write", errors.Is(err, ErrNotLeader), true)
		testbed.Must(t, old.Resign(t.Context()))
		_, err = f.Lead(t.Context(), "third", time.Hour)
		f.equal("its resignation frees nothing", errors.Is(err, ErrNotLeader), true)
	})
	if _, err := Open(t.Context(), server.DSNAs("admin", "wrong-secret", "postgres")); err == nil || strings.Contains(err.Error(), "wrong-secret") {
		t.Errorf("got %v", err)
	}
}

func outcome(name string, statuses ...checks.Status) checks.Outcome {
	o := checks.Outcome{Suite: &checks.Suite{Key: "key-" + name, Warehouse: "w", Contract: &contract.Contract{Name: name}}}
	for i, status := range statuses {
		o.Results = append(o.Results, checks.Result{
			Summary: checks.Summary{ID: fmt.Sprint(name, i), Contract: name, Columns: []string{"ü"}}, Status: status,
			Evidence: checks.Evidence{Failures: new(int64(1) << 40), Message: "it's \x00 odd"},
		})
	}
	return o
}

func (f fixture) saveRun(id string, at time.Time, outcomes ...checks.Outcome) Run {
	run := Run{ID: id, Trigger: "test", StartedAt: at, FinishedAt: at, Counts: checks.Count(outcomes)}
	f.write(func(tx *Tx) error { return tx.SaveRun(f.Context(), run, outcomes) })
	return run
}

func testRuns(f fixture) {
	ctx := f.Context()
	many := make([]checks.Status, 300)
	for i := range many {
		many[i] = checks.StatusPass
	}
	z, a, part := outcome("z", many...), outcome("a", checks.StatusPass, checks.StatusFail), outcome("a", checks.StatusPass)
	part.Suite.Whole = a.Suite
	first, second := f.saveRun("first", noon, z, a), f.saveRun("second", noon, part, outcome("nul\x00", checks.StatusPass))

	reopened := f.open()
	f.equal("runs", must(reopened.Runs(ctx, nil, 9, 0)), []Run{second, first})
	f.equal("a page of one contract's", must(reopened.Runs(ctx, []string{"a"}, 9, 1)), []Run{first})
	f.equal("results", must(reopened.Results(ctx, "first", ResultFilter{})), append(z.Results, a.Results...))
	f.equal("filtered", must(reopened.Results(ctx, "first", ResultFilter{Contracts: []string{"a"}, Statuses: []checks.Status{checks.StatusFail}})), a.Results[1:])
	f.equal("names", must(reopened.ContractNames(ctx)), []string{"a", "nul?", "z"})
	f.equal("a partial run is not the latest word", must(reopened.Latest(ctx))["key-a"], Latest{"first", noon, checks.StatusFail, checks.Digest([]string(nil))})
	_, err := reopened.Run(ctx, "other")
	f.equal("unknown", errors.Is(err, ErrNotFound), true)
}

func newIncident(id, key string) *incident.Incident {
	return &incident.Incident{ID: id, Subject: incident.Subject{Key: key, Contract: key}, OpenedAt: noon}
}

func (f fixture) enqueue(tx *Tx, channel string, event incident.Event, i *incident.Incident) error {
	return tx.Enqueue(f.Context(), channel, alert.Message{Event: event, At: noon, Incident: i})
}

func testAtomic(f fixture) {
	ctx, crash := f.Context(), errors.New("crash")
	err := f.Write(ctx, func(tx *Tx) error {
		return errors.Join(tx.SaveRun(ctx, Run{ID: "r"}, nil), tx.SaveIncident(ctx, newIncident("i", "k"), noon), f.enqueue(tx, "c", incident.Opened, newIncident("i", "k")), crash)
	})
	f.equal("the error", err.Error(), "crash")
	f.equal("what is left", []int{len(must(f.Runs(ctx, nil, 9, 0))), len(must(f.IncidentStates(ctx))), len(must(f.Undelivered(ctx, 9, 0)))}, []int{0, 0, 0})
}

func testIncidents(f fixture) {
	ctx, streaks := f.Context(), map[string]incident.Streak{"c": {Errors: 2, Since: noon}}
	f.write(func(tx *Tx) error {
		return errors.Join(tx.SaveIncident(ctx, newIncident("one", "k"), noon.Add(time.Hour)), tx.AddEvent(ctx, "one", Event{noon, "opened", "why"}), tx.SaveStreaks(ctx, "k", streaks))
	})
	f.equal("watches", must(f.IncidentStates(ctx)), map[string]incident.State{"k": {Incident: newIncident("one", "k"), Streaks: streaks}})
	f.equal("a second open one is refused", f.Write(ctx, func(tx *Tx) error { return tx.SaveIncident(ctx, newIncident("two", "k"), noon) }) != nil, true)
	f.equal("not yet to review", len(must(f.ToReview(ctx, noon))), 0)

	until := time.Now().Add(time.Hour).UTC()
	f.write(func(tx *Tx) error {
		return tx.SaveSilence(ctx, incident.Silence{ID: "s", Select: []string{"k*"}, Until: until})
	})
	f.equal("a silence asks for a review", len(must(f.ToReview(ctx, noon))), 1)
	f.equal("silenced", must(f.Incident(ctx, "ONE")).SilencedUntil, until)
	f.equal("expired", len(must(f.Silences(ctx, until))), 0)

	resolved := newIncident("one", "k")
	resolved.ResolvedAt = &noon
	f.write(func(tx *Tx) error {
		return errors.Join(tx.SaveIncident(ctx, resolved, time.Time{}), tx.SaveIncident(ctx, newIncident("two", "k"), time.Time{}))
	})
	f.equal("open", must(f.Incidents(ctx, IncidentFilter{OpenOnly: true, Limit: 9}))[0].ID, "two")
	f.equal("timeline", must(f.Incident(ctx, "one")).Events, []Event{{noon, "opened", "why"}})
	f.equal("current", []int{len(must(f.Current(ctx, noon))), len(must(f.Current(ctx, noon.Add(-time.Second))))}, []int{1, 2})
}

func testOutbox(f fixture) {
	ctx, later := f.Context(), noon.Add(time.Minute)
	f.write(func(tx *Tx) error {
		return errors.Join(f.enqueue(tx, "c", incident.Opened, newIncident("i", "k")), f.enqueue(tx, "c", incident.Resolved, newIncident("i", "k")))
	})
	taken := must(f.Claim(ctx, "c", 0, noon, later))
	f.equal("first in its thread", taken[0].Event, incident.Opened)
	f.equal("claimed, and the next must wait", must(f.Waiting(ctx, noon)), []string{})
	f.write(func(tx *Tx) error { return tx.ReleaseClaims(ctx) })
	f.equal("after a crash, the same id", must(f.Claim(ctx, "c", 0, noon, later))[0].ID, taken[0].ID)

	testbed.Must(f, f.RecordAttempt(ctx, taken, alert.Attempt{At: noon, Error: "down", RetryAt: later}))
	f.equal("not due", len(must(f.Claim(ctx, "c", 0, noon, later))), 0)
	f.equal("due", must(f.Waiting(ctx, later)), []string{"c"})
	f.equal("backlog", must(f.Backlogs(ctx)), []Backlog{{"c", Pending, 2}})
	testbed.Must(f, f.RecordAttempt(ctx, taken, alert.Attempt{At: later}))
	f.equal("then the next", must(f.Claim(ctx, "c", 5, later, later))[0].Event, incident.Resolved)
}

func testQueue(f fixture) {
	ctx := f.Context()
	f.saveRun("done", noon)
	request := Request{ID: "first", Built: []string{}}
	f.write(func(tx *Tx) error {
		return errors.Join(tx.Queue(ctx, request), tx.Queue(ctx, request), tx.Queue(ctx, Request{ID: "done"}))
	})
	f.equal("once each, and not if it has run", must(f.Queued(ctx)), []string{"first"})
	f.equal("an empty build is not everything", must(f.Request(ctx, "first")), request)
	f.write(func(tx *Tx) (err error) {
		for i := 1; i < MaxQueued && err == nil; i++ {
			err = tx.Queue(ctx, Request{ID: fmt.Sprint(i)})
		}
		return err
	})
	f.equal("full", f.Write(ctx, func(tx *Tx) error { return tx.Queue(ctx, Request{ID: "over"}) }), ErrQueueFull)

	slots := map[string]scheduler.Slot{"a": {Schedule: "@daily", Due: noon}}
	f.write(func(tx *Tx) error {
		return errors.Join(tx.SaveSlots(ctx, map[string]scheduler.Slot{"a": {}}), tx.SaveSlots(ctx, slots))
	})
	f.equal("slots", must(f.Slots(ctx)), slots)
}

func testPrune(f fixture) {
	ctx, later := f.Context(), noon.AddDate(0, 0, 10)
	for i := range 12 {
		f.saveRun(fmt.Sprint("old", i), noon, outcome("kept", checks.StatusPass), outcome("gone", checks.StatusFail))
	}
	recent := f.saveRun("recent", later, outcome("kept", checks.StatusPass))
	f.write(func(tx *Tx) error {
		ended, unsent := newIncident("ended", "a"), newIncident("unsent", "b")
		ended.ResolvedAt, unsent.ResolvedAt = &noon, &noon
		return errors.Join(tx.SaveIncident(ctx, ended, noon), tx.AddEvent(ctx, "ended", Event{}), tx.SaveIncident(ctx, unsent, noon),
			f.enqueue(tx, "c", incident.Resolved, unsent), tx.SaveIncident(ctx, newIncident("open", "c"), noon))
	})
	testbed.Must(f, f.Prune(ctx, later))
	f.equal("runs", must(f.Runs(ctx, nil, 99, 0)), []Run{recent})
	f.equal("its results are whole", must(f.Results(ctx, "recent", ResultFilter{})), outcome("kept", checks.StatusPass).Results)
	f.equal("rows left", must(collect(ctx, f.queries, whole[int], `SELECT COUNT(*) FROM results UNION ALL SELECT COUNT(*) FROM definitions`)), []int{1, 1})
	f.equal("incidents", must(collect(ctx, f.queries, whole[string], `SELECT id FROM incidents ORDER BY id`)), []string{"open", "unsent"})
}

func testTurns(f fixture) {
	ctx := f.Context()
	var wg sync.WaitGroup
	for _, s := range []*Store{f.Store, f.Store, f.open(), f.open()} {
		wg.Go(func() {
			for range 10 {
				if err := s.Write(ctx, func(tx *Tx) error {
					n := must(tx.IncidentStates(ctx))["k"].Streaks["c"].Failures
					return tx.SaveStreaks(ctx, "k", map[string]incident.Streak{"c": {Failures: n + 1}})
				}); err != nil {
					f.Error(err)
				}
			}
		})
	}
	wg.Wait()
	f.equal("no update is lost", must(f.IncidentStates(ctx))["k"].Streaks["c"].Failures, 40)
}

func testOneLeader(f fixture) {
	ctx, other := f.Context(), f.open()
	leader := must(f.Lead(ctx, "first", time.Hour))
	_, err := other.Lead(ctx, "second", time.Hour)
	f.equal("a second is refused", errors.Is(err, ErrNotLeader) || errors.Is(err, ErrInUse), true)
	testbed.Must(f, errors.Join(leader.Renew(ctx), leader.Resign(ctx)))
	testbed.Must(f, must(other.Lead(ctx, "second", time.Hour)).Resign(ctx))
}

func testNewerFormat(f fixture) {
	f.write(func(tx *Tx) error {
		return tx.exec(f.Context(), `INSERT INTO contractd_migrations (version_id, is_applied) VALUES (999, true)`)
	})
	_, err := Open(f.Context(), f.location)
	f.equal("refused", strings.Contains(fmt.Sprint(err), "upgrade contractd"), true)
}
