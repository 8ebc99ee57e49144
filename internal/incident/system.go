package incident

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// A system subject is about contractd's own ability to check: the config, a warehouse or a budget.
// It has made-up checks, and follows the same rules as a contract.

// The made-up checks. A warehouse has two, so that one which hangs is one incident.
const (
	filesCheck      = "files"
	budgetCheck     = "budget"
	connectionCheck = "connection"
	scheduleCheck   = "schedule"
)

// systemCheck is a made-up check of a system subject.
type systemCheck struct {
	key, warehouse, name string
}

// StepBudget is Step for a warehouse's budget, given some outcomes on that warehouse. The first refusal opens
// an incident. A cheaper run that still fits doesn't resolve it: only a new day or a new limit does.
func (s State) StepBudget(name string, outcomes []checks.Outcome, at time.Time, newID string) Transition {
	check := systemCheck{BudgetKey(name), name, budgetCheck}
	isRenewed := false
	for _, outcome := range outcomes {
		refused := slices.IndexFunc(outcome.Results, func(r checks.Result) bool { return r.OverBudget })
		if refused >= 0 {
			next := s.fail(check, outcome.Results[refused].Message, at, at, newID)
			next.Streaks = map[string]Streak{outcome.BudgetPeriod: {Errors: errorsToOpen, Since: at}}
			return next
		}
		_, isSamePeriod := s.Streaks[outcome.BudgetPeriod]
		if !isSamePeriod && outcome.Unreachable == "" {
			isRenewed = true
		}
	}
	if !isRenewed {
		return Transition{State: s}
	}
	return s.pass(check, "there is budget again", at)
}

// StepConfig is Step for the daemon's files. loadError is empty if they load.
func (s State) StepConfig(loadError string, at time.Time, newID string) Transition {
	check := systemCheck{ConfigKey, "", filesCheck}
	if loadError == "" {
		return s.pass(check, "the files load again", at)
	}
	return s.fail(check, loadError, at, at, newID)
}

// StepSchedule is Step for a warehouse's stale contracts, which message names. It is empty if there are none.
func (s State) StepSchedule(warehouse, message string, owners []string, at time.Time, newID string) Transition {
	check := systemCheck{WarehouseKey(warehouse), warehouse, scheduleCheck}
	if message == "" {
		return s.pass(check, "every contract is checked on schedule again", at)
	}
	return s.fail(check, message, at, at, newID, owners...)
}

// StaleMessage returns what a warehouse's incident says of stale contracts, or "".
func (i *Incident) StaleMessage() string { return i.Find(scheduleCheck).Message }

// fail steps a system check that has erred since a time, for long enough to count.
func (s State) fail(check systemCheck, message string, since, at time.Time, newID string, owners ...string) Transition {
	seen := check.observation(checks.StatusError, message, at)
	seen.Results[0].Owners = contract.Union(owners)
	seen.ErrorsBefore = Streak{Errors: errorsToOpen, Since: since}
	seen.NewID = newID
	next, event := State{Incident: s.Incident}.Step(seen)
	return Transition{State{Incident: next.Incident}, event}
}

func (s State) pass(check systemCheck, message string, at time.Time) Transition {
	next, event := State{Incident: s.Incident}.Step(check.observation(checks.StatusPass, message, at))
	if event == Resolved {
		next.Incident.Resolution = message
	}
	return Transition{State{Incident: next.Incident}, event}
}

func (c systemCheck) observation(status checks.Status, message string, at time.Time) Observation {
	subject := Subject{
		Key:        c.key,
		Warehouse:  c.warehouse,
		Owners:     []string{},
		Tags:       []string{},
		Downstream: []contract.Consumer{},
	}
	summary := checks.Summary{
		ID:          c.name,
		Warehouse:   c.warehouse,
		Kind:        contract.Other,
		Description: c.name,
		Severity:    contract.Error,
		Coverage:    checks.Tested,
		Columns:     []string{},
		Owners:      []string{},
		Sources:     []string{},
	}
	result := checks.Result{Summary: summary, Status: status, Evidence: checks.Evidence{Message: message}}
	return Observation{
		Subject: subject,
		Results: []checks.Result{result},
		Current: []string{filesCheck, budgetCheck, connectionCheck, scheduleCheck},
		At:      at,
	}
}
