package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/oncall"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/report"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [SELECTION...]",
		Short:   "Check now, and record the results",
		Example: "  contractd run\n  contractd run --select 'fct_*' --select tag:hourly --format json",
	}
	format, selected := formatFlag(cmd), a.selectFlag(cmd)
	all := cmd.Flags().Bool("all", false, "also test what the warehouse enforces")
	alerting := cmd.Flags().Bool("alert", false, "also open and resolve incidents, and send their alerts")
	quiet := cmd.Flags().BoolP("quiet", "q", false, "show only what needs attention")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := a.loadProject(config.Needs{Store: true, Warehouses: true, Alerts: *alerting})
		if err != nil {
			return err
		}
		job := oncall.Job{Trigger: "cli", All: *all}
		if job.Suites, err = a.pick(append(*selected, args...), p.Suites); err != nil {
			return err
		}
		if *alerting {
			job.Desk = &oncall.Desk{Router: p.Config.Alerts.Router}
		}
		var verdict error
		err = a.runJob(cmd.Context(), p, job, func(run report.Run) error {
			verdict = exitFor(run.Counts)
			return a.write(format, run, func(t report.Text) { t.Run(run, *quiet) })
		})
		if err != nil && verdict != nil {
			a.notef("%v", err)
		}
		return cmp.Or(verdict, unchecked(err))
	}
	return cmd
}

// runJob makes, records and shows a run, and then sends its alerts if it has a desk.
func (a *app) runJob(ctx context.Context, p *project.Project, job oncall.Job, show func(report.Run) error) error {
	s, err := store.Open(ctx, p.Config.Store)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	var stopProgress func()
	job.Finished, stopProgress = a.progress(len(job.Suites))
	done, err := job.Do(ctx, p.Runner, s)
	if stopProgress(); err != nil {
		return err
	}
	recordErr := s.Write(ctx, func(tx *store.Tx) error {
		_, err := done.Record(ctx, tx)
		return err
	})
	// The verdict is worth showing even if it couldn't be kept.
	if err := show(report.NewRun(done.Run, done.Outcomes)); err != nil {
		return err
	}
	if recordErr != nil {
		return fmt.Errorf("the run was not recorded: %w", recordErr)
	}
	if job.Desk == nil {
		return nil
	}
	return a.deliver(ctx, p.Config, s)
}

// deliver sends what is in the outbox, retrying for a few seconds. What is left stays there for the next sender.
func (a *app) deliver(ctx context.Context, cfg *config.Config, s *store.Store) error {
	courier := &alert.Courier{Outbox: s, Channel: cfg.Alerts.Channel, Redact: cfg.Redact, Log: a.logger("text", zapcore.WarnLevel)}
	for giveUp := time.Now().Add(5 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		err := courier.Dispatch(ctx)
		courier.Wait()
		counts, countErr := s.OutboxCounts(ctx)
		if err = cmp.Or(err, countErr); err != nil || counts[store.Pending] == 0 {
			return err
		}
		if time.Now().After(giveUp) {
			a.notef("warning: %s not delivered yet; serve, or the next run --alert, will try again", report.Count(counts[store.Pending], "alert"))
			return nil
		}
	}
}

func exitFor(counts checks.Tally) error {
	switch {
	case counts[checks.StatusFail] > 0:
		return exitError{code: exitFailed}
	case counts[checks.StatusError] > 0:
		return exitError{code: exitUnchecked}
	}
	return nil
}
