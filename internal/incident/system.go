package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// Some subjects are about contractd's own ability to check. Each has one made-up check, and the same rules as a contract.

// ConfigKey is the key of the subject that stands for the config and contract files.
const ConfigKey = "config"

// WarehouseKey is the key of the subject that stands for a whole warehouse.
func WarehouseKey(name string) string { return "warehouse:" + name }

// BudgetKey is the key of the subject that stands for a warehouse's daily budget.
func BudgetKey(name string) string { return "budget:" + name }

// StepBudget is Step for a warehouse's budget, given a run's outcomes on it. The
// first refusal opens an incident. A cheaper run that still fits doesn't resolve
// it: only a new day or a new limit does.
func (w State) StepBudget(name string, outcomes []checks.Outcome, at time.Time, newID string) (State, Event) {
	renewed := false
	for _, outcome := range outcomes {
		if i := slices.IndexFunc(outcome.Results, func(r checks.Result) bool { return r.OverBudget }); i >= 0 {
			streak := Streak{Errors: errorRuns, Since: at}
			next, event := w.stepOwn(BudgetKey(name), name, "budget", checks.StatusError, outcome.Results[i].Message, streak, at, newID)
			next.Streaks = map[string]Streak{outcome.BudgetPeriod: streak}
			return next, event
		}
		_, sameTerm := w.Streaks[outcome.BudgetPeriod]
		renewed = renewed || !sameTerm && outcome.Unreachable == ""
	}
	if !renewed {
		return State{Streaks: w.Streaks}, ""
	}
	return w.stepOwn(BudgetKey(name), name, "budget", checks.StatusPass, "there is budget again", Streak{}, at, newID)
}

// StepConfig is Step for the daemon's files. trouble is empty if they load.
func (w State) StepConfig(trouble string, at time.Time, newID string) (State, Event) {
	if trouble == "" {
		return w.stepOwn(ConfigKey, "", "files", checks.StatusPass, "the files load again", Streak{}, at, newID)
	}
	return w.stepOwn(ConfigKey, "", "files", checks.StatusError, trouble, Streak{Errors: errorRuns, Since: at}, at, newID)
}

// StepWarehouse is Step for a warehouse as a whole, given a run's outcomes on
// it. Runs are counted per contract, so that three schedules which meet the
// same blip don't count as an outage that has lasted.
func (w State) StepWarehouse(name string, outcomes []checks.Outcome, at time.Time, newID string) (State, Event) {
	status, message := checks.StatusPass, "the warehouse answers again"
	streaks, longest := map[string]Streak{}, Streak{Since: at}
	for _, outcome := range outcomes {
		if outcome.Unreachable == "" {
			continue
		}
		if status != checks.StatusError {
			maps.Copy(streaks, w.Streaks)
		}
		status, message = checks.StatusError, outcome.Unreachable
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
	next, event := w.stepOwn(WarehouseKey(name), name, "connection", status, message, longest, at, newID)
	next.Streaks = streaks
	return next, event
}

func (w State) stepOwn(key, warehouse, check string, status checks.Status, message string, before Streak, at time.Time, newID string) (State, Event) {
	next, event := State{Incident: w.Incident, Streaks: map[string]Streak{check: before}}.Step(Observation{
		Subject: Subject{Key: key, Warehouse: warehouse, Owners: []string{}, Tags: []string{}, Downstream: []contract.Consumer{}},
		Results: []checks.Result{{Status: status, Evidence: checks.Evidence{Message: message}, Summary: checks.Summary{
			ID: check, Warehouse: warehouse, Kind: contract.Other, Description: check, Severity: contract.Error,
			Coverage: checks.Tested, Columns: []string{}, Owners: []string{}, Sources: []string{},
		}}},
		Current: []string{check}, At: at, NewID: newID,
	})
	if next.Streaks = nil; event == Resolved {
		next.Incident.Resolution = message
	}
	return next, event
}
