package incident

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func result(id string, status checks.Status) checks.Result {
	return checks.Result{Summary: checks.Summary{ID: id, Severity: contract.Error}, Status: status}
}

// machine drives the rules beside a plain model, and plays the receivers.
type machine struct {
	watch State
	at    NotifyInput
	ids   int
	// The model: the contract's checks, each one's bad runs, and those that an incident must list.
	current          []string
	openAfter        int
	failures, errors map[string]int
	bad              map[string]bool
	// believes is the incident that each receiver takes to be open.
	believes map[string]string
	heardAt  time.Time
}

func (m *machine) run(t *rapid.T) {
	m.ids++
	seen := Observation{Current: m.current, At: m.at.Now, OpenAfter: m.openAfter, NewID: fmt.Sprint(m.ids)}
	for _, id := range []string{"a", "b", "c"} {
		status := rapid.SampledFrom(append(checks.Statuses(), checks.StatusPass, checks.StatusError, "not run")).Draw(t, id)
		switch {
		case !slices.Contains(m.current, id), status == checks.StatusPass:
			delete(m.bad, id)
			m.failures[id], m.errors[id] = 0, 0
		case status == "not run":
		case status.Broken():
			m.failures[id], m.errors[id] = m.failures[id]+1, 0
		case status == checks.StatusError:
			m.errors[id]++
		default:
			m.failures[id], m.errors[id] = 0, 0
		}
		if status != "not run" && slices.Contains(m.current, id) {
			seen.Results = append(seen.Results, result(id, status))
			if status.Broken() && m.failures[id] >= m.openAfter || m.errors[id] >= 3 {
				m.bad[id] = true
			}
		}
	}
	before := m.watch.Incident
	var event Event
	m.watch, event = m.watch.Step(seen)
	after := m.watch.Incident
	if (event == Opened) != (before == nil && after != nil) || before != nil && (after.ID != before.ID || before.Severity == contract.Error && after.Severity != contract.Error) {
		t.Fatalf("%q took %+v to %+v", event, before, after)
	}
	if before != nil && event == "" && (after.Severity != before.Severity || slices.ContainsFunc(after.Checks, func(f Finding) bool { return !lists(before, f.ID) })) {
		t.Fatalf("it got worse in silence: %+v to %+v", before, after)
	}
	if m.notify(t, event); event == Resolved {
		m.watch.Incident = nil
	}
}

func (m *machine) notify(t *rapid.T, event Event) {
	incident := m.watch.Incident
	if incident == nil {
		return
	}
	decision := Decide(incident, event, m.at)
	incident.NoteDecision(event, decision, m.at.Now)
	for _, n := range decision.Notices {
		switch {
		case n.Event != Resolved && m.at.SilencedUntil.After(m.at.Now):
			t.Fatalf("%v during a silence", n)
		case n.Event == Opened && m.believes[n.To] != "", n.Event != Opened && m.believes[n.To] != incident.ID:
			t.Fatalf("%v about %s, to a receiver that believes %q is open", n, incident.ID, m.believes[n.To])
		case n.Event == Reminder && (incident.Acknowledged != nil || m.at.Now.Sub(m.heardAt) < m.at.RemindEvery):
			t.Fatalf("a needless reminder")
		}
		if m.believes[n.To] = incident.ID; n.Event == Resolved {
			delete(m.believes, n.To)
		}
	}
	if slices.Contains([]Reason{Changed, SilenceEnded, ReminderDue}, decision.Reason) {
		m.heardAt = m.at.Now
	}
}

func (m *machine) check(t *rapid.T) {
	incident := m.watch.Incident
	for _, id := range []string{"a", "b", "c"} {
		if lists(incident, id) != m.bad[id] {
			t.Fatalf("check %s: listed %v, but the model says %v", id, lists(incident, id), m.bad[id])
		}
	}
	if incident == nil {
		if len(m.believes) > 0 {
			t.Fatalf("%v never heard that it resolved", m.believes)
		}
		return
	}
	if m.at.SilencedUntil.After(m.at.Now) {
		return
	}
	for _, to := range m.at.Destinations {
		if m.believes[to] != incident.ID {
			t.Fatalf("%s has not been told", to)
		}
	}
	if incident.Withheld || incident.Acknowledged == nil && m.at.Now.Sub(m.heardAt) >= m.at.RemindEvery {
		t.Fatal("news or a reminder is overdue")
	}
}

func TestIncidentRulesStateMachine(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "2026", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{
			at: NotifyInput{Now: start, Destinations: []string{"chat"}, RemindEvery: 4 * time.Hour}, current: []string{"a", "b", "c"},
			openAfter: rapid.IntRange(1, 3).Draw(t, "open after"),
			failures:  map[string]int{}, errors: map[string]int{}, bad: map[string]bool{}, believes: map[string]string{},
		}
		some := func(t *rapid.T, of ...string) []string {
			return rapid.SliceOfDistinct(rapid.SampledFrom(of), rapid.ID).Draw(t, "some")
		}
		t.Repeat(map[string]func(*rapid.T){
			"":          m.check,
			"run":       m.run,
			"run again": m.run,
			"edit":      func(t *rapid.T) { m.current = some(t, "a", "b", "c") },
			"reroute":   func(t *rapid.T) { m.at.Destinations = some(t, "chat", "pager"); m.notify(t, "") },
			"silence": func(t *rapid.T) {
				m.at.SilencedUntil = m.at.Now.Add(time.Duration(rapid.IntRange(0, 6).Draw(t, "hours")) * time.Hour)
				m.notify(t, "")
			},
			"acknowledge": func(*rapid.T) {
				if m.watch.Incident != nil {
					m.watch.Incident.Acknowledged = &Acknowledgement{}
				}
			},
			// The daemon looks again only at ReviewAt, so that must be enough.
			"wait": func(t *rapid.T) {
				var review time.Time
				if m.watch.Incident != nil {
					review = m.watch.Incident.ReviewAt(m.at)
				}
				if m.at.Now = m.at.Now.Add(time.Duration(rapid.IntRange(1, 5).Draw(t, "hours")) * time.Hour); !review.IsZero() && !review.After(m.at.Now) {
					m.notify(t, "")
				}
			},
		})
	})
}

func TestAFailingCheckSendsOneMessageADay(t *testing.T) {
	var watch State
	var sent []string
	for hour := range 48 {
		now := start.Add(time.Duration(hour) * time.Hour)
		var event Event
		watch, event = watch.Step(Observation{Results: []checks.Result{result("a", checks.StatusFail)}, Current: []string{"a"}, At: now})
		decision := Decide(watch.Incident, event, NotifyInput{Now: now, Destinations: []string{"chat", "mail"}, RemindEvery: 24 * time.Hour})
		watch.Incident.NoteDecision(event, decision, now)
		for _, notice := range decision.Notices {
			sent = append(sent, fmt.Sprint(hour, notice))
		}
	}
	if got := fmt.Sprint(sent); got != "[0 {chat opened} 0 {mail opened} 24 {chat reminder} 24 {mail reminder}]" {
		t.Error(got)
	}
}

func TestABlipSeenByThreeSchedulesIsNoOutage(t *testing.T) {
	var watch State
	var events []Event
	for _, run := range []string{"a down", "b down", "c down", "a down", "a down", "b down", "c up"} {
		outcome := checks.Outcome{Suite: &checks.Suite{Key: run[:1]}, Unreachable: map[string]string{"down": "refused"}[run[2:]]}
		var event Event
		watch, event = watch.StepWarehouse("w", []checks.Outcome{outcome}, start, "id")
		events = append(events, event)
	}
	if want := []Event{"", "", "", "", Opened, "", Resolved}; !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func TestRouting(t *testing.T) {
	when := func(field, pattern string) [][]selector.Term {
		term, _ := selector.NewTerm(field, pattern)
		return [][]selector.Term{{term}}
	}
	router := Router{Default: []string{"fallback"}, Routes: []Route{
		{Conditions: when("owner", "Finance"), To: []string{"finance"}},
		{Conditions: when("contract", "fct_*"), Severities: []contract.Severity{contract.Error}, To: []string{"pager", "finance"}},
		{Conditions: when("tag", "mailed"), To: []string{ToOwners}},
		{Conditions: when("warehouse", "eu"), To: []string{"eu"}},
	}}
	for want, incident := range map[string]*Incident{
		"[finance]":         {Subject: Subject{Contract: "fct_a", Group: "finance"}, Severity: contract.Warn},
		"[finance pager]":   {Subject: Subject{Contract: "fct_a", Owners: []string{"finance"}}, Severity: contract.Error},
		"[ann@example.com]": {Subject: Subject{Tags: []string{"mailed"}, Owners: []string{"@sam", "ann@example.com", "x\r\nBcc: y@example.com"}}},
		"[fallback]":        {Subject: Subject{Tags: []string{"mailed"}, Owners: []string{"@sam"}}},
		"[eu]":              {Subject: Subject{Warehouse: "eu"}},
	} {
		if got := fmt.Sprint(router.Destinations(incident)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func lists(i *Incident, checkID string) bool { return i.Find(checkID).ID != "" }
