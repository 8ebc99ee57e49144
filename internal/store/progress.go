package store

import (
	"context"
	"time"
)

// NoteProgress records that the leader is getting its work done. It also shows that the store takes writes.
func (s *Store) NoteProgress(ctx context.Context) error {
	return s.transact(ctx, func(tx *Tx) error {
		return tx.exec(ctx, `UPDATE progress SET at = $1`, time.Now().UnixMilli())
	})
}

// LastProgress returns the time of the last NoteProgress, by that leader's clock.
func (q queries) LastProgress(ctx context.Context) (time.Time, error) {
	columns := func(at *time.Time) []any { return []any{fromMillis{at}} }
	return first(collect(ctx, q, columns, `SELECT at FROM progress`))
}
