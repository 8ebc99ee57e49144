package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/runner"
)

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check logins, grants and channels, and prove that faults are caught",
		Long: `Check each warehouse's login and that every contracted table can be read, and
print the grants that are missing.

--selftest is the only thing in contractd that writes to a warehouse. It plants
a duplicate, an orphan and a NULL in two new tables, shows that each is caught,
and drops the tables.`,
		Example: "  contractd doctor\n  contractd doctor --selftest scratch\n  contractd doctor --notify=oncall",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	scratch := cmd.Flags().String("selftest", "", "run the self-test in this existing scratch `schema` (or database.schema)")
	only := cmd.Flags().String("warehouse", "", "only this warehouse")
	notify := cmd.Flags().StringSlice("notify", nil, "send a test message to every channel, or with --notify=NAME to one channel or e-mail address")
	cmd.Flags().Lookup("notify").NoOptDefVal = everyChannel
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		p, err := a.loadProject(config.Needs{Warehouses: true, Alerts: len(*notify) > 0})
		if err != nil {
			return err
		}
		names := slices.Sorted(maps.Keys(p.Runner.Warehouses))
		if *only != "" {
			if !slices.Contains(names, *only) {
				return unknownWarehouse(p, *only)
			}
			names = []string{*only}
		}
		home, err := scratchSchema(*scratch, cmd.Flags().Changed("selftest"), names)
		if err != nil {
			return err
		}
		destinations, err := testDestinations(p.Config.Alerts.Directory, *notify)
		if err != nil {
			return err
		}
		var d report.Doctor
		for _, name := range names {
			d.Findings = append(d.Findings, doctor.Access(ctx, p.Runner.Warehouses[name], runner.ByWarehouse(p.Suites)[name])...)
			if *scratch != "" {
				d.Findings = append(d.Findings, doctor.SelfTest(ctx, p.Runner.Warehouses[name], home)...)
			}
		}
		for _, destination := range destinations {
			d.Findings = append(d.Findings, doctor.Notify(ctx, p.Config.Alerts.Directory, destination))
		}
		if err := a.write(format, d, func(t report.Text) { t.Doctor(d) }); err != nil {
			return err
		}
		return exitFor(d.Counts())
	}
	return cmd
}

func scratchSchema(text string, given bool, warehouses []string) (contract.Table, error) {
	switch {
	case given && text == "":
		return contract.Table{}, errors.New("--selftest takes a schema, or database.schema")
	case given && len(warehouses) > 1:
		return contract.Table{}, errors.New("the self-test writes, so say where with --warehouse " + problem.Hint("", warehouses))
	}
	return parseSchema("--selftest", text)
}

const everyChannel = "*"

func testDestinations(directory alert.Directory, asked []string) ([]string, error) {
	names := slices.Sorted(maps.Keys(directory.Channels))
	if slices.Contains(asked, everyChannel) && len(names) > 0 {
		return names, nil
	}
	for _, name := range asked {
		if directory.Find(name) == nil {
			return nil, fmt.Errorf("unknown channel %q %s", name, problem.Hint(name, names))
		}
	}
	return asked, nil
}
