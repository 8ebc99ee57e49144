package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert/channel"
)

// progressEvery is how often the leader proves that the store takes writes.
const progressEvery = 3 * time.Second

// noteProgress tells the other replicas, and any outside monitor, that work is getting done. A heartbeat always
// follows a write, so a store that is full, locked or read-only gets none.
func (l *leadership) noteProgress(ctx context.Context) {
	var notedAt, heartbeatAt time.Time
	var sending atomic.Bool
	for wait := tick; pause(ctx, wait); {
		cfg := l.Files.Project().Config.Daemon
		wait = min(idleTick, max(tick, cfg.HeartbeatEvery/4))
		isHeartbeatDue := cfg.Heartbeat != "" && time.Since(heartbeatAt) >= cfg.HeartbeatEvery && !sending.Load()
		isDue := isHeartbeatDue || time.Since(notedAt) >= progressEvery
		if !isDue || l.health.stall() != "" {
			continue
		}

		isWritten := l.retry(ctx, "write to the store", l.store.NoteProgress)
		notedAt = time.Now()
		if !isWritten || !isHeartbeatDue || l.health.stall() != "" {
			continue
		}

		heartbeatAt = notedAt
		sending.Store(true)
		l.wg.Go(func() {
			defer sending.Store(false)
			if err := channel.Ping(ctx, cfg.Heartbeat); err != nil && ctx.Err() == nil {
				l.Log.Warn("the heartbeat was not received", zap.String("error", l.redact(err)))
			}
		})
	}
}
