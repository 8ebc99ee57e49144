package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/coverage"
	"github.com/contractd/contractd/internal/server/web"
	"github.com/contractd/contractd/internal/service"
)

type auditOptions struct {
	format    *choice
	source    *sourceOptions
	selection *selection
	since     string
}

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Report contract coverage, pass rates and gaps",
		Long: `Count the checks that are enforced, tested and untestable, by warehouse, owner
and contract, with their pass rate and the time to resolve incidents. List the
contracts that have no owner or alert route, and the models that should have a
contract. No table rows are read.`,
		Example: "  contractd audit --since 90d --format csv > coverage.csv",
	}
	o := &auditOptions{
		format:    formatFlag(cmd, "csv", "markdown", "html"),
		source:    a.sourceFlags(cmd),
		selection: a.selectFlag(cmd),
	}
	cmd.Flags().StringVar(&o.since, "since", "30d", "how far back to count pass rates and incidents")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return a.audit(cmd.Context(), o, paths) }
	return cmd
}

func (a *app) audit(ctx context.Context, o *auditOptions, paths []string) error {
	period, ok := document.ParseDuration(o.since)
	if !ok {
		return fmt.Errorf("--since %s is not a length of time; write it like 7d or 12w", o.since)
	}
	now := time.Now().UTC().Truncate(time.Millisecond)

	problems := &problem.List{}
	p, offline, err := a.readProject(paths, o.source, config.Needs{Warehouses: true, Store: true}, problems)
	if err != nil {
		return err
	}
	if err := a.reportProblems(problems); err != nil {
		return err
	}
	suites, err := a.selectSuitesIfAny(p, *o.selection)
	if err != nil {
		return err
	}

	s, err := service.OpenIfExists(ctx, p)
	if err != nil {
		return unchecked(err)
	}
	defer s.Close()

	audit, err := s.Audit(ctx, suites, now.Add(-period), now, offline)
	if err != nil {
		return unchecked(err)
	}
	return a.writeAudit(o.format, audit)
}

func (a *app) writeAudit(format *choice, audit coverage.Report) error {
	switch format.value {
	case "csv":
		return unchecked(report.AuditCSV(a.stdout, audit))
	case "markdown":
		return unchecked(report.AuditMarkdown(a.stdout, audit))
	case "html":
		return unchecked(web.WriteAudit(a.stdout, audit))
	default:
		return a.write(format, audit, func(t report.Text) { t.Audit(audit) })
	}
}
