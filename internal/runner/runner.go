// Package runner carries out one run: describe, plan, execute, judge.
package runner

import (
	"context"
	"slices"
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
	// Insist picks the enforced checks that are tested all the same. Nil picks none.
	Insist func(suite *checks.Suite, checkID string) bool
	// Finished is called, from any goroutine, as each suite ends.
	Finished func(outcome checks.Outcome)
}

// Run returns one outcome for each suite, in order. Whatever goes wrong is in the results.
func (r *Runner) Run(ctx context.Context, suites []*checks.Suite, options Options) []checks.Outcome {
	outcomes := make([]checks.Outcome, len(suites))
	places := map[*checks.Suite]int{}
	for i, suite := range suites {
		places[suite] = i
	}
	var wg sync.WaitGroup
	for name, group := range ByWarehouse(suites) {
		wg.Go(func() {
			r.runOn(ctx, r.Warehouses[name], group, options, func(outcome checks.Outcome) {
				outcomes[places[outcome.Suite]] = outcome
				if options.Finished != nil {
					options.Finished(outcome)
				}
			})
		})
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

func (r *Runner) runOn(ctx context.Context, w *Warehouse, suites []*checks.Suite, options Options, finish func(checks.Outcome)) {
	session, catalog, err := w.Connect(ctx, warehouse.Purpose{RunID: options.RunID}, suites)
	if err != nil {
		for _, suite := range suites {
			finish(unreachable(suite, err))
		}
		return
	}
	defer session.Close()

	// As many tables at once as statements, so that each one finishes soon after it starts.
	queue := make(chan *checks.Suite)
	var wg sync.WaitGroup
	for range w.limits.Concurrency {
		wg.Go(func() {
			for suite := range queue {
				t := &tableRun{session: session, now: r.Now, results: map[string]checks.Result{}}
				finish(t.run(ctx, suite, catalog, options))
			}
		})
	}
	for _, suite := range suites {
		queue <- suite
	}
	close(queue)
	wg.Wait()
}

func unreachable(suite *checks.Suite, err error) checks.Outcome {
	outcome := checks.Outcome{Suite: suite, Unreachable: err.Error()}
	catalog := checks.Catalog{suite.Contract.Table: {Err: err}}
	for _, planned := range checks.Plan(suite, catalog) {
		result, _ := planned.Settle(false)
		outcome.Results = append(outcome.Results, result)
	}
	return outcome
}

// tableRun is the testing of one suite.
type tableRun struct {
	session *Session
	now     func() time.Time
	wg      sync.WaitGroup

	mu          sync.Mutex
	results     map[string]checks.Result
	unreachable string
}

func (t *tableRun) run(ctx context.Context, suite *checks.Suite, catalog checks.Catalog, options Options) checks.Outcome {
	plan := checks.Plan(suite, catalog)
	var probes []*checks.Probe
	for _, planned := range plan {
		result, probe := planned.Settle(options.Insist != nil && options.Insist(suite, planned.ID))
		if probe != nil {
			probes = append(probes, probe)
		} else {
			t.record(result)
		}
	}
	t.start(ctx, checks.Compile(probes))
	t.wg.Wait()

	outcome := checks.Outcome{Suite: suite, Unreachable: t.unreachable, Results: slices.Grow([]checks.Result(nil), len(plan))}
	for _, planned := range plan {
		result := t.results[planned.ID]
		if sql, columns := planned.SampleQuery(result); sql != "" {
			if answer, err := t.session.Query(ctx, sql); err != nil {
				result.Message += "; no sample could be taken: " + err.Error()
			} else {
				result.Sample = checks.NewSample(columns, answer.Rows)
			}
		}
		outcome.Results = append(outcome.Results, result)
	}
	return outcome
}

func (t *tableRun) start(ctx context.Context, statements []checks.Statement) {
	for _, statement := range statements {
		t.wg.Go(func() { t.execute(ctx, statement) })
	}
}

func (t *tableRun) execute(ctx context.Context, statement checks.Statement) {
	row, err := t.session.Query(ctx, statement.SQL)
	if err == nil {
		results, again := statement.Judge(row, t.now())
		t.record(results...)
		t.start(ctx, checks.Compile(again))
		return
	}
	cause := warehouse.CauseOf(err)
	if (cause == warehouse.Rejected || cause == warehouse.Denied) && len(statement.Probes) > 1 {
		t.start(ctx, statement.Split())
		return
	}
	for _, probe := range statement.Probes {
		result := probe.Errored(err.Error())
		result.QueryID = row.ID
		t.record(result)
	}
	if cause == warehouse.Unreachable {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unreachable = "warehouse " + t.session.warehouse.Name + ": " + err.Error()
	}
}

func (t *tableRun) record(results ...checks.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, result := range results {
		t.results[result.ID] = result
	}
}
