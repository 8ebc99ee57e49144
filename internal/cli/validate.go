package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/project"
)

func (a *app) validate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check the config and contract files, without connecting",
		Long:  "Check the config and its contracts, or the given paths, and report every problem at once.",
	}
	format, from := formatFlag(cmd), a.sourceFlags(cmd)
	from.fallback = project.AnyPlatform
	ignored := cmd.Flags().StringSlice("ignore", nil, "turn off the warnings with these `codes`")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		problems := &problem.List{}
		for _, code := range *ignored {
			if err := problems.Ignore(code); err != nil {
				return err
			}
		}
		p, _, err := a.readProject(paths, from, config.Everything(), problems)
		if _, inFiles := errors.AsType[problem.Errors](err); err != nil && !inFiles {
			return err
		}
		v := validation(p, problems)
		err = a.write(format, v, func(t report.Text) {
			for _, item := range problems.All() {
				a.notef("%s", item)
			}
			t.Validation(v)
		})
		if err == nil && !v.Valid {
			return exitError{code: exitBadInput}
		}
		return err
	}
	return cmd
}

func validation(p *project.Project, problems *problem.List) report.Validation {
	v := report.Validation{Problems: []report.Problem{}}
	if p != nil {
		for _, item := range p.Declared().Items {
			checks.LintContract(item.Contract, time.Now(), problems)
		}
		for _, suite := range p.Suites {
			suite.Lint(problems)
			v.Contracts, v.Checks = v.Contracts+1, v.Checks+len(suite.Checks)
		}
	}
	for _, item := range problems.All() {
		v.Problems = append(v.Problems, report.Problem{
			File: item.Pos.File, Line: item.Pos.Line, Column: item.Pos.Column, Within: item.Pos.Within, Message: item.Message, Warning: item.Warning, Code: item.Code,
		})
	}
	v.Valid = problems.Err() == nil
	return v
}
