package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/store"
)

// Job is a run to make and record, whoever asked for it.
type Job struct {
	// Run has the id, the trigger and any slot. Do fills in the rest.
	Run    store.Run
	Suites []*checks.Suite
	// All tests enforced checks too.
	All bool
	// Full reuses nothing, and ignores windows.
	Full bool
	// Recorder is nil for a run that leaves incidents alone.
	Recorder *Recorder
	// Finished, if set, is called from any goroutine as each suite ends.
	Finished func(outcome checks.Outcome)
}

// Report is a finished job.
type Report struct {
	Run      store.Run
	Outcomes []checks.Outcome
	// Changes are what the run did to incidents. Only Service.Run sets them.
	Changes  []Change
	recorder *Recorder
}

// Run makes a run and records it. If only the recording fails, it returns both the report and the error.
func (s *Service) Run(ctx context.Context, job Job) (*Report, error) {
	report, err := job.Do(ctx, s.project().Runner, s.store)
	if err != nil {
		return nil, err
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		report.Changes, err = report.Record(ctx, tx)
		return err
	})
	if err != nil {
		return report, fmt.Errorf("the run was not recorded: %w", err)
	}
	return report, nil
}

// Do runs the checks. It fails only if the store cannot be read or ctx ends; any other trouble is in the results.
func (j Job) Do(ctx context.Context, r *runner.Runner, st *store.Store) (*Report, error) {
	states, err := st.IncidentStates(ctx)
	if err != nil {
		return nil, err
	}
	var withMemory []string
	for _, suite := range j.Suites {
		if suite.Contract.Window != nil || r.Warehouses[suite.Warehouse].CostPolicy.ReuseFor > 0 {
			withMemory = append(withMemory, suite.Key)
		}
	}
	memories, err := st.Memories(ctx, withMemory)
	if err != nil {
		return nil, err
	}

	run := j.Run
	run.ID = cmp.Or(run.ID, store.NewID())
	run.StartedAt = r.Now().UTC().Truncate(time.Millisecond)
	run.Contracts = len(j.Suites)
	outcomes := r.Run(ctx, j.Suites, runner.Options{
		RunID:    run.ID,
		Finished: j.Finished,
		Full:     j.Full,
		Memories: memories,
		Ledger:   st,
		FailedOn: func(suite *checks.Suite, checkID string) (*checks.Window, bool) {
			finding := states[suite.Key].Incident.Find(checkID)
			return finding.Window, finding.Status.Broken()
		},
		// Only a real pass resolves a check, so one in an open incident is tested whatever the catalog says.
		ForceTest: func(suite *checks.Suite, checkID string) bool {
			return j.All || states[suite.Key].Incident.Find(checkID).ID != ""
		},
	})
	run.FinishedAt = r.Now().UTC().Truncate(time.Millisecond)
	run.Counts = checks.Count(outcomes)
	run.Verdict = run.Counts.Verdict()
	for _, outcome := range outcomes {
		run.Add(outcome.Usage)
	}
	return &Report{Run: run, Outcomes: outcomes, recorder: j.Recorder}, ctx.Err()
}

// Detail lists the results of all the outcomes.
func (r *Report) Detail() RunDetail {
	detail := RunDetail{Run: r.Run, Results: make([]checks.Result, 0, r.Run.Counts.Total())}
	for _, outcome := range r.Outcomes {
		detail.Results = append(detail.Results, outcome.Results...)
	}
	return detail
}

// Record stores the results, the incidents that they change, and the messages about those.
func (r *Report) Record(ctx context.Context, tx *store.Tx) ([]Change, error) {
	if err := tx.SaveRun(ctx, r.Run, r.Outcomes); err != nil || r.recorder == nil {
		return nil, err
	}
	return r.recorder.Observe(ctx, tx, r.Outcomes, r.Run.FinishedAt)
}

// Summarize queues an audit's one message for each of its channels. No silence holds it back.
func (r *Report) Summarize(ctx context.Context, tx *store.Tx, name string, channels []string) error {
	audit := &alert.Audit{
		Name:      name,
		RunID:     r.Run.ID,
		Contracts: r.Run.Contracts,
		Counts:    r.Run.Counts,
		Checks:    []incident.Finding{},
	}
	for _, result := range r.Detail().Results {
		if result.Status.NeedsAttention() {
			audit.Checks = append(audit.Checks, incident.Finding{Result: result})
		}
	}
	for _, name := range channels {
		message := alert.Message{Event: alert.Audited, At: r.Run.FinishedAt, Audit: audit}
		tx.Enqueue(name, message)
	}
	return nil
}
