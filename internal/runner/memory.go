package runner

import (
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// copyMemory returns what earlier runs left about the checks that the contract still has.
func copyMemory(stored checks.Memory, suite *checks.Suite) checks.Memory {
	memory := checks.Memory{
		Measurements: map[string]checks.Measurement{},
		FailedOn:     map[string]*checks.Window{},
		SeenUntil:    map[string]time.Time{},
	}
	for _, check := range suite.All() {
		if m, kept := stored.Measurements[check.ID]; kept {
			memory.Measurements[check.ID] = m
		}
		if window, failed := stored.FailedOn[check.ID]; failed {
			memory.FailedOn[check.ID] = window
		}
		if at, seen := stored.SeenUntil[check.ID]; seen && suite.Contract.Window != nil {
			memory.SeenUntil[check.ID] = at
		}
	}
	return memory
}

// updateMemory notes how far the results saw and which rows they failed on.
// It puts the memory in the outcome if the memory may have changed.
func (t *tableRun) updateMemory(started time.Time) {
	hasWindow := t.suite.Contract.Window != nil
	for _, r := range t.outcome.Results {
		hasVerdict := r.Status != checks.StatusError
		_, seen := t.memory.SeenUntil[r.ID]
		if hasWindow && (hasVerdict || !seen) {
			t.memory.SeenUntil[r.ID] = started
		}

		switch {
		case hasWindow && r.Status.Broken() && failsOnRows(r.Kind):
			t.memory.FailedOn[r.ID] = r.Window
		case hasVerdict:
			delete(t.memory.FailedOn, r.ID)
		}
	}

	stored := t.Memories[t.suite.Key]
	tracksWindows := len(stored.SeenUntil) > 0 || len(t.memory.SeenUntil) > 0
	hasMeasurements := len(stored.Measurements) > 0 || len(t.memory.Measurements) > 0
	if tracksWindows || (hasMeasurements && t.outcome.Statements > 0) {
		t.outcome.Memory = &t.memory
	}
}

// failsOnRows reports whether a failure lies in rows that could age out of a window. Stale data has no such rows.
func failsOnRows(kind contract.Kind) bool { return kind != contract.Fresh }

// reuse judges a probe by its last measurement if that still holds. It returns the probes that are left to send.
func (t *tableRun) reuse(probe *checks.Probe) []*checks.Probe {
	m := t.memory.Measurements[probe.ID]
	now := t.now()
	age := now.Sub(m.At)
	isRecent := age >= 0 && age < t.session.warehouse.CostPolicy.ReuseFor
	if t.Full || !isRecent {
		return []*checks.Probe{probe}
	}

	statement, row, holds := probe.ReuseMeasurement(m)
	if !holds {
		return []*checks.Probe{probe}
	}

	results, again := statement.Judge(row, now)
	for _, result := range results {
		result.Reused = true
		result.MeasuredAt = m.At
		result.Message += "; reused, as nothing has changed"
		t.results[result.ID] = result
		t.outcome.Add(checks.Usage{Reused: 1, Saved: m.Cost})
	}
	return again
}
