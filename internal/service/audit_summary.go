package service

import (
	"context"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

// SummarizeAudit queues a finished audit's one message for each of its channels. No silence holds it back.
func SummarizeAudit(ctx context.Context, tx *store.Tx, run store.Run, name string, channels []string) error {
	results, err := tx.Results(ctx, run.ID, store.ResultFilter{Statuses: needingAttention()})
	if err != nil {
		return err
	}

	audit := &alert.Audit{
		Name:      name,
		RunID:     run.ID,
		Contracts: run.Contracts,
		Counts:    run.Counts,
		Checks:    make([]incident.Finding, len(results)),
	}
	for i, result := range results {
		audit.Checks[i].Result = result
	}
	for _, channel := range channels {
		tx.Enqueue(channel, alert.Message{Event: alert.Audited, At: run.FinishedAt, Audit: audit})
	}
	return nil
}

func needingAttention() []checks.Status {
	return []checks.Status{checks.StatusFail, checks.StatusError, checks.StatusWarn}
}
