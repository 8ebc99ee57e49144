package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/compare"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/project"
)

type compareOptions struct {
	selected                         *selection
	schema, warehouse, baseWarehouse string
	key                              []string
	noRows                           bool
	tolerance                        compare.Tolerance
}

func (a *app) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [SELECTION... | OLD_MANIFEST NEW_MANIFEST]",
		Short: "Set a table beside another build of it, and show how the values differ",
		Long: `Compare row counts, null rates, distinct counts, sums, means and extremes, in
one scan a side. With a key, on one warehouse, also count the rows that were
added, removed and changed. Given two manifests, take only the models whose SQL
changed and their direct children. It exits 1 if anything differs.`,
		Example: "  contractd compare orders --schema pr_123_marts --tolerance 0.1%\n  contractd compare prod/manifest.json target/manifest.json",
	}
	format, o := formatFlag(cmd, "markdown"), &compareOptions{selected: a.selectFlag(cmd)}
	cmd.Flags().StringVar(&o.schema, "schema", "", "the other build's schema, or database.schema")
	cmd.Flags().StringVar(&o.warehouse, "warehouse", "", "the other build's warehouse")
	cmd.Flags().StringVar(&o.baseWarehouse, "base-warehouse", "", "the old manifest's warehouse, if there are several")
	cmd.Flags().StringSliceVar(&o.key, "key", nil, "match rows by these `columns` (default: the contract's key)")
	cmd.Flags().BoolVar(&o.noRows, "no-rows", false, "don't match rows, which takes a second scan")
	cmd.Flags().Var((*share)(&o.tolerance.Relative), "tolerance", "how far a figure may move, such as 0.5%")
	cmd.Flags().Var((*share)(&o.tolerance.Nulls), "null-tolerance", "how many points a null rate may move, such as 1%")
	cmd.Flags().DurationVar(&o.tolerance.Time, "time-tolerance", 0, "how far an earliest or latest time may move, such as 2h")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pairs, err := a.pairs(o, args)
		if err != nil {
			return err
		}
		c := report.Comparison{Tables: compare.Run(cmd.Context(), pairs, o.tolerance)}
		if format.value == "markdown" {
			err = unchecked(report.ComparisonMarkdown(a.stdout, c))
		} else {
			err = a.write(format, c, func(t report.Text) { t.Comparison(c) })
		}
		switch {
		case err == nil && c.Count(compare.Differs) > 0:
			return exitError{code: exitFailed}
		case err == nil && c.Count(compare.Error) > 0:
			return exitError{code: exitUnchecked}
		}
		return err
	}
	return cmd
}

// share is a flag such as 0.5% or 0.005.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "share" }

func (s *share) Set(text string) error {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.ParseFloat(digits, 64)
	if isPercent {
		n /= 100
	}
	if *s = share(n); err != nil || !(n >= 0 && n < 1) {
		return errors.New("write a share under 100%, like 0.5% or 0.005")
	}
	return nil
}

func (a *app) pairs(o *compareOptions, args []string) (pairs []compare.Pair, err error) {
	place, err := parseSchema("--schema", o.schema)
	if err != nil {
		return nil, err
	}
	var p *project.Project
	var builds []diff.Rebuilt
	if len(args) == 2 && slices.ContainsFunc(args, isFile) {
		p, builds, err = a.changedModels(o, args[0], args[1])
	} else {
		p, builds, err = a.selectedContracts(o, args)
	}
	if err != nil {
		return nil, err
	}
	for _, b := range builds {
		other := compare.Side{Warehouse: p.Runner.Warehouses[cmp.Or(o.warehouse, b.New.Warehouse)], Table: b.New.Table}
		if other.Warehouse == nil {
			return nil, unknownWarehouse(p, o.warehouse)
		}
		if other.Warehouse.Name != b.New.Warehouse {
			// Its database and its letter case are its own.
			other.Table = contract.Table{Schema: contract.Name{Text: other.Table.Schema.Text}, Name: contract.Name{Text: other.Table.Name.Text}}
		}
		other.Table.Schema, other.Table.Database = cmp.Or(place.Schema, other.Table.Schema), cmp.Or(place.Database, other.Table.Database)
		pair := compare.Pair{Contract: b.New.Contract, Base: compare.Side{Warehouse: p.Runner.Warehouses[b.Old.Warehouse], Table: b.Old.Table}, Other: other, Why: b.Why}
		for _, column := range o.key {
			pair.Key = append(pair.Key, contract.ParseName(column))
		}
		if o.noRows {
			pair.Key = nil
		} else if pair.Key == nil {
			pair.Key = compare.KeyOf(b.New.Contract)
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || strings.HasSuffix(path, ".json")
}

func (a *app) selectedContracts(o *compareOptions, args []string) (p *project.Project, builds []diff.Rebuilt, err error) {
	if o.schema == "" && o.warehouse == "" {
		return nil, nil, errors.New("say where the other build is with --schema or --warehouse, or give two manifests")
	}
	if p, err = a.loadProject(config.Needs{Warehouses: true}); err != nil {
		return nil, nil, err
	}
	suites, err := a.pick(p, append(*o.selected, args...), nil)
	for _, suite := range suites {
		isOtherBuild := suite.Warehouse == o.warehouse && o.schema == ""
		if item := (diff.Item{Contract: suite.Contract, Warehouse: suite.Warehouse}); suite.Contract.NoTableReason == "" && !isOtherBuild {
			builds = append(builds, diff.Rebuilt{Old: item, New: item})
		}
	}
	if err == nil && len(builds) == 0 {
		err = unchecked(errors.New("nothing was selected that has a table to compare"))
	}
	return p, builds, err
}

func (a *app) changedModels(o *compareOptions, oldPath, newPath string) (*project.Project, []diff.Rebuilt, error) {
	wanted, err := selector.Parse(*o.selected...)
	if err != nil {
		return nil, nil, err
	}
	var sets [2]*project.Project
	for i, side := range []struct{ path, warehouse string }{{oldPath, cmp.Or(o.baseWarehouse, o.warehouse)}, {newPath, cmp.Or(o.warehouse, o.baseWarehouse)}} {
		if a.findConfig() == "" {
			return nil, nil, errNoConfig
		}
		problems := &problem.List{}
		if sets[i], _, err = a.readProject([]string{side.path}, &sourceOptions{warehouse: side.warehouse}, config.Needs{Warehouses: true}, problems); cmp.Or(err, problems.Err()) != nil {
			return nil, nil, cmp.Or(err, problems.Err())
		}
		if !slices.ContainsFunc(sets[i].Declared().Items, func(item diff.Item) bool { return item.Node != nil && item.Node.Code != "" }) {
			return nil, nil, fmt.Errorf("%s holds no model's SQL, so nothing can be seen to have changed; give dbt's manifest.json", side.path)
		}
	}
	return sets[1], slices.DeleteFunc(diff.Rebuilds(sets[0].Declared().Items, sets[1].Declared().Items), func(b diff.Rebuilt) bool {
		return len(wanted) > 0 && !wanted.Matches(selector.Subject{Contract: b.New.Name, Warehouse: b.New.Warehouse, Group: b.New.Group, Tags: b.New.Tags, Owners: b.New.Owners})
	}), nil
}
