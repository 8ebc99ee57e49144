package cli

import (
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
	"github.com/contractd/contractd/internal/server/web"
	"github.com/contractd/contractd/internal/service"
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
	format, from, selected := formatFlag(cmd, "csv", "markdown", "html"), a.sourceFlags(cmd), a.selectFlag(cmd)
	since := cmd.Flags().String("since", "30d", "how far back the pass rate and the incidents go")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		period, ok := document.ParseDuration(*since)
		if !ok {
			return fmt.Errorf("--since %s is not a length of time; write it like 7d or 12w", *since)
		}
		problems, now := &problem.List{}, time.Now().UTC().Truncate(time.Millisecond)
		p, offline, err := a.readProject(paths, from, config.Needs{Warehouses: true, Store: true}, problems)
		if err != nil {
			return err
		}
		if err := a.reportProblems(problems); err != nil {
			return err
		}
		var suites []*checks.Suite
		if len(p.Suites) > 0 || len(*selected) > 0 {
			if suites, err = a.pick(p, *selected, nil); err != nil {
				return err
			}
		}
		s, err := service.OpenIfExists(cmd.Context(), p)
		if err != nil {
			return unchecked(err)
		}
		defer s.Close()
		r, err := s.Audit(cmd.Context(), suites, now.Add(-period), now, offline)
		if err != nil {
			return unchecked(err)
		}
		if write := writers[format.value]; write != nil {
			return unchecked(write(a.stdout, r))
		}
		return a.write(format, r, func(t report.Text) { t.Audit(r) })
	}
	return cmd
}
