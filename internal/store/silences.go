package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"
)

// Silences returns the silences that are still in force at now, soonest to end first.
func (q queries) Silences(ctx context.Context, now time.Time) ([]incident.Silence, error) {
	const query = `SELECT body FROM silences WHERE ends_at > $1 ORDER BY ends_at, id`
	return collect(ctx, q, jsonColumn[incident.Silence], query, now.UnixMilli())
}

// SaveSilence adds or changes a silence, and makes every open incident due for a review.
func (tx *Tx) SaveSilence(ctx context.Context, silence incident.Silence) error {
	const upsert = `INSERT INTO silences (id, ends_at, body) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at, body = excluded.body`
	if err := tx.exec(ctx, upsert, silence.ID, silence.Until.UnixMilli(), toJSON(silence)); err != nil {
		return err
	}
	return tx.ReviewAll(ctx)
}
