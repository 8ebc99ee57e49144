// Package daemon is serve: it runs contracts when they are due, and delivers the alerts.
package daemon

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/oncall"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/store"
)

// Daemon holds what serve needs.
type Daemon struct {
	Project *project.Project
	Store   *store.Store
	Log     *zap.Logger
}

// Serve works until ctx ends. A run that is cut short is not recorded.
func (d *Daemon) Serve(ctx context.Context) error {
	release, err := d.Store.Admit()
	if err != nil {
		return err
	}
	defer release()

	cfg, suites := d.Project.Config, map[string]*checks.Suite{}
	var jobs []scheduler.Job
	for _, suite := range d.Project.Suites {
		suites[suite.Key] = suite
		jobs = append(jobs, scheduler.Job{Key: suite.Key, Schedule: d.Project.Schedules[suite.Key], Lane: suite.Warehouse})
	}
	desk := &oncall.Desk{Router: cfg.Alerts.Router}
	err = d.Store.Write(ctx, func(tx *store.Tx) error {
		if _, err := desk.Retire(ctx, tx, d.Project.Watches, time.Now()); err != nil {
			return err
		}
		return tx.ReleaseClaims(ctx)
	})
	if err != nil {
		return err
	}
	d.Log.Info("serving", zap.Int("contracts", len(jobs)))

	courier := &alert.Courier{Outbox: d.Store, Channel: cfg.Alerts.Channel, Redact: cfg.Redact, Log: d.Log}
	board, done := scheduler.NewBoard(jobs, time.Now()), make(chan scheduler.Burst, len(jobs))
	var running sync.WaitGroup
	for ctx.Err() == nil {
		for _, burst := range board.Take(time.Now()) {
			job := oncall.Job{Trigger: "schedule", Desk: desk}
			for _, key := range burst.Keys {
				job.Suites = append(job.Suites, suites[key])
			}
			running.Go(func() {
				d.run(ctx, job)
				done <- burst
			})
		}
		if err := courier.Dispatch(ctx); err != nil && ctx.Err() == nil {
			d.Log.Error("cannot read the outbox", zap.Error(err))
		}
		select {
		case burst := <-done:
			board.Done(burst, time.Now())
		case <-time.After(time.Until(board.Wake(time.Now().Add(250 * time.Millisecond)))):
		case <-ctx.Done():
		}
	}
	running.Wait()
	courier.Wait()
	d.Log.Info("stopped")
	return nil
}

func (d *Daemon) run(ctx context.Context, job oncall.Job) {
	var changes []oncall.Change
	report, err := job.Do(ctx, d.Project.Runner, d.Store)
	if err == nil {
		err = d.Store.Write(ctx, func(tx *store.Tx) (err error) {
			changes, err = report.Record(ctx, tx)
			return err
		})
	}
	if err != nil {
		if ctx.Err() == nil {
			d.Log.Error("cannot record the run", zap.Error(err))
		}
		return
	}
	d.Log.Info("run finished", zap.String("run", report.Run.ID), zap.Int("contracts", report.Run.Contracts), zap.Any("counts", report.Run.Counts))
	for _, change := range changes {
		d.Log.Info("incident "+string(change.Event), zap.String("incident", change.Incident.ID), zap.String("subject", change.Incident.Title()))
	}
}
