package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/service"
)

// errNothingBuilt means that a dbt build made no model that has a contract.
var errNothingBuilt = errors.New("nothing was selected: the build made nothing that has a contract; " +
	"--allow-empty makes that a success")

// selection holds the values of the --select flag.
type selection []string

func (a *app) selectFlag(cmd *cobra.Command) *selection {
	s := &selection{}
	cmd.Flags().StringArrayVarP((*[]string)(s), "select", "s", nil,
		"select contracts by name, glob, tag:NAME, owner:NAME or warehouse:NAME (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("select", a.completeContractNames)
	return s
}

func (a *app) completeContractNames(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	cfg, err := a.readConfig(config.Needs{}, &problem.List{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}

	var names []string
	for _, suite := range project.Load(cfg, &problem.List{}).Suites {
		names = append(names, suite.Contract.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// selectSuites returns the suites that match a selection.
func (a *app) selectSuites(p *project.Project, s selection) ([]*checks.Suite, error) {
	selected, err := a.selectAfter(contract.Build{}, p, s)
	return selected.Suites, err
}

// selectAfter returns what a selection takes after a dbt build, if there was one.
// Selecting nothing is an error, because a job that checks nothing must not look like a success.
func (a *app) selectAfter(build contract.Build, p *project.Project, s selection) (service.Selected, error) {
	parsed, err := selector.Parse(s...)
	if err != nil {
		return service.Selected{}, err
	}

	selected := service.Select(p, parsed, build)
	switch {
	case len(p.Suites) == 0:
		return selected, unchecked(errors.New(
			"nothing to check: the files hold no contract, constraint, test or freshness rule"))
	case selected.IsEmpty() && len(selected.Unmatched) == 0:
		return selected, unchecked(errNothingBuilt)
	case selected.IsEmpty():
		return selected, unchecked(errors.New("nothing was selected: " + strings.Join(selected.Unmatched, "; ")))
	}

	for _, message := range selected.Unmatched {
		a.notef("warning: %s", message)
	}
	return selected, nil
}

// selectSuitesIfAny is selectSuites for a report. Files with no contracts give an empty report, not an error, unless
// the user asked for a selection.
func (a *app) selectSuitesIfAny(p *project.Project, s selection) ([]*checks.Suite, error) {
	if len(p.Suites) == 0 && len(s) == 0 {
		return nil, nil
	}
	return a.selectSuites(p, s)
}
