// Package runner carries out one run: describe, plan, execute, judge.
package runner

import (
	"context"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// Runner runs suites on the warehouses that they name.
type Runner struct {
	Warehouses map[string]*Warehouse
	Now        func() time.Time
}

// Options adjust one run.
type Options struct {
	RunID string
	// ForceTest picks the enforced checks that are tested all the same. Nil picks none.
	ForceTest func(suite *checks.Suite, checkID string) bool
	// Full reads every row afresh: nothing is reused, and no window applies.
	Full bool
	// Memories are what earlier runs left, by suite key.
	Memories map[string]checks.Memory
	// FailedOn, if set, returns the rows on which a check in an open incident failed.
	FailedOn func(suite *checks.Suite, checkID string) (window *checks.Window, failing bool)
	// Ledger is nil to ignore budgets.
	Ledger Ledger
	// Finished is called, from any goroutine, as each suite ends.
	Finished func(outcome checks.Outcome)
}

// Run returns one outcome for each suite, in order. Whatever goes wrong is in the results.
func (r *Runner) Run(ctx context.Context, suites []*checks.Suite, options Options) []checks.Outcome {
	outcomes := make([]checks.Outcome, len(suites))
	indexOf := map[*checks.Suite]int{}
	for i, suite := range suites {
		indexOf[suite] = i
	}
	finish := func(outcome checks.Outcome) {
		outcomes[indexOf[outcome.Suite]] = outcome
		if options.Finished != nil {
			options.Finished(outcome)
		}
	}

	var wg sync.WaitGroup
	for name, group := range ByWarehouse(suites) {
		wg.Go(func() { r.runOn(ctx, r.Warehouses[name], group, options, finish) })
	}
	wg.Wait()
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

// runOn runs the suites of one warehouse over one session, and calls finish with each outcome.
func (r *Runner) runOn(
	ctx context.Context, w *Warehouse, suites []*checks.Suite, options Options, finish func(checks.Outcome),
) {
	purpose := warehouse.Purpose{RunID: options.RunID, Versions: w.CostPolicy.ReuseFor > 0}
	session, catalog, err := w.Connect(ctx, purpose, suites)
	if err != nil {
		for _, suite := range suites {
			finish(unreachableOutcome(suite, err))
		}
		return
	}
	defer session.Close()

	// Only as many tables run at once as statements may, so that each table finishes soon after it starts.
	queue := make(chan *checks.Suite)
	var wg sync.WaitGroup
	for range w.limits.Concurrency {
		wg.Go(func() {
			for suite := range queue {
				outcome := newTableRun(suite, session, options, r.Now).run(ctx, catalog)
				if w.CostPolicy.hasBudget() {
					outcome.BudgetPeriod = w.CostPolicy.Day(r.Now()) + " " + w.CostPolicy.Budget.String()
				}
				finish(outcome)
			}
		})
	}

	for _, suite := range suites {
		queue <- suite
	}
	close(queue)
	wg.Wait()
}

// unreachableOutcome gives the connection's error to every check of a suite that could be tested.
func unreachableOutcome(suite *checks.Suite, err error) checks.Outcome {
	outcome := checks.Outcome{Suite: suite, Unreachable: err.Error()}
	catalog := checks.Catalog{suite.Contract.Table: {Err: err}}
	for _, planned := range checks.Plan(suite, catalog) {
		result, _ := planned.ResultOrProbe(false)
		outcome.Results = append(outcome.Results, result)
	}
	return outcome
}
