package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// A system subject is about contractd's own ability to check: the config, a warehouse or a budget.
// It has a made-up check, and follows the same rules as a contract.

// systemCheck is the made-up check of a system subject.
type systemCheck struct {
	key, warehouse, name string
}

// StepBudget is Step for a warehouse's budget, given a run's outcomes on that warehouse. The first refusal opens
// an incident. A cheaper run that still fits doesn't resolve it: only a new day or a new limit does.
func (s State) StepBudget(name string, outcomes []checks.Outcome, at time.Time, newID string) (State, Event) {
	check := systemCheck{BudgetKey(name), name, "budget"}
	isRenewed := false
	for _, outcome := range outcomes {
		refused := slices.IndexFunc(outcome.Results, func(r checks.Result) bool { return r.OverBudget })
		if refused >= 0 {
			streak := Streak{Errors: errorsToOpen, Since: at}
			next, event := s.fail(check, outcome.Results[refused].Message, streak, at, newID)
			next.Streaks = map[string]Streak{outcome.BudgetPeriod: streak}
			return next, event
		}
		_, isSamePeriod := s.Streaks[outcome.BudgetPeriod]
		if !isSamePeriod && outcome.Unreachable == "" {
			isRenewed = true
		}
	}
	if !isRenewed {
		return State{Streaks: s.Streaks}, NoEvent
	}
	return s.pass(check, "there is budget again", at)
}

// StepConfig is Step for the daemon's files. loadError is empty if they load.
func (s State) StepConfig(loadError string, at time.Time, newID string) (State, Event) {
	check := systemCheck{ConfigKey, "", "files"}
	if loadError == "" {
		return s.pass(check, "the files load again", at)
	}
	return s.fail(check, loadError, Streak{Errors: errorsToOpen, Since: at}, at, newID)
}

// StepWarehouse is Step for a warehouse as a whole, given a run's outcomes on it. Runs are counted per contract,
// so that three schedules which meet the same short outage don't count as an outage that has lasted.
func (s State) StepWarehouse(name string, outcomes []checks.Outcome, at time.Time, newID string) (State, Event) {
	check := systemCheck{WarehouseKey(name), name, "connection"}
	streaks := map[string]Streak{}
	maps.Copy(streaks, s.Streaks)
	longest := Streak{Since: at}
	message := ""
	for _, outcome := range outcomes {
		if outcome.Unreachable == "" {
			continue
		}
		message = outcome.Unreachable
		streak, ongoing := streaks[outcome.Suite.Key]
		if !ongoing {
			streak.Since = at
		}
		if streak.Errors > longest.Errors {
			longest = streak
		}
		streak.Errors++
		streaks[outcome.Suite.Key] = streak
	}
	if message == "" {
		return s.pass(check, "the warehouse answers again", at)
	}
	next, event := s.fail(check, message, longest, at, newID)
	next.Streaks = streaks
	return next, event
}

// fail steps a system check that errs after an earlier streak.
func (s State) fail(check systemCheck, message string, earlier Streak, at time.Time, newID string) (State, Event) {
	before := State{Incident: s.Incident, Streaks: map[string]Streak{check.name: earlier}}
	next, event := before.Step(check.observation(checks.StatusError, message, at, newID))
	return State{Incident: next.Incident}, event
}

func (s State) pass(check systemCheck, message string, at time.Time) (State, Event) {
	next, event := State{Incident: s.Incident}.Step(check.observation(checks.StatusPass, message, at, ""))
	if event == Resolved {
		next.Incident.Resolution = message
	}
	return State{Incident: next.Incident}, event
}

func (c systemCheck) observation(status checks.Status, message string, at time.Time, newID string) Observation {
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
		Current: []string{c.name},
		At:      at,
		NewID:   newID,
	}
}
