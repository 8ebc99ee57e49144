package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/compare"
)

type compareOptions struct {
	format        *choice
	selection     *selection
	schema        string
	warehouse     string
	baseWarehouse string
	key           []string
	noRows        bool
	tolerance     compare.Tolerance
}

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [SELECTION... | OLD_MANIFEST NEW_MANIFEST]",
		Short: "Compare the data in two builds of a table",
		Long: `Compare the row counts, null rates, distinct counts, sums, means, minimums and
maximums of two builds of a table, with one scan of each. If there is a key and
both builds are on one warehouse, also count the added, removed and changed rows.

Given two dbt manifests, compare only the models whose SQL changed and their
direct children. The exit code is 1 if anything differs.`,
		Example: `  contractd compare orders --schema pr_123_marts --tolerance 0.1%
  contractd compare prod/manifest.json target/manifest.json`,
	}
	o := &compareOptions{format: formatFlag(cmd, "markdown"), selection: a.selectFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&o.schema, "schema", "", "the schema (or database.schema) that holds the other build")
	flags.StringVar(&o.warehouse, "warehouse", "", "the warehouse that holds the other build")
	flags.StringVar(&o.baseWarehouse, "base-warehouse", "",
		"the warehouse of the old manifest, if several are configured")
	flags.StringSliceVar(&o.key, "key", nil, "match rows by these `columns` (default: the contract's key)")
	flags.BoolVar(&o.noRows, "no-rows", false, "skip the row-by-row comparison, which needs a second scan")
	flags.Var((*share)(&o.tolerance.Relative), "tolerance", "the relative difference to allow, such as 0.5%")
	flags.Var((*share)(&o.tolerance.Nulls), "null-tolerance",
		"the difference to allow in a null rate, in percentage points, such as 1%")
	flags.DurationVar(&o.tolerance.Time, "time-tolerance", 0,
		"the difference to allow in an earliest or latest time, such as 2h")

	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.compare(cmd.Context(), o, args) }
	return cmd
}

func (a *app) compare(ctx context.Context, o *compareOptions, args []string) error {
	pairs, err := a.tablePairs(o, args)
	if err != nil {
		return err
	}

	comparison := report.Comparison{Tables: compare.Run(ctx, pairs, o.tolerance)}
	if o.format.value == "markdown" {
		err = unchecked(report.ComparisonMarkdown(a.stdout, comparison))
	} else {
		err = a.write(o.format, comparison, func(t report.Text) { t.Comparison(comparison) })
	}

	switch {
	case err != nil:
		return err
	case comparison.Count(compare.Differs) > 0:
		return exitError{code: exitFailed}
	case comparison.Count(compare.Error) > 0:
		return exitError{code: exitUnchecked}
	default:
		return nil
	}
}
