package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/service"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Show who keeps each promise: the warehouse, contractd or nobody",
		Long: `Class every clause as enforced, tested or untestable, from the live catalog. No row is read.

With --platform, or with paths and no config, it needs no connection and shows
what dbt's own DDL would have that platform enforce.`,
		Example: "  contractd plan --sql\n  contractd plan target/manifest.json --platform postgres",
	}
	format, from, selected := formatFlag(cmd), a.sourceFlags(cmd), a.selectFlag(cmd)
	withSQL := cmd.Flags().Bool("sql", false, "also print the statements that a run would send")
	all := cmd.Flags().Bool("all", false, "plan the statements of run --all, which tests enforced checks too")
	full := cmd.Flags().Bool("full", false, "plan the statements of run --full, which ignores windows")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		problems := &problem.List{}
		p, offline, err := a.readProject(paths, from, config.Needs{Warehouses: true}, problems)
		if err != nil {
			return err
		}
		if err := a.reportProblems(problems); err != nil {
			return err
		}
		if platform := p.Config.Warehouses[0].Platform; *withSQL && platform.Configure == nil {
			return fmt.Errorf("%s is not supported yet beyond coverage, so there is no SQL to show; leave out --sql", platform.Name)
		}
		var suites []*checks.Suite
		// Files that promise nothing have an empty plan, which is an answer and not a failure.
		if len(p.Suites) > 0 || len(*selected) > 0 {
			if suites, err = a.pick(p, *selected, nil); err != nil {
				return err
			}
		}
		s, err := service.OpenIfExists(cmd.Context(), p)
		if err != nil {
			// A plan does without past costs, and says which it lacks.
			s = service.WithoutStore(p)
		}
		defer s.Close()
		plan, err := s.Plan(cmd.Context(), suites, service.PlanOptions{Offline: offline, All: *all, Full: *full})
		if err != nil {
			return unchecked(err)
		}
		return a.write(format, plan, func(t report.Text) { t.Plan(plan, *withSQL) })
	}
	return cmd
}
