package incident

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// errorRuns is how many runs in a row a check may be unable to run before that is an incident.
const errorRuns = 3

// State is all that is remembered about a subject between runs.
type State struct {
	// Incident is the open one, if any.
	Incident *Incident
	// Streaks are by check id. Those of a warehouse are by contract.
	Streaks map[string]Streak
}

// Streak counts a check's bad runs since it last passed.
type Streak struct {
	Failures int       `json:"failures,omitempty"`
	Errors   int       `json:"errors,omitempty"`
	Since    time.Time `json:"since"`
}

// Observation is what one run saw of a subject.
type Observation struct {
	Subject Subject
	Results []checks.Result
	// Current has the id of every check that the subject has now, whether or not it ran.
	Current []string
	At      time.Time
	// OpenAfter is how many failures in a row it takes for a check to count. Zero is one.
	OpenAfter int
	// NewID is the id that an incident gets if one opens.
	NewID string
}

// Step applies an observation. It returns the next watch, whose incident may
// have just been resolved, and the event to announce, or "".
func (w State) Step(seen Observation) (State, Event) {
	next := State{Streaks: map[string]Streak{}, Incident: &Incident{ID: seen.NewID, Severity: contract.Warn, OpenedAt: seen.At, Notified: []string{}}}
	maps.Copy(next.Streaks, w.Streaks)
	if w.Incident != nil {
		*next.Incident = *w.Incident
		next.Incident.Checks, next.Incident.Mended = slices.Clone(w.Incident.Checks), slices.Clone(w.Incident.Mended)
	}
	incident, joined := next.Incident, false
	for _, result := range seen.Results {
		joined = next.apply(result, seen.At, seen.OpenAfter) || joined
	}
	maps.DeleteFunc(next.Streaks, func(id string, _ Streak) bool { return !slices.Contains(seen.Current, id) })
	for _, finding := range slices.Clone(incident.Checks) {
		if !slices.Contains(seen.Current, finding.ID) {
			finding.Removed = true
			incident.mend(finding)
		}
	}
	incident.describe(seen.Subject)

	switch {
	case w.Incident == nil && !joined:
		next.Incident = nil
		return next, ""
	case w.Incident == nil:
		if len(incident.Owners) > 0 {
			incident.OpenedFor = incident.Owners[0]
		}
		return next, Opened
	case len(incident.Checks) == 0:
		incident.resolve(seen.At)
		return next, Resolved
	case incident.Severity != w.Incident.Severity:
		incident.Escalated = true
		return next, Updated
	case joined:
		return next, Updated
	}
	return next, ""
}

// apply takes in one result, and reports whether its check has newly come to need attention.
func (w State) apply(result checks.Result, at time.Time, openAfter int) (joined bool) {
	incident := w.Incident
	place := slices.IndexFunc(incident.Checks, func(f Finding) bool { return f.ID == result.ID })
	streak, ongoing := w.Streaks[result.ID]
	if !ongoing {
		streak.Since = at
	}
	switch result.Status {
	case checks.StatusFail, checks.StatusWarn:
		streak.Failures, streak.Errors = streak.Failures+1, 0
	case checks.StatusError:
		streak.Errors++
	case checks.StatusPass:
		if place >= 0 && incident.Checks[place].Status.Broken() && !result.Window.Covers(incident.Checks[place].Window) {
			// It has not looked at all the rows that failed.
			return false
		}
		if place >= 0 {
			incident.mend(Finding{Result: result, Since: incident.Checks[place].Since})
		}
		fallthrough
	default:
		// Nothing but a pass mends a check: a constraint added since says nothing of the rows that were bad.
		delete(w.Streaks, result.ID)
		return false
	}
	w.Streaks[result.ID] = streak

	switch {
	case place < 0 && (result.Status.Broken() && streak.Failures >= openAfter || streak.Errors >= errorRuns):
		incident.Mended = slices.DeleteFunc(incident.Mended, func(f Finding) bool { return f.ID == result.ID })
		incident.Checks = append(incident.Checks, Finding{Result: result, Since: streak.Since})
		return true
	case place < 0:
		return false
	}
	wasBroken := incident.Checks[place].Status.Broken()
	// Being unable to look doesn't replace what was last seen of the data.
	if result.Status.Broken() || !wasBroken {
		incident.Checks[place].Result = result
	}
	return result.Status.Broken() && !wasBroken
}

func (i *Incident) mend(finding Finding) {
	i.Checks = slices.DeleteFunc(i.Checks, func(f Finding) bool { return f.ID == finding.ID })
	i.Mended = append(i.Mended, finding)
}

// describe brings the subject, owners and severity up to date.
func (i *Incident) describe(subject Subject) {
	i.Subject = subject
	for _, finding := range slices.Concat(i.Checks, i.Mended) {
		i.Owners = contract.Union(i.Owners, finding.Owners)
	}
	for _, finding := range i.Checks {
		if finding.Status == checks.StatusFail || finding.Status == checks.StatusError && finding.Severity != contract.Warn {
			i.Severity = contract.Error
		}
	}
}

func (i *Incident) resolve(at time.Time) {
	i.Checks, i.Mended, i.ResolvedAt = i.Mended, nil, &at
	removed := len(slices.DeleteFunc(slices.Clone(i.Checks), func(f Finding) bool { return !f.Removed }))
	switch removed {
	case 0:
		i.Resolution = "every check passes again"
	case len(i.Checks):
		i.Resolution = "the failing checks were removed from the contract; the data was not shown to be mended"
	default:
		i.Resolution = fmt.Sprintf("%d of the checks were removed from the contract, and the others pass again", removed)
	}
}
