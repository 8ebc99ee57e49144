package checks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func windowFixture(clause contract.Clause, column string, last time.Duration) *fixture {
	f := newFixture(clause)
	f.contract.Window = &contract.Window{Column: contract.Name{Text: column}, Last: last}
	return f
}

// probeInWindow returns the probe, limited to the contract's window at testNow.
func (f *fixture) probeInWindow(t *testing.T) *Probe {
	t.Helper()
	probe := f.probe(t)
	window, err := probe.Window(testNow)
	if err != nil {
		t.Fatal(err)
	}
	return probe.Within(window)
}

func TestWhichChecksHaveAWindow(t *testing.T) {
	for _, test := range []struct {
		clause contract.Clause
		want   bool
	}{
		{notNull("a"), true},
		{unique("a"), true},
		{foreignKey(columns("a"), nil), true},
		{expression("a > 0"), true},
		{acceptedValues(), true},
		{freshness("at", contract.Freshness{}), true},
		{freshness("local_at", contract.Freshness{}), false},
		{freshness("at", contract.Freshness{Oldest: true}), false},
		{rowCount(), false},
		{valueQuery(), false},
	} {
		probe := windowFixture(test.clause, "at", time.Hour).probeInWindow(t)
		if got := probe.window != nil; got != test.want {
			t.Errorf("%s: has a window is %t, want %t", probe.Description, got, test.want)
		}
	}
}

func TestWhereAWindowStarts(t *testing.T) {
	for _, test := range []struct {
		name   string
		column string
		last   time.Duration
		zone   *time.Location
		want   string
	}{
		{"short, so to the minute", "at", time.Hour, nil, "TIMESTAMPTZ '2026-03-10 11:34:00+00:00'"},
		{"a day, so to the hour", "at", 24 * time.Hour, nil, "TIMESTAMPTZ '2026-03-09 12:00:00+00:00'"},
		{"in its zone", "local_at", time.Hour, time.FixedZone("", 7200), "TIMESTAMP '2026-03-10 13:34:00'"},
		{"at its partition", "partition", time.Hour, nil, "TIMESTAMPTZ '2026-03-10 00:00:00+00:00'"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := windowFixture(notNull("a"), test.column, test.last)
			f.contract.Window.Zone = test.zone
			f.table.PseudoColumns = []warehouse.Column{column("partition", "timestamptz", warehouse.Zoned)}
			f.table.PartitionStart = func(loaded time.Time) time.Time { return loaded.Truncate(24 * time.Hour) }

			want := fmt.Sprintf("WHERE (t.%q >= %s OR t.%[1]q IS NULL)", test.column, test.want)
			if sql := statementOf(f.probeInWindow(t)).SQL; !strings.HasSuffix(sql, want) {
				t.Errorf("got\n%s\nwant it to end with\n%s", sql, want)
			}
		})
	}
}

func TestAWindowNeedsATimeColumn(t *testing.T) {
	for column, want := range map[string]string{
		"missing": "m has no column missing",
		"status":  "needs a date or timestamp, and status is text",
	} {
		_, err := windowFixture(notNull("a"), column, time.Hour).probe(t).Window(testNow)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", column, err, want)
		}
	}
}

func TestAResultSaysWhichRowsItCovers(t *testing.T) {
	result := mustSettle(t, windowFixture(notNull("a"), "at", time.Hour).probeInWindow(t), 5, 0)

	wantVerdict(t, result, "pass: 5 rows checked; covers only rows with at from 2026-03-10 11:34 UTC")
	if result.Window == nil {
		t.Error("the result has no window")
	}
}

func TestFreshnessLooksBeyondAnEmptyWindow(t *testing.T) {
	clause := freshness("at", contract.Freshness{ErrorAfter: time.Hour})
	probe := windowFixture(clause, "at", time.Hour).probeInWindow(t)

	result := mustSettle(t, probe, 5, ago(time.Minute))
	if result.Status != StatusPass || result.Window != nil || result.Rows != nil {
		t.Errorf("got %+v, want a pass with no window and no row count", result)
	}
	if next := mustProbeAgain(t, probe, 0, nil); next.window != nil {
		t.Errorf("the second probe covers only %s", next.window)
	}
}

func TestOnlyACleanMeasurementAnswersForALaterWindow(t *testing.T) {
	f := windowFixture(notNull("a"), "at", time.Hour)
	f.table.Version = "1"
	probe := f.probeInWindow(t)
	earlier := probe.Within(&Window{Column: "at", From: testNow.Add(-2 * time.Hour)})
	later := probe.Within(&Window{Column: "at", From: testNow})

	for _, test := range []struct {
		failures int64
		next     *Probe
		want     bool
	}{
		{0, later, true},
		{0, earlier, false},
		{1, probe, true},
		{1, later, false},
	} {
		row := warehouse.Answer{Rows: [][]any{{int64(5), test.failures}}}
		m := statementOf(probe).Measurements(row, Cost{}, testNow)[probe.ID]
		if _, _, got := test.next.ReuseMeasurement(m); got != test.want {
			t.Errorf("%d failures, for %s: reused is %t, want %t", test.failures, test.next.window, got, test.want)
		}
	}
}

func TestWidest(t *testing.T) {
	long := &Window{Column: "at", From: testNow.Add(-time.Hour)}
	short := &Window{Column: "at", From: testNow}
	otherColumn := &Window{Column: "local_at", From: testNow}

	for _, test := range []struct{ a, b, want *Window }{
		{long, short, long},
		{short, long, long},
		{short, nil, nil},
		{nil, short, nil},
		{long, otherColumn, nil},
	} {
		if got := Widest(test.a, test.b); got != test.want {
			t.Errorf("Widest(%v, %v) is %v, want %v", test.a, test.b, got, test.want)
		}
	}
}
