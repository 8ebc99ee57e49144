package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/project"
)

// sourceOptions say how to read contracts that are named on the command line.
type sourceOptions struct {
	platform, warehouse, schema string
	// fallback is the platform of files that name none.
	fallback string
}

func (a *app) sourceFlags(cmd *cobra.Command) *sourceOptions {
	o := &sourceOptions{}
	cmd.Flags().StringVar(&o.platform, "platform", "", "assume this kind of warehouse, with no connection")
	cmd.Flags().StringVar(&o.warehouse, "warehouse", "", "the configured warehouse that PATH is for, if there are several")
	cmd.Flags().StringVar(&o.schema, "schema", "", "the schema of the tables whose files name none")
	var names []string
	for _, platform := range a.Wiring.Platforms {
		names = append(names, platform.Name)
	}
	_ = cmd.RegisterFlagCompletionFunc("platform", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return o
}

// readProject reads the given paths, or else the config's contracts. It is
// offline with --platform, or when there are paths and no config.
func (a *app) readProject(paths []string, o *sourceOptions, needs config.Needs, problems *problem.List) (p *project.Project, offline bool, err error) {
	assumed := project.Offline{Platforms: a.Wiring.Platforms, Name: o.platform, Fallback: o.fallback}
	var sources []config.Source
	for _, path := range paths {
		sources = append(sources, config.Source{Path: path, Pos: problem.Pos{File: path}, Target: dbt.Target{Home: contract.Table{Schema: contract.ParseName(o.schema)}}})
	}
	if len(paths) > 0 && (o.platform != "" || a.findConfig() == "") {
		p, err = project.LoadOffline(&config.Config{Sources: sources}, assumed, problems)
		return p, true, err
	}
	if o.platform != "" {
		needs = config.Needs{}
	}
	cfg, err := a.readConfig(needs, problems)
	switch {
	case err != nil:
		return nil, false, err
	case o.platform != "":
		p, err = project.LoadOffline(cfg, assumed, problems)
		return p, true, err
	case len(paths) > 0 && problems.Err() == nil:
		if err := assign(sources, cfg, o.warehouse); err != nil {
			return nil, false, err
		}
		cfg.Sources, cfg.Overrides = sources, nil
	}
	return project.Load(cfg, problems), false, nil
}

// assign gives paths from the command line a warehouse, and the default schema of the config's own contracts on it.
func assign(sources []config.Source, cfg *config.Config, wanted string) error {
	var names []string
	for _, w := range cfg.Warehouses {
		names = append(names, w.Name)
	}
	if len(names) == 1 {
		wanted = cmp.Or(wanted, names[0])
	}
	if !slices.Contains(names, wanted) {
		return errors.New("say which warehouse this is for with --warehouse " + problem.Hint(wanted, names))
	}
	for i := range sources {
		sources[i].Warehouse = wanted
		target := cfg.TargetOf(wanted)
		for _, own := range cfg.Sources {
			if own.Warehouse == wanted {
				target, sources[i].Server, sources[i].SkipTests = own.Target, own.Server, own.SkipTests
			}
		}
		target.Home = sources[i].Target.Home.WithDefaults(target.Home)
		sources[i].Target = target
	}
	return nil
}

// parseSchema reads a schema or database.schema. what names it in the error.
func parseSchema(what, text string) (contract.Table, error) {
	parts, rest, ok := contract.CutTable(text)
	if text != "" && (!ok || rest != "" || parts.Database.Text != "") {
		return parts, errors.New(what + " takes a schema, or database.schema")
	}
	return contract.Table{Database: parts.Schema, Schema: parts.Name}, nil
}

func unknownWarehouse(p *project.Project, name string) error {
	return fmt.Errorf("unknown warehouse %q %s", name, problem.Hint(name, slices.Sorted(maps.Keys(p.Runner.Warehouses))))
}
