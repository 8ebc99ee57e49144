package store

import (
	"context"
	"time"
)

// Prune deletes what is older than before. Open incidents and unsent messages stay, however old.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	if err := s.pruneRuns(ctx, before); err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error { return tx.pruneOtherTables(ctx, before) })
}

// pruneRuns deletes a few runs in each transaction, so that no write holds up an alert for long.
func (s *Store) pruneRuns(ctx context.Context, before time.Time) error {
	const deleteOldest = `DELETE FROM runs
		WHERE seq IN (SELECT seq FROM runs WHERE started_at < $1 ORDER BY started_at LIMIT 5) RETURNING seq`
	for {
		var deleted []int64
		err := s.Write(ctx, func(tx *Tx) (err error) {
			deleted, err = collect(ctx, tx.queries, oneColumn[int64], deleteOldest, before.UnixMilli())
			return err
		})
		if err != nil || len(deleted) == 0 {
			return err
		}
	}
}

func (tx *Tx) pruneOtherTables(ctx context.Context, before time.Time) error {
	statements := []string{
		`DELETE FROM definitions WHERE used_at < $1`,
		`DELETE FROM latest WHERE finished_at < $1`,
		`DELETE FROM silences WHERE ends_at < $1`,
		`DELETE FROM outbox WHERE created_at < $1 AND state <> 'pending'
			AND incident_id NOT IN (SELECT id FROM incidents WHERE resolved_at IS NULL)`,
		`DELETE FROM incidents WHERE resolved_at < $1
			AND id NOT IN (SELECT incident_id FROM outbox WHERE state = 'pending')`,
	}
	for _, statement := range statements {
		if err := tx.exec(ctx, statement, before.UnixMilli()); err != nil {
			return err
		}
	}

	if err := tx.exec(ctx, `DELETE FROM memories WHERE suite_key NOT IN (SELECT suite_key FROM latest)`); err != nil {
		return err
	}

	// Today's spending must outlast any retention, in any time zone.
	return tx.exec(ctx, `DELETE FROM spending WHERE day < $1`, before.AddDate(0, 0, -2).Format(time.DateOnly))
}
