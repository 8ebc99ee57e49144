package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

// A standby that lags shows the rows as they once were. That is no evidence for a pass, and its failures may be long
// mended. So nothing is read there until it has replayed all that it knew of when the run began.

// The caveats on what a standby answers.
const (
	standbyCaveat   = "read on a standby, which lacks any change that has yet to reach it"
	uncheckedCaveat = "read on a standby that may be far behind, since standby_wait is off"
)

// replaySQL gives a standby's progress, with positions in bytes of the primary's log. Any role sees whether there is
// a receiver, but only pg_read_all_stats sees the position that the primary last reported to it.
const replaySQL = `SELECT EXISTS (SELECT FROM pg_catalog.pg_stat_wal_receiver),
  pg_catalog.pg_is_wal_replay_paused(),
  coalesce(greatest(pg_catalog.pg_last_wal_receive_lsn(),
    (SELECT latest_end_lsn FROM pg_catalog.pg_stat_wal_receiver)) - '0/0', 0)::bigint,
  coalesce(pg_catalog.pg_last_wal_replay_lsn() - '0/0', 0)::bigint`

const replayPollInterval = 50 * time.Millisecond

// replay is a row of replaySQL.
type replay struct {
	isStreaming bool
	isPaused    bool
	known       int64
	replayed    int64
}

// standbyGuard holds back one run's statements while a standby is behind.
type standbyGuard struct {
	// maxWait is zero to read a standby however far behind it is.
	maxWait time.Duration
	// goal is the position that a standby must have replayed. It is set once, so that a standby with a steady lag
	// delays a run once, and not each of its statements.
	goal atomic.Int64
}

func (g *standbyGuard) caveat() string {
	if g.maxWait == 0 {
		return uncheckedCaveat
	}
	return standbyCaveat
}

// awaitReplay returns once the standby has reached the goal, or says why it has not.
func (g *standbyGuard) awaitReplay(ctx context.Context, tx transaction) error {
	if g.maxWait == 0 {
		return nil
	}

	giveUp := time.Now().Add(g.maxWait)
	for {
		var r replay
		if err := tx.QueryRow(ctx, replaySQL).Scan(&r.isStreaming, &r.isPaused, &r.known, &r.replayed); err != nil {
			return classifyReplayError(err)
		}
		if r.isStreaming {
			g.goal.CompareAndSwap(0, r.known)
		}

		goal := g.goal.Load()
		if goal > 0 && r.replayed >= goal {
			return nil
		}
		if r.isPaused || time.Now().After(giveUp) {
			return g.lagError(r)
		}

		select {
		case <-time.After(replayPollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (g *standbyGuard) lagError(r replay) error {
	switch {
	case r.isPaused:
		return standbyError("is behind, since its replay is paused; run pg_wal_replay_resume() on it")
	case !r.isStreaming:
		return standbyError("is not streaming from its primary, so its lag is unknown; restore its replication")
	}
	return standbyError("is still behind after " + g.maxWait.String() + "; raise standby_wait and timeout")
}

func classifyReplayError(err error) error {
	err = classify(err)
	if cause := warehouse.CauseOf(err); cause == warehouse.Rejected || cause == warehouse.Denied {
		return standbyError("doesn't tell its lag (" + err.Error() + "); allow that")
	}
	return err
}

// standbyError is about the whole warehouse, so that one incident stands for all of its tables.
func standbyError(problemAndRemedy string) error {
	return warehouse.Errorf(warehouse.Unreachable,
		"the PostgreSQL standby %s, connect to the primary, or set standby_wait: off to accept old rows",
		problemAndRemedy)
}
