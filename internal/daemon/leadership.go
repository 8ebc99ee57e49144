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
	t := &leadership{Daemon: d, store: leader, end: end}
	d.leading.Store(true)
	d.Log.Info("leading")
	for _, loop := range []func(context.Context){t.renew, t.schedule, t.deliver, t.sendHeartbeats, t.prune} {
		t.wg.Go(func() { loop(ctx) })
	}
	t.wg.Wait()
	d.leading.Store(false)
	resigning, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = leader.ReleaseLease(resigning)
}

// retry does work on the store until it succeeds, and reports false if the leadership ends first.
func (t *leadership) retry(ctx context.Context, what string, work func(ctx context.Context) error) bool {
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
			t.Log.Warn("lost the lead")
			t.end()
			return false
		}
		t.Log.Error("cannot "+what+"; trying again", zap.String("error", t.Files.Project().Config.Redact(err.Error())))
		if !pause(ctx, wait) {
			return false
		}
	}
}

// write is retry for one transaction, whose changes to incidents it logs.
func (t *leadership) write(ctx context.Context, what string, work func(ctx context.Context, tx *store.Tx) ([]service.Change, error)) bool {
	var changes []service.Change
	written := t.retry(ctx, what, func(ctx context.Context) error {
		return t.store.Write(ctx, func(tx *store.Tx) (err error) {
			changes, err = work(ctx, tx)
			return err
		})
	})
	for i := 0; written && i < len(changes); i++ {
		inc := changes[i].Incident
		t.Log.Info("incident "+string(changes[i].Event), zap.String("incident", inc.ID), zap.String("subject", inc.Title()), zap.Strings("told", inc.Notified))
	}
	return written
}

func (t *leadership) renew(ctx context.Context) {
	for pause(ctx, t.Files.Project().Config.Daemon.Lease/5) && t.retry(ctx, "renew the lease", t.store.RenewLease) {
	}
}

func (t *leadership) deliver(ctx context.Context) {
	dispatcher := &alert.Dispatcher{Outbox: t.store, Log: t.Log, Site: t.site, Attempted: t.metrics.Attempted}
	defer dispatcher.Wait()
	t.write(ctx, "free the outbox", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) { return nil, tx.ReleaseClaims(ctx) })
	for ok := true; ok; ok = pause(ctx, tick) {
		var due []*incident.Incident
		t.retry(ctx, "read the outbox", func(bounded context.Context) (err error) {
			due, err = t.store.ToReview(bounded, time.Now())
			return cmp.Or(err, dispatcher.Dispatch(ctx, t.Files.Project().Config.Alerts.Directory))
		})
		if len(due) > 0 {
			t.write(ctx, "send reminders", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
				return t.Files.loaded().recorder().Review(ctx, tx, time.Now())
			})
		}
		t.delivered.Store(time.Now().Unix())
	}
}

// sendHeartbeats tells an outside monitor that contractd lives. It falls silent when either loop is stuck, as without a store.
func (t *leadership) sendHeartbeats(ctx context.Context) {
	const stuckAfter = 30
	for next := time.Now(); pause(ctx, tick); {
		cfg, now := t.Files.Project().Config, time.Now()
		if cfg.Daemon.Heartbeat == "" || now.Before(next) || now.Unix()-min(t.scheduled.Load(), t.delivered.Load()) > stuckAfter {
			continue
		}
		next = now.Add(cfg.Daemon.HeartbeatEvery)
		if err := channel.Ping(ctx, cfg.Daemon.Heartbeat); err != nil && ctx.Err() == nil {
			t.Log.Warn("the heartbeat was not received", zap.String("error", cfg.Redact(err.Error())))
		}
	}
}

func (t *leadership) prune(ctx context.Context) {
	for last := (time.Time{}); pause(ctx, time.Second); {
		keep := t.Files.Project().Config.Daemon.Retention
		if keep > 0 && time.Since(last) > min(keep/2, time.Hour) {
			last = time.Now()
			t.retry(ctx, "prune old results", func(ctx context.Context) error { return t.store.Prune(ctx, last.Add(-keep)) })
		}
	}
}
