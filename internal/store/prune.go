package store

import (
	"context"
	"time"
)

// Prune deletes what is older than before. Open incidents and unsent messages stay, however old.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	cutoff := before.UnixMilli()
	// A few runs at a time, so that no write holds up an alert for long.
	for more := true; more; {
		err := s.Write(ctx, func(tx *Tx) error {
			deleted, err := collect(ctx, tx.queries, whole[int64],
				`DELETE FROM runs WHERE seq IN (SELECT seq FROM runs WHERE started_at < $1 ORDER BY started_at LIMIT 5) RETURNING seq`, cutoff)
			more = len(deleted) > 0
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.Write(ctx, func(tx *Tx) error {
		for _, statement := range []string{
			`DELETE FROM definitions WHERE used_at < $1`,
			`DELETE FROM latest WHERE finished_at < $1`,
			`DELETE FROM silences WHERE ends_at < $1`,
			`DELETE FROM outbox WHERE created_at < $1 AND state <> 'pending' AND incident_id NOT IN (SELECT id FROM incidents WHERE resolved_at IS NULL)`,
			`DELETE FROM incidents WHERE resolved_at < $1 AND id NOT IN (SELECT incident_id FROM outbox WHERE state = 'pending')`,
		} {
			if err := tx.exec(ctx, statement, cutoff); err != nil {
				return err
			}
		}
		if err := tx.exec(ctx, `DELETE FROM memories WHERE suite_key NOT IN (SELECT suite_key FROM latest)`); err != nil {
			return err
		}
		// Today's spending must outlast any retention, in any time zone.
		return tx.exec(ctx, `DELETE FROM spending WHERE day < $1`, before.AddDate(0, 0, -2).Format(time.DateOnly))
	})
}
