package cli

import (
	"context"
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
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/runner"
)

// everyChannel is the value of --notify when no name follows the flag.
const everyChannel = "*"

type doctorOptions struct {
	format        *choice
	selfTest      bool
	scratchSchema string
	warehouse     string
	notify        []string
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check logins, grants and alert channels, and test that faults are detected",
		Long: `Check that contractd can log in to each warehouse and read every table that has
a contract, and print the missing grants.

--selftest is the only part of contractd that writes to a warehouse. It creates
a few small tables with known faults, shows that each fault is detected and that
the warehouse behaves as contractd assumes, and drops the tables. It ends with a
report that is safe to paste into a bug report.`,
		Example: `  contractd doctor
  contractd doctor --selftest scratch
  contractd doctor --notify=oncall`,
		Args: cobra.NoArgs,
	}
	o := &doctorOptions{format: formatFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&o.scratchSchema, "selftest", "",
		"run the self-test in this existing scratch `schema` (or database.schema)")
	flags.StringVar(&o.warehouse, "warehouse", "", "check only this warehouse")
	flags.StringSliceVar(&o.notify, "notify", nil,
		"send a test message to every channel, or with --notify=NAME to one channel or e-mail address")
	flags.Lookup("notify").NoOptDefVal = everyChannel

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o.selfTest = flags.Changed("selftest")
		return a.doctor(cmd.Context(), o)
	}
	return cmd
}

func (a *app) doctor(ctx context.Context, o *doctorOptions) error {
	p, err := a.loadProject(config.Needs{Warehouses: true, Alerts: len(o.notify) > 0})
	if err != nil {
		return err
	}
	names, err := o.warehouseNames(p)
	if err != nil {
		return err
	}
	scratch, err := o.parseScratchSchema(names)
	if err != nil {
		return err
	}
	directory := p.Config.Alerts.Directory
	destinations, err := testDestinations(directory, o.notify)
	if err != nil {
		return err
	}

	var result report.Doctor
	suites := runner.ByWarehouse(p.Suites)
	for _, name := range names {
		warehouse := p.Runner.Warehouses[name]
		result.Findings = append(result.Findings, doctor.Access(ctx, warehouse, suites[name])...)
		if o.selfTest {
			findings := doctor.SelfTest(ctx, warehouse, scratch)
			result.Findings = append(result.Findings, findings...)
			result.BugReport = doctor.BugReport(a.Version, warehouse.Platform.Name, findings)
		}
	}
	for _, destination := range destinations {
		result.Findings = append(result.Findings, doctor.Notify(ctx, directory, destination))
	}

	if err := a.write(o.format, result, func(t report.Text) { t.Doctor(result) }); err != nil {
		return err
	}
	return exitFor(result.Counts().Verdict())
}

// warehouseNames returns the warehouses to check.
func (o *doctorOptions) warehouseNames(p *project.Project) ([]string, error) {
	names := slices.Sorted(maps.Keys(p.Runner.Warehouses))
	if o.warehouse == "" {
		return names, nil
	}
	if !slices.Contains(names, o.warehouse) {
		return nil, unknownWarehouse(p, o.warehouse)
	}
	return []string{o.warehouse}, nil
}

func (o *doctorOptions) parseScratchSchema(warehouseNames []string) (contract.Table, error) {
	if o.selfTest && o.scratchSchema == "" {
		return contract.Table{}, errors.New("--selftest takes a schema, or database.schema")
	}
	if o.selfTest && len(warehouseNames) > 1 {
		hint := problem.Hint("", warehouseNames)
		return contract.Table{}, errors.New("the self-test writes, so say where with --warehouse " + hint)
	}
	return parseSchema("--selftest", o.scratchSchema)
}

// testDestinations returns the channels and e-mail addresses that get a test message.
func testDestinations(directory alert.Directory, requested []string) ([]string, error) {
	names := slices.Sorted(maps.Keys(directory.Channels))
	if slices.Contains(requested, everyChannel) {
		if len(names) == 0 {
			return nil, errors.New("--notify needs a channel; add one under alerts.channels")
		}
		return names, nil
	}

	for _, name := range requested {
		if directory.Find(name) == nil {
			return nil, fmt.Errorf("unknown channel %q %s", name, problem.Hint(name, names))
		}
	}
	return requested, nil
}
