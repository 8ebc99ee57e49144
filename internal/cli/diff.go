package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/contract/diff"
)

type diffOptions struct {
	format   *choice
	platform string
	with     []string
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD [NEW]",
		Short: "Show what changed in the contracts, and who is affected",
		Long: `Compare two sets of contracts without connecting to a warehouse. OLD and NEW are
each a dbt manifest, a dbt project, a contract file, a folder or a glob.

OLD can also be a git ref, which is compared with NEW in the working tree. NEW
then defaults to the contracts in the config, or else to the current folder.

The exit code is 1 if there is a breaking change.`,
		Example: `  contractd diff origin/main .
  contractd diff prod/manifest.json target/manifest.json --with ../finance/target/manifest.json --format markdown`,
		Args: cobra.RangeArgs(1, 2),
	}
	o := &diffOptions{format: formatFlag(cmd, "markdown")}
	flags := cmd.Flags()
	flags.StringVar(&o.platform, "platform", "",
		"the warehouse type that decides whether two column types are equal (default: from the files or the config)")
	flags.StringArrayVar(&o.with, "with", nil,
		"another project in the dbt mesh whose models may depend on these contracts (repeatable)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), o, args) }
	return cmd
}

func (a *app) diff(ctx context.Context, o *diffOptions, args []string) error {
	cfg, err := a.optionalConfig(config.Needs{})
	if err != nil {
		return err
	}
	reader := diffReader{wiring: a.Wiring, config: cfg, platform: o.platform, with: o.with}
	old, current, err := reader.read(ctx, args)
	if err != nil {
		return err
	}
	if len(old.Suites) == 0 && len(current.Suites) == 0 {
		return unchecked(errors.New(
			"nothing to compare: neither side holds a contract, constraint, test or freshness rule"))
	}

	oldShapes := diff.Shapes(old.Declared().Items)
	changes := report.NewDiff(diff.Diff(oldShapes, current.Declared(), time.Now()))
	if o.format.value == "markdown" {
		err = unchecked(report.DiffMarkdown(a.stdout, changes))
	} else {
		err = a.write(o.format, changes, func(t report.Text) { t.Diff(changes) })
	}

	if err == nil && changes.Breaking > 0 {
		return exitError{code: exitFailed}
	}
	return err
}
