package daemon

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/alert/channel"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const (
	// tick is how often the leader looks in the store for work that others have left there.
	tick = 250 * time.Millisecond
	// storeTimeout ends a call to a store that has gone silent.
	storeTimeout = time.Minute
)

// leadership is one period as the leader. All of its work ends with it.
type leadership struct {
	*Daemon
	// store refuses writes once another replica has taken over.
	store *store.Store
	end   context.CancelFunc
	wg    sync.WaitGroup
	// scheduled and delivered are when each of those loops last got through to the store.
	scheduled, delivered atomic.Int64
}

// lead does the leader's work until ctx ends or the lead is lost.
func (d *Daemon) lead(ctx context.Context, leader *store.Store) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	l := &leadership{Daemon: d, store: leader, end: end}
	d.leading.Store(true)
	d.Log.Info("leading")
	for _, loop := range []func(context.Context){l.renew, l.schedule, l.deliver, l.sendHeartbeats, l.prune} {
		l.wg.Go(func() { loop(ctx) })
	}
	l.wg.Wait()
	d.leading.Store(false)
	releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = leader.ReleaseLease(releaseCtx)
}

// retry does work on the store until it succeeds, and reports false if the leadership ends first.
func (l *leadership) retry(ctx context.Context, what string, work func(ctx context.Context) error) bool {
	for wait := tick; ; wait = min(2*wait, 2*time.Second) {
		bounded, cancel := context.WithTimeout(ctx, storeTimeout)
		err := work(bounded)
		cancel()
		switch {
		case err == nil:
			return true
		case ctx.Err() != nil:
			return false
		case errors.Is(err, store.ErrNotLeader):
			l.Log.Warn("lost the lead")
			l.end()
			return false
		}
		l.Log.Error("cannot "+what+"; trying again", zap.String("error", l.Files.Project().Config.Redact(err.Error())))
		if !pause(ctx, wait) {
			return false
		}
	}
}

// txWork is the body of a transaction. The result is the changes made to incidents.
type txWork func(ctx context.Context, tx *store.Tx) ([]service.Change, error)

// write is retry for one transaction, and logs the transaction's changes to incidents.
func (l *leadership) write(ctx context.Context, what string, work txWork) bool {
	var changes []service.Change
	written := l.retry(ctx, what, func(ctx context.Context) error {
		return l.store.Write(ctx, func(tx *store.Tx) (err error) {
			changes, err = work(ctx, tx)
			return err
		})
	})
	for i := 0; written && i < len(changes); i++ {
		inc := changes[i].Incident
		l.Log.Info("incident "+string(changes[i].Event),
			zap.String("incident", inc.ID),
			zap.String("subject", inc.Title()),
			zap.Strings("told", inc.Notified))
	}
	return written
}

func (l *leadership) renew(ctx context.Context) {
	for pause(ctx, l.Files.Project().Config.Daemon.Lease/5) && l.retry(ctx, "renew the lease", l.store.RenewLease) {
	}
}

func (l *leadership) deliver(ctx context.Context) {
	dispatcher := &alert.Dispatcher{Outbox: l.store, Log: l.Log, Site: l.site, Attempted: l.metrics.Attempted}
	defer dispatcher.Wait()
	l.write(ctx, "free the outbox", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
		return nil, tx.ReleaseClaims(ctx)
	})
	for ok := true; ok; ok = pause(ctx, tick) {
		var due []*incident.Incident
		l.retry(ctx, "read the outbox", func(bounded context.Context) (err error) {
			due, err = l.store.ToReview(bounded, time.Now())
			return cmp.Or(err, dispatcher.Dispatch(ctx, l.Files.Project().Config.Alerts.Directory))
		})
		if len(due) > 0 {
			l.write(ctx, "send reminders", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
				return l.Files.loaded().recorder().Review(ctx, tx, time.Now())
			})
		}
		l.delivered.Store(time.Now().Unix())
	}
}

// sendHeartbeats tells an outside monitor that contractd is working.
// Heartbeats stop when the schedule loop or the delivery loop is stuck, as when the store is down.
func (l *leadership) sendHeartbeats(ctx context.Context) {
	const stuckAfterSeconds = 30
	for next := time.Now(); pause(ctx, tick); {
		cfg := l.Files.Project().Config
		now := time.Now()
		isStuck := now.Unix()-min(l.scheduled.Load(), l.delivered.Load()) > stuckAfterSeconds
		if cfg.Daemon.Heartbeat == "" || now.Before(next) || isStuck {
			continue
		}
		next = now.Add(cfg.Daemon.HeartbeatEvery)
		if err := channel.Ping(ctx, cfg.Daemon.Heartbeat); err != nil && ctx.Err() == nil {
			l.Log.Warn("the heartbeat was not received", zap.String("error", cfg.Redact(err.Error())))
		}
	}
}

func (l *leadership) prune(ctx context.Context) {
	for last := (time.Time{}); pause(ctx, time.Second); {
		keep := l.Files.Project().Config.Daemon.Retention
		if keep > 0 && time.Since(last) > min(keep/2, time.Hour) {
			last = time.Now()
			l.retry(ctx, "prune old results", func(ctx context.Context) error {
				return l.store.Prune(ctx, last.Add(-keep))
			})
		}
	}
}
