package daemon

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// sweepEvery is how often the leader looks for incidents to open or resolve that no reading would.
const sweepEvery = 5 * time.Second

func (d *scheduleLoop) sweep(ctx context.Context) {
	d.reportStale(ctx)
	if d.awaitsRemovals {
		d.resolveRemoved(ctx)
	}
	d.sweptAt = time.Now()
}

func (d *scheduleLoop) reportStale(ctx context.Context) {
	now := time.Now()
	// The time before this leader began, or for which the store was down, is no fault of any table's.
	workingSince := d.health.workingSince()
	lateness := func(c *service.Contract) (isLate, isLateUnderThisLeader bool) {
		for _, part := range c.Parts {
			isLate = isLate || d.board.IsOverdue(part.Key, time.Time{}, now)
			isLateUnderThisLeader = isLateUnderThisLeader || d.board.IsOverdue(part.Key, workingSince, now)
		}
		return isLate, isLateUnderThisLeader
	}

	var report service.StaleReport
	isRead := d.retry(ctx, "look for stale contracts", func(ctx context.Context) (err error) {
		report, err = d.service.StaleChanges(ctx, now, lateness)
		return err
	})
	if isRead && len(report) > 0 {
		d.write(ctx, "report stale contracts", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
			return d.files.recorder().ReportStale(ctx, tx, report, time.Now())
		})
	}
}

func (d *scheduleLoop) resolveRemoved(ctx context.Context) {
	resolve := func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
		changes, isDone, err := d.files.recorder().ResolveRemoved(ctx, tx, time.Now())
		d.awaitsRemovals = !isDone
		return changes, err
	}
	d.write(ctx, "resolve the incidents of removed contracts", resolve)
}
