package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SELECTION...]",
		Short: "Check now, and record the results",
		Example: `  contractd run
  contractd run --select 'fct_*' --select tag:hourly --format json
  contractd run --run-results target/run_results.json --junit contracts.xml`,
	}
	format, selected := formatFlag(cmd, "junit", "markdown"), a.selectFlag(cmd)
	runResults := cmd.Flags().String("run-results", "", "check only what this dbt run_results.json `file` built, and the foreign keys that point at it")
	allowEmpty := cmd.Flags().Bool("allow-empty", false, "exit 0 if the build made nothing that has a contract")
	files := map[string]*string{
		"junit":    cmd.Flags().String("junit", "", "also write JUnit XML to this `file`"),
		"markdown": cmd.Flags().String("markdown", "", "also write Markdown to this `file`"),
	}
	all := cmd.Flags().Bool("all", false, "also test what the warehouse enforces")
	full := cmd.Flags().Bool("full", false, "read every row afresh: reuse nothing, and ignore windows")
	alerting := cmd.Flags().Bool("alert", false, "also open and resolve incidents, and send their alerts")
	quiet := cmd.Flags().BoolP("quiet", "q", false, "show only what needs attention")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := a.loadProject(config.Needs{Store: true, Warehouses: true, Alerts: *alerting})
		if err != nil {
			return err
		}
		var built []string
		if cmd.Flags().Changed("run-results") {
			if built, _, err = project.ReadBuilt(*runResults); err != nil {
				return err
			}
		}
		job := service.Job{Run: store.Run{Trigger: "cli"}, All: *all, Full: *full}
		if job.Suites, err = a.pick(p, append(*selected, args...), built); *allowEmpty && errors.Is(err, errNothingBuilt) {
			a.notef("The build made nothing that has a contract.")
			return nil
		} else if err != nil {
			return err
		}
		if *alerting {
			job.Recorder = &service.Recorder{Project: p}
		}
		var verdict error
		err = a.runJob(cmd.Context(), p, job, func(run report.Run) error {
			verdict = exitFor(run.Counts)
			return a.writeRun(run, format, *quiet, files)
		})
		if err != nil && verdict != nil {
			a.notef("%v", err)
		}
		return cmp.Or(verdict, unchecked(err))
	}
	return cmd
}

// writeRun prints a run, and saves it in each of the formats that files gives a path for.
func (a *app) writeRun(run report.Run, format *choice, quiet bool, files map[string]*string) error {
	writers := map[string]func(io.Writer, report.Run) error{"junit": report.JUnit, "markdown": report.Markdown}
	var errs []error
	for name, path := range files {
		if *path != "" {
			var text bytes.Buffer
			errs = append(errs, writers[name](&text, run), os.WriteFile(*path, text.Bytes(), 0o644))
		}
	}
	if write := writers[format.value]; write != nil {
		return errors.Join(append(errs, write(a.stdout, run))...)
	}
	return errors.Join(append(errs, a.write(format, run, func(t report.Text) { t.Run(run, quiet) }))...)
}

// runJob makes, records and shows a run, and then sends its alerts if the job has a recorder.
func (a *app) runJob(ctx context.Context, p *project.Project, job service.Job, show func(report.Run) error) error {
	s, err := service.Open(ctx, p.Config.Store, p)
	if err != nil {
		return err
	}
	defer s.Close()
	var stopProgress func()
	job.Finished, stopProgress = a.progress(len(job.Suites))
	done, runErr := s.Run(ctx, job)
	stopProgress()
	if done == nil {
		return runErr
	}

	// The verdict is worth showing even if it couldn't be kept, and alerts worth sending even if it couldn't be shown.
	showErr := show(report.Run(done.Detail()))
	if runErr != nil || job.Recorder == nil {
		return errors.Join(showErr, runErr)
	}
	pending, err := s.Deliver(ctx, a.logger("text", zapcore.WarnLevel))
	if pending > 0 {
		a.notef("warning: %s not delivered yet; serve, or the next run --alert, will try again", report.Count(pending, "alert"))
	}
	return errors.Join(showErr, err)
}

func exitFor(counts checks.Tally) error {
	if code := map[checks.Status]int{checks.StatusFail: exitFailed, checks.StatusError: exitUnchecked}[counts.Verdict()]; code != exitOK {
		return exitError{code: code}
	}
	return nil
}
