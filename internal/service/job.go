package service

import (
	"cmp"
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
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
	// Desk is nil for a run that leaves incidents alone.
	Desk     *Recorder
	Finished func(outcome checks.Outcome)
}

// Report is a finished job.
type Report struct {
	Run      store.Run
	Outcomes []checks.Outcome
	desk     *Recorder
}

// Do runs the checks. It fails only if the store cannot be read or ctx ends; any other trouble is in the results.
func (j Job) Do(ctx context.Context, r *runner.Runner, s *store.Store) (*Report, error) {
	watches, err := s.IncidentStates(ctx)
	if err != nil {
		return nil, err
	}
	var remembering []string
	for _, suite := range j.Suites {
		if suite.Contract.Window != nil || r.Warehouses[suite.Warehouse].CostPolicy.ReuseFor > 0 {
			remembering = append(remembering, suite.Key)
		}
	}
	memories, err := s.Memories(ctx, remembering)
	if err != nil {
		return nil, err
	}
	run := j.Run
	run.ID, run.StartedAt, run.Contracts = cmp.Or(run.ID, store.NewID()), r.Now().UTC().Truncate(time.Millisecond), len(j.Suites)
	outcomes := r.Run(ctx, j.Suites, runner.Options{
		RunID:    run.ID,
		Finished: j.Finished,
		Full:     j.Full,
		Memories: memories,
		Ledger:   s,
		FailedOn: func(suite *checks.Suite, checkID string) (*checks.Window, bool) {
			finding := watches[suite.Key].Incident.Find(checkID)
			return finding.Window, finding.Status.Broken()
		},
		// Only a real pass resolves a check, so one in an open incident is tested whatever the catalog says.
		ForceTest: func(suite *checks.Suite, checkID string) bool {
			return j.All || watches[suite.Key].Incident.Find(checkID).ID != ""
		},
	})
	run.FinishedAt, run.Counts = r.Now().UTC().Truncate(time.Millisecond), checks.Count(outcomes)
	run.Verdict = run.Counts.Verdict()
	for _, outcome := range outcomes {
		run.Add(outcome.Usage)
	}
	return &Report{Run: run, Outcomes: outcomes, desk: j.Desk}, ctx.Err()
}

// Record stores the results, the incidents that they change, and the messages about those.
func (r *Report) Record(ctx context.Context, tx *store.Tx) ([]Change, error) {
	if err := tx.SaveRun(ctx, r.Run, r.Outcomes); err != nil || r.desk == nil {
		return nil, err
	}
	return r.desk.Observe(ctx, tx, r.Outcomes, r.Run.FinishedAt)
}

// Summarize queues an audit's one message for each of its channels. No silence holds it back.
func (r *Report) Summarize(ctx context.Context, tx *store.Tx, name string, channels []string) error {
	audit := &alert.Audit{Name: name, RunID: r.Run.ID, Contracts: r.Run.Contracts, Counts: r.Run.Counts, Checks: []incident.Finding{}}
	for _, outcome := range r.Outcomes {
		for _, result := range outcome.Results {
			if result.Status.NeedsAttention() {
				audit.Checks = append(audit.Checks, incident.Finding{Result: result})
			}
		}
	}
	for _, channel := range channels {
		if err := tx.Enqueue(ctx, channel, alert.Message{Event: alert.Audited, At: r.Run.FinishedAt, Audit: audit}); err != nil {
			return err
		}
	}
	return nil
}
