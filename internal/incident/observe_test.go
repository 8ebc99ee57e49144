package incident

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/testbed/property"
	"github.com/contractd/contractd/internal/warehouse"
)

// recorder keeps states as the store would, and applies outcomes as the service does.
type recorder struct {
	latest map[string]checks.Latest
	states map[string]State
	reach  Reach
}

func newRecorder() *recorder {
	return &recorder{latest: map[string]checks.Latest{}, states: map[string]State{}}
}

// record returns the events, such as "opened orders".
func (r *recorder) record(outcome checks.Outcome, reader checks.Reader) (events []string) {
	key := outcome.Suite.Key
	at := start.Add(24 * time.Hour)
	latest, accepted := r.latest[key].Apply(outcome, reader, at)
	r.latest[key] = latest
	if !reader.Alerts {
		return nil
	}

	reading := Reading{Outcome: outcome, Accepted: accepted}
	newID := func() string { return "id" }
	ofTable, ofWarehouse := Observe(reading, r.states[key], r.states[WarehouseKey("w")], &r.reach, at, newID)
	for key, next := range map[string]Transition{key: ofTable, WarehouseKey("w"): ofWarehouse} {
		if next.Event != NoEvent {
			events = append(events, string(next.Event)+" "+next.Incident.Title())
		}
		if next.Event == Resolved {
			next.Incident = nil
		}
		r.states[key] = next.State
	}
	slices.Sort(events)
	return events
}

var daemon = checks.Reader{IsDaemon: true, Alerts: true}

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

// outcomeOf is a reading of a table with one check, between two seconds.
func outcomeOf(name string, status checks.Status, from, to int) checks.Outcome {
	check := result("check", status)
	check.Period = checks.Period{From: second(from), To: second(to)}
	suite := &checks.Suite{
		Key:       name,
		Warehouse: "w",
		Dialect:   &warehouse.Dialect{Fold: func(name contract.Name) string { return name.Text }},
		Contract:  &contract.Contract{Name: name},
		Checks:    []checks.Check{{Summary: check.Summary}},
	}
	return checks.Outcome{Suite: suite, Results: []checks.Result{check}, Table: "prod." + name, Period: check.Period}
}

// The table's history is drawn first, and then readings of it, which are recorded in any order.
func TestNoOrderOfReadingsResolvesABrokenTable(t *testing.T) {
	const seconds = 12
	property.Check(t, 5000, func(t *rapid.T) {
		condition := rapid.SampledFrom([]string{"good", "bad", "empty"})
		history := rapid.SliceOfN(condition, seconds, seconds).Draw(t, "the table, by second")
		r := newRecorder()
		// lastBad is the latest moment at which a reading in the open incident saw the real table broken.
		lastBad := -1

		for range rapid.IntRange(1, 12).Draw(t, "readings") {
			seenAt := rapid.IntRange(0, seconds-1).Draw(t, "seen at")
			from := 3*seenAt - rapid.IntRange(0, 7).Draw(t, "before")
			to := 3*seenAt + rapid.IntRange(1, 7).Draw(t, "after")
			reader := rapid.SampledFrom([]checks.Reader{daemon, {Alerts: true}, {}}).Draw(t, "reader")
			isOtherTable := rapid.IntRange(0, 4).Draw(t, "table") == 0
			saw := history[seenAt]
			if isOtherTable {
				saw = condition.Draw(t, "the other table")
			}

			status := checks.StatusPass
			if rapid.IntRange(0, 5).Draw(t, "errs") == 0 {
				status = checks.StatusError
			} else if saw == "bad" {
				status = checks.StatusFail
			}
			outcome := outcomeOf("orders", status, from, to)
			outcome.Results[0].Unproven = saw == "empty"
			outcome.Results[0].Message = fmt.Sprint(isOtherTable, seenAt, from, to, reader)
			if isOtherTable {
				outcome.Table = "dev.orders"
			}

			events := r.record(outcome, reader)
			finding := r.states["orders"].Incident.Find("check")
			if !isOtherTable && finding.Status.Broken() && finding.Message == outcome.Results[0].Message {
				lastBad = max(lastBad, seenAt)
			}
			if lastBad < 0 {
				continue
			}
			if !slices.Contains(finding.FailingTables, "prod.orders") {
				if isOtherTable || saw != "good" || seenAt <= lastBad {
					t.Fatalf("%q on a reading of second %d, but it was bad at %d", events, seenAt, lastBad)
				}
				lastBad = -1
			}
		}
	})
}

func TestOlderReadings(t *testing.T) {
	r := newRecorder()
	want := func(outcome checks.Outcome, reader checks.Reader, events string, state checks.Status) {
		t.Helper()
		gotEvents := strings.Join(r.record(outcome, reader), ", ")
		if got := r.latest["orders"].Status(outcome.Suite); gotEvents != events || got != state {
			t.Errorf("got %q and %s, want %q and %s", gotEvents, got, events, state)
		}
	}

	want(outcomeOf("orders", checks.StatusFail, 10, 12), daemon, "opened orders", checks.StatusFail)
	want(outcomeOf("orders", checks.StatusPass, 1, 2), daemon, "", checks.StatusFail)
	want(outcomeOf("orders", checks.StatusPass, 11, 20), daemon, "", checks.StatusFail)
	want(outcomeOf("orders", checks.StatusPass, 21, 22), daemon, "resolved orders", checks.StatusPass)
	want(outcomeOf("orders", checks.StatusFail, 13, 14), daemon, "", checks.StatusPass)

	// A newer run that leaves incidents alone doesn't swallow the daemon's alert.
	want(outcomeOf("orders", checks.StatusFail, 40, 41), checks.Reader{}, "", checks.StatusFail)
	want(outcomeOf("orders", checks.StatusFail, 30, 31), daemon, "opened orders", checks.StatusFail)

	// Nor does a reading from a clock that is far ahead block all that follow.
	want(outcomeOf("orders", checks.StatusFail, 200_000, 200_001), daemon, "", checks.StatusFail)
	want(outcomeOf("orders", checks.StatusPass, 50, 51), daemon, "resolved orders", checks.StatusPass)
}

func TestWhoIsBlamedForNoAnswer(t *testing.T) {
	cases := map[string]struct{ runs, want string }{
		"three schedules meet one short outage": {"a:login b:login c:login a b c", ""},
		"an outage": {
			"a:login b:login a:login b:login a:login b:login c",
			"5 opened warehouse w; 7 resolved warehouse w; ",
		},
		"one table is always cut": {"a:data b b a:data b a:data b a", "6 opened a; 8 resolved a; "},
		"the only table is slow":  {"a:data a:data a:data", "3 opened a; "},
		"one table's catalog":     {"a:catalog b a:catalog b a:catalog", "5 opened a; "},
		"one schedule never logs in": {
			"a:login b a:login b a:login b a:login b a", "5 opened warehouse w; 9 resolved warehouse w; ",
		},
		"one piece of the catalog": {
			"a:catalog b:catalog c a:catalog b:catalog c a:catalog b:catalog c b",
			"7 opened warehouse w; 10 resolved warehouse w; ",
		},
		"two slow tables on a fast schedule don't flap": {
			strings.Repeat("a:data b:data a:data b:data a:data b:data c ", 3),
			"5 opened warehouse w; 7 resolved warehouse w; 12 opened warehouse w; ",
		},
		"logins recover before statements": {"a:login a:login a:login a:data", "3 opened warehouse w; "},
		"every statement hangs": {
			"a:data b:data c:data a:data b:data c:data a:data b:data c:data a",
			"7 opened warehouse w; 10 resolved warehouse w; ",
		},
		"a statement from the outage ends after it": {
			"a:data b:data a:data b:data a:data a b:data b",
			"5 opened warehouse w; 6 resolved warehouse w; ",
		},
		"the catalog alone doesn't show that statements work": {
			"a:data b:data a:data b:data a:data c:reused",
			"5 opened warehouse w; ",
		},
	}
	for name, c := range cases {
		r := newRecorder()
		got := ""
		for i, run := range strings.Fields(c.runs) {
			table, stage, _ := strings.Cut(run, ":")
			outcome := outcomeOf(table, checks.StatusPass, 2*i, 2*i+1)
			switch stage {
			case "":
				outcome.AnsweredAt = outcome.Period.From
			case "reused":
			default:
				outcome = outcomeOf(table, checks.StatusError, 2*i, 2*i+1)
				outcome.Contact = checks.Contact{Unreachable: "no answer", FailedStage: checks.Stage(stage)}
			}
			for _, event := range r.record(outcome, daemon) {
				got += fmt.Sprint(i+1, " ", event, "; ")
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// outcomeWith is a reading at some second of a contract that has some checks, written like "key=fail".
func outcomeWith(at int, results string) checks.Outcome {
	outcome := outcomeOf("orders", checks.StatusPass, at, at+1)
	outcome.Results = nil
	outcome.Suite.Checks = nil
	for _, text := range strings.Fields(results) {
		id, status, hasRun := strings.Cut(text, "=")
		check := result(id, checks.Status(status))
		check.Period = outcome.Period
		outcome.Suite.Checks = append(outcome.Suite.Checks, checks.Check{Summary: check.Summary})
		if hasRun {
			outcome.Results = append(outcome.Results, check)
		}
	}
	return outcome
}

func TestWhenAFailingCheckCountsAsRemoved(t *testing.T) {
	command := checks.Reader{Alerts: true, FilesReadAt: second(19)}
	besideDaemon := command
	besideDaemon.BesideDaemon = true
	cases := map[string]struct {
		results string
		reader  checks.Reader
		want    string
	}{
		"it was removed":                 {"schema=pass prose=untestable", daemon, "resolved orders"},
		"its successor passes":           {"schema=pass key2=pass", daemon, "resolved orders"},
		"its successor errs":             {"schema=pass key2=error", daemon, ""},
		"its successor is untestable":    {"schema=pass key2=untestable", daemon, ""},
		"its successor has yet to run":   {"schema=pass key2", daemon, ""},
		"a command has newer files":      {"schema=pass", command, "resolved orders"},
		"a command read its files early": {"schema=pass", checks.Reader{Alerts: true, FilesReadAt: second(5)}, ""},
		"the daemon has other files":     {"schema=pass key=pass", besideDaemon, ""},
		"other files find a failure":     {"schema=fail", besideDaemon, "updated orders"},
	}
	for name, c := range cases {
		r := newRecorder()
		r.record(outcomeWith(0, "schema=pass prose=untestable"), daemon)
		r.record(outcomeWith(10, "schema=pass prose=untestable key=fail"), daemon)
		if got := strings.Join(r.record(outcomeWith(20, c.results), c.reader), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
