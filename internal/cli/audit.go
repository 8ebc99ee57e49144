package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/coverage"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/server/web"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) audit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Report which promises anyone keeps, how they have fared, and the gaps",
		Long: `Count the promises that are enforced, tested and untestable, by warehouse, owner
and contract, with the pass rate and the time to resolve. List the contracts with
no owner or route, and the models that should have a contract. No row is read.`,
		Example: "  contractd audit --since 90d --format csv > coverage.csv",
	}
	writers := map[string]func(io.Writer, coverage.Report) error{"csv": report.AuditCSV, "markdown": report.AuditMarkdown, "html": web.WriteAudit}
	format, from, selected := formatFlag(cmd, "csv", "markdown", "html"), sourceFlags(cmd), a.selectFlag(cmd)
	since := cmd.Flags().String("since", "30d", "how far back the pass rate and the incidents go")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		period, ok := document.ParseDuration(*since)
		if !ok {
			return fmt.Errorf("--since %s is not a length of time; write it like 7d or 12w", *since)
		}
		problems, now := &problem.List{}, time.Now().UTC().Truncate(time.Millisecond)
		in := coverage.Input{From: now.Add(-period), To: now}
		if in.Project, in.Assumed, err = a.readProject(paths, from, config.Needs{Warehouses: true, Store: true}, problems); err != nil {
			return err
		}
		if err := a.settle(problems); err != nil {
			return err
		}
		if len(in.Project.Suites) > 0 || len(*selected) > 0 {
			if in.Suites, err = a.pick(in.Project, *selected, nil); err != nil {
				return err
			}
		}
		if err := gather(cmd.Context(), &in); err != nil {
			return unchecked(err)
		}
		r := coverage.New(in)
		if write := writers[format.value]; write != nil {
			return unchecked(write(a.stdout, r))
		}
		return a.write(format, r, func(t report.Text) { t.Audit(r) })
	}
	return cmd
}

// gather adds what the catalogs and the store say.
func gather(ctx context.Context, in *coverage.Input) error {
	plan, err := in.Project.Plan(ctx, in.Suites, project.PlanOptions{Offline: in.Assumed, CoverageOnly: true})
	if err != nil {
		return err
	}
	in.Coverage = map[string]checks.Coverage{}
	for _, check := range plan.Checks {
		in.Coverage[check.ID] = check.Coverage
	}
	return readStore(ctx, in.Project.Config.Store, func(s *store.Store) (err error) {
		in.Records, err = s.Records(ctx, in.From)
		return err
	})
}
