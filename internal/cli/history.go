package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) history() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history [CONTRACT...]",
		Short:   "Show recent runs and incidents",
		Example: "  contractd history\n  contractd history 'fct_*' --limit 5\n  contractd history --run k3x9a2mfq7de",
	}
	format := formatFlag(cmd)
	limit := cmd.Flags().UintP("limit", "n", 20, "the most runs, and the most incidents, to show")
	runID := cmd.Flags().String("run", "", "show every result of the run with this `id`")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		ctx := cmd.Context()
		return a.withStore(ctx, func(s *store.Store) error {
			contracts, err := recordedContracts(ctx, s, patterns)
			if err != nil {
				return err
			}
			if *runID != "" {
				return a.showRun(ctx, s, *runID, contracts, format)
			}
			h, err := readHistory(ctx, s, contracts, int(min(*limit, 1<<20)))
			if err != nil {
				return unchecked(err)
			}
			return a.write(format, h, func(t report.Text) { t.History(h) })
		})
	}
	return cmd
}

// recordedContracts expands names and globs against the store, which also knows contracts that have since been removed.
func recordedContracts(ctx context.Context, s *store.Store, patterns []string) ([]string, error) {
	wanted, err := selector.Parse(patterns...)
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	names, err := s.ContractNames(ctx)
	names = slices.DeleteFunc(names, func(name string) bool { return !wanted.Matches(selector.Subject{Contract: name}) })
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("no recorded contract is named like %s", strings.Join(patterns, " or "))
	}
	return names, unchecked(err)
}

func (a *app) showRun(ctx context.Context, s *store.Store, id string, contracts []string, format *choice) (err error) {
	var run report.Run
	if run.Run, err = s.Run(ctx, strings.ToLower(id)); errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no run %s; contractd history lists them", id)
	} else if err != nil {
		return unchecked(err)
	}
	if run.Results, err = s.Results(ctx, run.ID, store.ResultFilter{Contracts: contracts}); err != nil {
		return unchecked(err)
	}
	return a.write(format, run, func(t report.Text) { t.Run(run, false) })
}

func readHistory(ctx context.Context, s *store.Store, contracts []string, limit int) (report.History, error) {
	h := report.History{Runs: []report.PastRun{}}
	runs, err := s.Runs(ctx, contracts, limit, 0)
	if err != nil {
		return h, err
	}
	for _, run := range runs {
		findings, err := s.Results(ctx, run.ID, store.ResultFilter{Contracts: contracts, Statuses: []checks.Status{checks.StatusFail, checks.StatusError, checks.StatusWarn}})
		if err != nil {
			return h, err
		}
		h.Runs = append(h.Runs, report.PastRun{Run: run, Findings: findings})
	}
	h.Incidents, err = s.Incidents(ctx, store.IncidentFilter{Contracts: contracts, Limit: limit})
	return h, err
}
