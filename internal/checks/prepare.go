package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// Step is what a run does about one check: it takes Result as it is, or else sends Probe.
type Step struct {
	*Planned
	Result Result
	// Probe is nil if the check needs no SQL.
	Probe *Probe
	// WindowErr says why the contract's window can't be applied. Probe then covers every row.
	WindowErr error
}

// PrepareOptions say which run is being prepared.
type PrepareOptions struct {
	Now time.Time
	// Full ignores the contract's window.
	Full bool
	// ForceTest picks the enforced checks that are tested all the same. Nil picks none.
	ForceTest func(checkID string) bool
	// Memory is what earlier runs left about the suite.
	Memory Memory
	// FailedOn, if set, returns the rows on which a check in an open incident failed.
	FailedOn func(checkID string) (window *Window, failing bool)
}

// Prepare decides what a run does about each of a suite's checks. Runs, plans and pages all start from it.
func Prepare(suite *Suite, catalog Catalog, options PrepareOptions) []Step {
	steps := make([]Step, len(suite.Checks))
	for i, planned := range Plan(suite, catalog) {
		step := Step{Planned: planned}
		step.Result, step.Probe = planned.ResultOrProbe(options.ForceTest != nil && options.ForceTest(planned.ID))
		if step.Probe != nil && !options.Full {
			var window *Window
			window, step.WindowErr = options.windowOf(step.Probe)
			step.Probe = step.Probe.Within(window)
		}
		steps[i] = step
	}
	return steps
}

// windowOf returns the rows that a probe must cover. A failing check keeps all the rows that it failed on,
// so that bad rows can't age out of sight.
func (o PrepareOptions) windowOf(probe *Probe) (*Window, error) {
	window, err := probe.Window(o.Now)
	if window == nil {
		return nil, err
	}
	if seenUntil, seen := o.Memory.SeenUntil[probe.ID]; seen && seenUntil.Before(window.From) {
		// No run has looked at the rows in between, as after an outage or a spent budget.
		window, err = probe.Window(seenUntil)
	}
	if failedOn, failing := o.Memory.FailedOn[probe.ID]; failing {
		window = Widest(window, failedOn)
	}
	if o.FailedOn != nil && probe.Kind != contract.Fresh {
		if failedOn, failing := o.FailedOn(probe.ID); failing {
			window = Widest(window, failedOn)
		}
	}
	return window, err
}
