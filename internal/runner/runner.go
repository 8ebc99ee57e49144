// Package runner tests tables: describe, plan, execute, judge.
package runner

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/contractd/contractd/internal/checks"
)

// Runner runs suites on the warehouses that they name.
type Runner struct {
	Warehouses map[string]*Warehouse
	Now        func() time.Time
}

// Options adjust one run.
type Options struct {
	RunID string
	// All tests enforced checks too.
	All bool
	// Full reads every row afresh: nothing is reused, and no window applies.
	Full bool
	// History, if set, returns what earlier runs say about some suites, by key.
	History func(ctx context.Context, suites []*checks.Suite) (map[string]checks.History, error)
	// Ledger is nil to ignore budgets.
	Ledger Ledger
	// Turns is nil for a run that has its warehouses to itself.
	Turns Turns
}

// Turns keeps two runs off one table. The run's owner ends a turn, once it has stored the outcome.
type Turns interface {
	// Ask returns a channel that is closed when the run's turn at a suite's table begins.
	Ask(suite *checks.Suite) <-chan struct{}
	// EndedSince reports whether another run's turn at the table has ended since a time.
	EndedSince(suite *checks.Suite, since time.Time) bool
}

// Stream calls finished, from any goroutine, with each suite's outcome as soon as it is known.
// It fails only if ctx ends or History fails. Any other trouble is in the results.
func (r *Runner) Stream(
	ctx context.Context, suites []*checks.Suite, options Options, finished func(checks.Outcome),
) error {
	group, ctx := errgroup.WithContext(ctx)
	for name, share := range ByWarehouse(suites) {
		run := &warehouseRun{Options: options, warehouse: r.Warehouses[name], now: r.Now, finished: finished}
		group.Go(func() error { return run.run(ctx, share) })
	}
	return group.Wait()
}

// Run is Stream that returns one outcome for each suite, in order. If Stream fails, some are errors that say so.
func (r *Runner) Run(ctx context.Context, suites []*checks.Suite, options Options) []checks.Outcome {
	outcomes := make([]checks.Outcome, len(suites))
	indexOf := map[*checks.Suite]int{}
	for i, suite := range suites {
		indexOf[suite] = i
	}

	err := r.Stream(ctx, suites, options, func(outcome checks.Outcome) { outcomes[indexOf[outcome.Suite]] = outcome })
	for i, suite := range suites {
		if outcomes[i].Suite == nil {
			outcomes[i] = erroredOutcome(suite, err, checks.Period{})
		}
	}
	return outcomes
}

// ByWarehouse groups suites, keeping their order.
func ByWarehouse(suites []*checks.Suite) map[string][]*checks.Suite {
	groups := map[string][]*checks.Suite{}
	for _, suite := range suites {
		groups[suite.Warehouse] = append(groups[suite.Warehouse], suite)
	}
	return groups
}

// erroredOutcome gives one error to every check of a suite that could be tested.
func erroredOutcome(suite *checks.Suite, err error, period checks.Period) checks.Outcome {
	outcome := checks.Outcome{Suite: suite, Period: period}
	catalog := checks.Catalog{suite.Contract.Table: {Err: err}}
	for _, planned := range checks.Plan(suite, catalog) {
		result, _ := planned.ResultOrProbe(false)
		result.Period = period
		outcome.Results = append(outcome.Results, result)
	}
	return outcome
}
