package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"
)

// Silences returns those that are still in force at now, soonest to end first.
func (q queries) Silences(ctx context.Context, now time.Time) ([]incident.Silence, error) {
	return collect(ctx, q, wholeJSON[incident.Silence], `SELECT body FROM silences WHERE ends_at > $1 ORDER BY ends_at, id`, now.UnixMilli())
}

// SaveSilence adds or changes a silence.
func (tx *Tx) SaveSilence(ctx context.Context, silence incident.Silence) error {
	err := tx.exec(ctx, `INSERT INTO silences (id, ends_at, body) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at, body = excluded.body`,
		silence.ID, silence.Until.UnixMilli(), toJSON(silence))
	if err != nil {
		return err
	}
	return tx.ReviewAll(ctx)
}
