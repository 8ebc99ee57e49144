package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/service"
)

var errNoConfig = errors.New("there is no contractd.yaml here; write one with contractd init, name one with -c FILE, or try contractd demo")

// findConfig returns the config's path, or "" if none was named and there is none here.
func (a *app) findConfig() string {
	if named := cmp.Or(a.configPath, os.Getenv("CONTRACTD_CONFIG")); named != "" {
		return named
	}
	for _, name := range []string{"contractd.yaml", "contractd.yml"} {
		if _, err := os.Stat(name); err == nil {
			return name
		}
	}
	return ""
}

// readConfig returns nil only with an error. Mistakes that leave part of it readable are in problems.
func (a *app) readConfig(needs config.Needs, problems *problem.List) (*config.Config, error) {
	path := a.findConfig()
	if path == "" {
		return nil, errNoConfig
	}
	if cfg := config.Read(path, a.Wiring, needs, problems); cfg != nil {
		return cfg, nil
	}
	return nil, problems.Err()
}

// optionalConfig is an empty config where there is none.
func (a *app) optionalConfig(needs config.Needs) (*config.Config, error) {
	problems := &problem.List{}
	cfg, err := a.readConfig(needs, problems)
	if errors.Is(err, errNoConfig) {
		return &config.Config{}, nil
	}
	return cfg, cmp.Or(err, problems.Err())
}

// loadProject reads the config and its contracts, and prints any warnings.
func (a *app) loadProject(needs config.Needs) (*project.Project, error) {
	problems := &problem.List{}
	cfg, err := a.readConfig(needs, problems)
	if err != nil {
		return nil, err
	}
	p := project.Load(cfg, problems)
	return p, a.reportProblems(problems)
}

// reportProblems prints the warnings and returns the errors.
func (a *app) reportProblems(problems *problem.List) error {
	for _, p := range problems.All() {
		if p.Warning {
			a.notef("%s", p)
		}
	}
	return problems.Err()
}

// withService opens the config's store without reading any contract.
func (a *app) withService(ctx context.Context, work func(s *service.Service) error) error {
	problems := &problem.List{}
	cfg, err := a.readConfig(config.Needs{Store: true}, problems)
	if err = cmp.Or(err, problems.Err()); err != nil {
		return err
	}
	s, err := service.Open(ctx, cfg.Store, nil)
	if err != nil {
		return unchecked(err)
	}
	defer s.Close()
	return work(s)
}

// selection is the --select flag.
type selection []string

func (a *app) selectFlag(cmd *cobra.Command) *selection {
	s := &selection{}
	cmd.Flags().StringArrayVarP((*[]string)(s), "select", "s", nil, "only these contracts: a name, a glob, tag:NAME, owner:NAME or warehouse:NAME; repeat for more")
	_ = cmd.RegisterFlagCompletionFunc("select", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		if cfg, err := a.readConfig(config.Needs{}, &problem.List{}); err == nil {
			for _, suite := range project.Load(cfg, &problem.List{}).Suites {
				names = append(names, suite.Contract.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return s
}

// errNothingBuilt is a build that touched no contract.
var errNothingBuilt = errors.New("nothing was selected: the build made nothing that has a contract; --allow-empty makes that a success")

// pick applies a selection, and a build unless built is nil. Selecting nothing is an error, since a job that checks nothing must not look green.
func (a *app) pick(p *project.Project, s selection, built []string) ([]*checks.Suite, error) {
	parsed, err := selector.Parse(s...)
	if err != nil {
		return nil, err
	}
	picked, unmatched := service.Select(p, parsed, built)
	switch {
	case len(p.Suites) == 0:
		return nil, unchecked(errors.New("nothing to check: the files hold no contract, constraint, test or freshness rule"))
	case len(picked) == 0 && len(unmatched) == 0:
		return nil, unchecked(errNothingBuilt)
	case len(picked) == 0:
		return nil, unchecked(errors.New("nothing was selected: " + strings.Join(unmatched, "; ")))
	}
	for _, complaint := range unmatched {
		a.notef("warning: %s", complaint)
	}
	return picked, nil
}
