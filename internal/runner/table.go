package runner

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// tableRun is the testing of one suite.
type tableRun struct {
	Options
	suite   *checks.Suite
	session *Session
	now     func() time.Time
	// running counts the statements that have yet to end.
	running sync.WaitGroup

	// mu guards the fields below while statements are running.
	mu      sync.Mutex
	outcome checks.Outcome
	// results are by check id.
	results map[string]checks.Result
	memory  checks.Memory
}

func newTableRun(suite *checks.Suite, session *Session, options Options, now func() time.Time) *tableRun {
	return &tableRun{
		Options: options,
		suite:   suite,
		session: session,
		now:     now,
		outcome: checks.Outcome{Suite: suite},
		results: map[string]checks.Result{},
		memory:  copyMemory(options.Memories[suite.Key], suite),
	}
}

func (t *tableRun) run(ctx context.Context, catalog checks.Catalog) checks.Outcome {
	started := t.now()
	steps := checks.Prepare(t.suite, catalog, t.prepareOptions(started))

	var probes []*checks.Probe
	for _, step := range steps {
		probes = append(probes, t.probesFor(step)...)
	}
	t.start(ctx, checks.Compile(probes))
	t.running.Wait()

	t.outcome.Results = make([]checks.Result, len(steps))
	for i, step := range steps {
		t.outcome.Results[i] = t.withSample(ctx, step.Planned, t.results[step.ID])
	}
	t.updateMemory(started)
	return t.outcome
}

func (t *tableRun) prepareOptions(now time.Time) checks.PrepareOptions {
	options := checks.PrepareOptions{Now: now, Full: t.Full, Memory: t.memory}
	if t.ForceTest != nil {
		options.ForceTest = func(checkID string) bool { return t.ForceTest(t.suite, checkID) }
	}
	if t.FailedOn != nil {
		options.FailedOn = func(checkID string) (*checks.Window, bool) { return t.FailedOn(t.suite, checkID) }
	}
	return options
}

// probesFor records a check's result if no statement is needed for it, and otherwise returns the probes to send.
func (t *tableRun) probesFor(step checks.Step) []*checks.Probe {
	switch {
	case step.Probe == nil:
		t.results[step.ID] = step.Result
	case step.WindowErr != nil:
		t.results[step.ID] = step.Errored(step.WindowErr.Error())
	default:
		return t.reuse(step.Probe)
	}
	return nil
}

// withSample adds some of the bad rows to a result, if the contract allows that.
func (t *tableRun) withSample(ctx context.Context, planned *checks.Planned, result checks.Result) checks.Result {
	sql, columns := planned.SampleQuery(result)
	if sql == "" {
		return result
	}

	hash := checks.Digest(sql)
	m, measured := t.memory.Measurements[result.ID]
	if result.Reused && m.SampleHash == hash {
		result.Sample = m.Sample
		return result
	}

	answer, _, err := t.query(ctx, sql)
	if err != nil {
		result.Message += "; no sample could be taken: " + err.Error()
		return result
	}

	result.Sample = checks.NewSample(columns, answer.Rows)
	if measured {
		m.Sample = result.Sample
		m.SampleHash = hash
		t.memory.Measurements[result.ID] = m
	}
	return result
}

// query sends a statement, and adds it to the outcome's usage unless the budget refused it.
func (t *tableRun) query(ctx context.Context, sql string) (warehouse.Answer, checks.Cost, error) {
	answer, cost, err := t.session.QueryWithinBudget(ctx, sql, t.Ledger, t.now())
	if !errors.Is(err, errOverBudget) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.outcome.Add(checks.Usage{Statements: 1, Cost: cost})
	}
	return answer, cost, err
}

func (t *tableRun) start(ctx context.Context, statements []checks.Statement) {
	for _, statement := range statements {
		t.running.Go(func() { t.execute(ctx, statement) })
	}
}

// execute runs one statement, and starts any that its answer or its error calls for.
func (t *tableRun) execute(ctx context.Context, statement checks.Statement) {
	sentAt := t.now()
	row, cost, err := t.query(ctx, statement.SQL)
	switch {
	case err == nil:
		results, again := statement.Judge(row, t.now())
		t.recordResults(results, statement.Measurements(row, cost, sentAt))
		t.start(ctx, checks.Compile(again))
	case mayAffectOnlySomeProbes(err) && len(statement.Probes) > 1:
		t.retryInParts(ctx, statement)
	default:
		t.recordError(statement, row.ID, err)
	}
}

// mayAffectOnlySomeProbes reports whether some of a failed statement's probes might work without the others.
func mayAffectOnlySomeProbes(err error) bool {
	if err == nil {
		return false
	}
	cause := warehouse.CauseOf(err)
	return cause == warehouse.Rejected || cause == warehouse.Denied
}

// retryInParts isolates the probes that made a statement fail. Where each statement has a minimum bill,
// free dry runs find those probes and the rest stay together. Otherwise the statement is halved.
func (t *tableRun) retryInParts(ctx context.Context, statement checks.Statement) {
	accepted := t.filterByDryRun(ctx, statement)
	if len(accepted) < len(statement.Probes) {
		t.start(ctx, checks.Compile(accepted))
		return
	}
	t.start(ctx, statement.Split())
}

// filterByDryRun returns the probes that a dry run has nothing against, and records the others' errors.
func (t *tableRun) filterByDryRun(ctx context.Context, statement checks.Statement) []*checks.Probe {
	_, err := t.session.dryRun(ctx, statement.SQL)
	if !mayAffectOnlySomeProbes(err) {
		return statement.Probes
	}
	if len(statement.Probes) == 1 {
		t.recordError(statement, "", err)
		return nil
	}

	var accepted []*checks.Probe
	for _, half := range statement.Split() {
		accepted = append(accepted, t.filterByDryRun(ctx, half)...)
	}
	return accepted
}

func (t *tableRun) recordError(statement checks.Statement, queryID string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	for _, probe := range statement.Probes {
		result := probe.Errored(err.Error())
		result.QueryID = queryID
		result.OverBudget = errors.Is(err, errOverBudget)
		t.results[result.ID] = result
	}
	if warehouse.CauseOf(err) == warehouse.Unreachable {
		t.outcome.Unreachable = "warehouse " + t.session.warehouse.Name + ": " + err.Error()
	}
}

func (t *tableRun) recordResults(results []checks.Result, measurements map[string]checks.Measurement) {
	t.mu.Lock()
	defer t.mu.Unlock()

	for _, result := range results {
		t.results[result.ID] = result
	}
	maps.Copy(t.memory.Measurements, measurements)
}
