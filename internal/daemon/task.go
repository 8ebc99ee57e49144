package daemon

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// task is a run that is due or was asked for.
type task struct {
	project *project.Project
	job     service.Job
	// burst is set if it came from the board, and requested if from the queue.
	burst     *scheduler.Burst
	audit     *config.Audit
	requested bool

	// next is when its burst is due again.
	next time.Time
}

// execute runs a task and records it. It waits out a store that is down, so no finding is dropped.
func (l *leadership) execute(ctx context.Context, task *task) bool {
	var report *service.Report
	// The warehouse has its own time limits, so the run isn't held to the store's.
	if !l.retry(ctx, "start a run", func(context.Context) (err error) {
		report, err = task.job.Do(ctx, task.project.Runner, l.store)
		return err
	}) {
		return false
	}
	run := report.Run
	if task.burst != nil {
		// Slots that passed during the run are skipped, not queued.
		task.next = task.burst.Schedule.Next(time.Now())
	}
	recorded := l.write(ctx, "record a run", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
		return task.record(ctx, tx, report)
	})
	if !recorded {
		return false
	}
	l.metrics.Ran(run, report.Outcomes)
	log := l.Log.With(zap.String("run", run.ID), zap.String("trigger", run.Trigger))
	if run.Missed > 0 {
		log.Warn("caught up after a gap", zap.Time("due_at", run.DueAt), zap.Int("missed", run.Missed))
	}
	if i := slices.IndexFunc(report.Outcomes, func(o checks.Outcome) bool { return o.Unreachable != "" }); i >= 0 {
		log.Warn("a warehouse is unreachable", zap.String("error", report.Outcomes[i].Unreachable))
	}
	log.Info("run finished",
		zap.Int("contracts", run.Contracts),
		zap.Stringer("results", run.Counts),
		zap.Duration("took", run.FinishedAt.Sub(run.StartedAt)))
	return true
}

// record stores the run and uses up its slot or request together, so that a crash leaves both or neither.
func (t *task) record(ctx context.Context, tx *store.Tx, report *service.Report) ([]service.Change, error) {
	// An earlier commit may have got through without our hearing of it.
	if done, err := tx.HasRun(ctx, report.Run.ID); done || err != nil {
		return nil, err
	}
	changes, err := report.Record(ctx, tx)
	if err == nil && t.audit != nil {
		err = report.Summarize(ctx, tx, t.audit.Name, t.audit.To)
	}
	if err != nil {
		return nil, err
	}
	if t.requested {
		return changes, tx.Dequeue(ctx, report.Run.ID)
	}
	slots := map[string]scheduler.Slot{}
	for _, key := range t.burst.Keys {
		slots[key] = scheduler.Slot{Schedule: t.burst.Schedule.String(), Due: t.next}
	}
	tx.SaveSlots(slots)
	return changes, nil
}
