package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/problem"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/report"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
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
	format, from, selected := formatFlag(cmd), sourceFlags(cmd), a.selectFlag(cmd)
	withSQL := cmd.Flags().Bool("sql", false, "also print the statements that a run would send")
	all := cmd.Flags().Bool("all", false, "plan the statements of run --all, which tests enforced checks too")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		problems := &problem.List{}
		p, offline, err := a.readProject(paths, from, config.Needs{Warehouses: true}, problems)
		if err != nil {
			return err
		}
		if err := a.settle(problems); err != nil {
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
		plan, err := makePlan(cmd.Context(), p, suites, offline, *all)
		if err != nil {
			return unchecked(err)
		}
		return a.write(format, plan, func(t report.Text) { t.Plan(plan, *withSQL) })
	}
	return cmd
}

func makePlan(ctx context.Context, p *project.Project, suites []*checks.Suite, offline, all bool) (report.Plan, error) {
	plan := report.Plan{Assumed: offline, DisabledTests: p.DisabledTests, Checks: []checks.Summary{}, Statements: []report.Statement{}}
	groups := runner.ByWarehouse(suites)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		w := p.Runner.Warehouses[name]
		if offline {
			addToPlan(&plan, w, groups[name], checks.Assume(groups[name], w.Platform), all)
			continue
		}
		session, catalog, err := w.Connect(ctx, warehouse.Purpose{RunID: "plan"}, groups[name])
		if err != nil {
			return plan, err
		}
		first := len(plan.Statements)
		addToPlan(&plan, w, groups[name], catalog, all)
		var wg sync.WaitGroup
		for i := first; i < len(plan.Statements); i++ {
			wg.Go(func() { plan.Statements[i].Estimate = session.Estimate(ctx, plan.Statements[i].SQL) })
		}
		wg.Wait()
		session.Close()
	}
	return plan, nil
}

func addToPlan(plan *report.Plan, w *runner.Warehouse, suites []*checks.Suite, catalog checks.Catalog, all bool) {
	for _, suite := range suites {
		var probes []*checks.Probe
		for _, planned := range checks.Plan(suite, catalog) {
			plan.Checks = append(plan.Checks, planned.Summary)
			if _, probe := planned.Settle(all); probe != nil && w.Platform.Configure != nil {
				probes = append(probes, probe)
			}
		}
		for _, statement := range checks.Compile(probes) {
			plan.Statements = append(plan.Statements, report.Statement{Contract: suite.Contract.Name, Warehouse: w.Name, SQL: statement.SQL})
		}
	}
}
