package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// tableRun is the testing of one suite.
type tableRun struct {
	Options
	session *Session
	now     func() time.Time
	wg      sync.WaitGroup

	mu      sync.Mutex
	outcome checks.Outcome
	results map[string]checks.Result
	memory  checks.Memory
}

func (t *tableRun) run(ctx context.Context, suite *checks.Suite, catalog checks.Catalog) checks.Outcome {
	t.outcome, t.results = checks.Outcome{Suite: suite}, map[string]checks.Result{}
	t.remember(suite)
	started := t.now()
	plan := checks.Plan(suite, catalog)
	var probes []*checks.Probe
	for _, planned := range plan {
		result, probe := planned.ResultOrProbe(t.ForceTest != nil && t.ForceTest(suite, planned.ID))
		if probe == nil {
			t.results[result.ID] = result
		} else if probe, err := t.narrow(probe); err != nil {
			t.results[planned.ID] = planned.Errored(err.Error())
		} else {
			probes = append(probes, t.reuse(probe)...)
		}
	}
	t.start(ctx, checks.Compile(probes))
	t.wg.Wait()
	t.outcome.Results = make([]checks.Result, len(plan))
	for i, planned := range plan {
		t.outcome.Results[i] = t.withSample(ctx, planned, t.results[planned.ID])
	}
	t.leaveMemory(started)
	return t.outcome
}

// remember takes a copy of what earlier runs left about the checks that the contract still has.
func (t *tableRun) remember(suite *checks.Suite) {
	t.memory = checks.Memory{Measurements: map[string]checks.Measurement{}, FailedOn: map[string]*checks.Window{}, SeenUntil: map[string]time.Time{}}
	stored := t.Memories[suite.Key]
	for _, check := range suite.All() {
		if m, kept := stored.Measurements[check.ID]; kept {
			t.memory.Measurements[check.ID] = m
		}
		if window, failed := stored.FailedOn[check.ID]; failed {
			t.memory.FailedOn[check.ID] = window
		}
		if at, seen := stored.SeenUntil[check.ID]; seen && suite.Contract.Window != nil {
			t.memory.SeenUntil[check.ID] = at
		}
	}
}

// leaveMemory notes how far the results saw and what they failed on, and hands on the memory if it has changed.
func (t *tableRun) leaveMemory(started time.Time) {
	suite := t.outcome.Suite
	for _, r := range t.outcome.Results {
		if _, seen := t.memory.SeenUntil[r.ID]; suite.Contract.Window != nil && (!seen || r.Status != checks.StatusError) {
			t.memory.SeenUntil[r.ID] = started
		}
		if r.Status.Broken() && suite.Contract.Window != nil && r.Kind != contract.Fresh {
			t.memory.FailedOn[r.ID] = r.Window
		} else if r.Status != checks.StatusError {
			delete(t.memory.FailedOn, r.ID)
		}
	}
	stored := t.Memories[suite.Key]
	if len(stored.SeenUntil)+len(t.memory.SeenUntil) > 0 || t.outcome.Statements > 0 && len(stored.Measurements)+len(t.memory.Measurements) > 0 {
		t.outcome.Memory = &t.memory
	}
}

// narrow applies the contract's window. A check that is failing keeps all that it failed on, so bad rows can't age out of sight.
func (t *tableRun) narrow(probe *checks.Probe) (*checks.Probe, error) {
	if t.Full {
		return probe, nil
	}
	window, err := probe.Window(t.now())
	if at, seen := t.memory.SeenUntil[probe.ID]; seen && window != nil && at.Before(window.From) {
		// No run has looked at the rows in between, as after an outage or a spent budget.
		window, err = probe.Window(at)
	}
	if failedOn, failing := t.memory.FailedOn[probe.ID]; failing {
		window = checks.Widest(window, failedOn)
	}
	if t.FailedOn != nil && probe.Kind != contract.Fresh {
		if failedOn, failing := t.FailedOn(t.outcome.Suite, probe.ID); failing {
			window = checks.Widest(window, failedOn)
		}
	}
	return probe.Within(window), err
}

// reuse judges a probe by its last measurement if that still holds. It returns what is left to ask.
func (t *tableRun) reuse(probe *checks.Probe) []*checks.Probe {
	m, now := t.memory.Measurements[probe.ID], t.now()
	if age := now.Sub(m.At); t.Full || age < 0 || age >= t.session.warehouse.CostPolicy.ReuseFor {
		return []*checks.Probe{probe}
	}
	statement, row, holds := probe.ReuseMeasurement(m)
	if !holds {
		return []*checks.Probe{probe}
	}
	results, again := statement.Judge(row, now)
	for _, result := range results {
		result.Reused, result.MeasuredAt = true, m.At
		result.Message += "; reused, as nothing has changed"
		t.results[result.ID] = result
		t.outcome.Add(checks.Usage{Reused: 1, Saved: m.Cost})
	}
	return again
}

func (t *tableRun) withSample(ctx context.Context, planned *checks.Planned, result checks.Result) checks.Result {
	sql, columns := planned.SampleQuery(result)
	if sql == "" {
		return result
	}
	m, measured := t.memory.Measurements[result.ID]
	if result.Reused && m.SampleHash == checks.Digest(sql) {
		result.Sample = m.Sample
		return result
	}
	answer, _, err := t.ask(ctx, sql)
	if err != nil {
		result.Message += "; no sample could be taken: " + err.Error()
		return result
	}
	if result.Sample = checks.NewSample(columns, answer.Rows); measured {
		m.Sample, m.SampleHash = result.Sample, checks.Digest(sql)
		t.memory.Measurements[result.ID] = m
	}
	return result
}

func (t *tableRun) ask(ctx context.Context, sql string) (warehouse.Answer, checks.Cost, error) {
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
		t.wg.Go(func() { t.execute(ctx, statement) })
	}
}

func (t *tableRun) execute(ctx context.Context, statement checks.Statement) {
	askedAt := t.now()
	row, cost, err := t.ask(ctx, statement.SQL)
	switch {
	case err == nil:
		results, again := statement.Judge(row, t.now())
		t.record(results, statement.Measurements(row, cost, askedAt))
		t.start(ctx, checks.Compile(again))
	case isPartial(err) && len(statement.Probes) > 1:
		// Where each statement has a minimum bill, free dry runs find the culprits, and the rest stay together.
		if sound := t.sift(ctx, statement); len(sound) < len(statement.Probes) {
			t.start(ctx, checks.Compile(sound))
		} else {
			t.start(ctx, statement.Split())
		}
	default:
		t.fail(statement, row.ID, err)
	}
}

// isPartial reports whether some of a statement's probes might work without the others.
func isPartial(err error) bool {
	return err != nil && slices.Contains([]warehouse.Cause{warehouse.Rejected, warehouse.Denied}, warehouse.CauseOf(err))
}

// sift returns the probes that a dry run has nothing against, and records the others' errors.
func (t *tableRun) sift(ctx context.Context, statement checks.Statement) (sound []*checks.Probe) {
	_, err := t.session.dryRun(ctx, statement.SQL)
	switch {
	case !isPartial(err):
		return statement.Probes
	case len(statement.Probes) == 1:
		t.fail(statement, "", err)
	}
	for _, half := range statement.Split() {
		sound = append(sound, t.sift(ctx, half)...)
	}
	return sound
}

func (t *tableRun) fail(statement checks.Statement, queryID string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, probe := range statement.Probes {
		result := probe.Errored(err.Error())
		result.QueryID, result.OverBudget = queryID, errors.Is(err, errOverBudget)
		t.results[result.ID] = result
	}
	if warehouse.CauseOf(err) == warehouse.Unreachable {
		t.outcome.Unreachable = "warehouse " + t.session.warehouse.Name + ": " + err.Error()
	}
}

func (t *tableRun) record(results []checks.Result, measurements map[string]checks.Measurement) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, result := range results {
		t.results[result.ID] = result
	}
	maps.Copy(t.memory.Measurements, measurements)
}
