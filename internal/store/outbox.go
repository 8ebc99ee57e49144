package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// The states of a message.
const (
	Pending   = "pending"
	Delivered = "delivered"
	Failed    = "failed"
)

// Delivery is the state of one message.
type Delivery struct {
	ID          string    `json:"id"`
	IncidentID  string    `json:"incident_id"`
	Channel     string    `json:"channel"`
	Event       string    `json:"event"`
	State       string    `json:"state"`
	Attempts    int       `json:"attempts"`
	CreatedAt   time.Time `json:"created_at"`
	AttemptedAt time.Time `json:"attempted_at,omitzero"`
	Error       string    `json:"error,omitempty"`
}

func (q queries) deliveries(ctx context.Context, where string, args ...any) ([]Delivery, error) {
	query := `SELECT id, incident_id, channel, event, state, attempts, created_at, attempted_at, error
		FROM outbox WHERE ` + where
	columns := func(d *Delivery) []any {
		return []any{
			&d.ID, &d.IncidentID, &d.Channel, &d.Event, &d.State, &d.Attempts,
			fromMillis{&d.CreatedAt}, fromMillis{&d.AttemptedAt}, &d.Error,
		}
	}
	return collect(ctx, q, columns, query, args...)
}

// Undelivered returns the newest messages that are still waiting or were given up on.
func (q queries) Undelivered(ctx context.Context, limit, offset int) ([]Delivery, error) {
	return q.deliveries(ctx, `state <> 'delivered' ORDER BY seq DESC LIMIT $1 OFFSET $2`, limit, offset)
}

// Backlog is how many of a channel's messages are in one state.
type Backlog struct {
	Channel string
	State   string
	Count   int
}

// Backlogs counts the messages that are pending, and those that were given up on.
func (q queries) Backlogs(ctx context.Context) ([]Backlog, error) {
	const query = `SELECT channel, 'pending', COUNT(*) FROM outbox WHERE state = 'pending' GROUP BY channel
		UNION ALL SELECT channel, 'failed', COUNT(*) FROM outbox WHERE state = 'failed' GROUP BY channel`
	columns := func(b *Backlog) []any { return []any{&b.Channel, &b.State, &b.Count} }
	return collect(ctx, q, columns, query)
}

// Enqueue puts a message in the outbox, under an id of its own.
func (tx *Tx) Enqueue(channel string, message alert.Message) {
	// No channel shows more checks than this, and the incident itself keeps them all.
	const maxChecks = 50
	message = message.Shortened(maxChecks)
	message.ID = "msg_" + NewID() + NewID()

	// A channel gets the messages of one thread in order.
	var thread, incidentID string
	switch {
	case message.Incident != nil:
		thread = message.Incident.Key
		incidentID = message.Incident.ID
	case message.Audit != nil:
		thread = "audit:" + message.Audit.Name
	default:
		thread = string(message.Event)
	}

	tx.insert(insertion{into: `outbox (id, thread, incident_id, channel, event, body, created_at, state)`},
		message.ID, thread, incidentID, channel, string(message.Event), toJSON(message), message.At.UnixMilli(), Pending)
}

// sendable is true of a message that is due at $1, unclaimed, and first in its thread.
const sendable = `state = 'pending' AND due_at <= $1 AND claimed_until <= $1 AND NOT EXISTS (
	SELECT 1 FROM outbox earlier
	WHERE earlier.state = 'pending' AND earlier.channel = outbox.channel
		AND earlier.thread = outbox.thread AND earlier.seq < outbox.seq)`

// Waiting implements alert.Outbox.
func (s *Store) Waiting(ctx context.Context, now time.Time) ([]string, error) {
	const query = `SELECT DISTINCT channel FROM outbox WHERE ` + sendable
	return collect(ctx, s.queries, oneColumn[string], query, now.UnixMilli())
}

// Claim implements alert.Outbox.
func (s *Store) Claim(
	ctx context.Context, channel string, minDigest int, now, until time.Time,
) ([]alert.QueuedMessage, error) {
	var messages []alert.QueuedMessage
	err := s.Write(ctx, func(tx *Tx) (err error) {
		messages, err = tx.nextMessages(ctx, channel, minDigest, now)
		if err != nil || len(messages) == 0 {
			return err
		}
		claimed, args := inList(s.queries, "id", messageIDs(messages), until.UnixMilli())
		return tx.exec(ctx, `UPDATE outbox SET claimed_until = $1 WHERE `+claimed, args...)
	})
	if err != nil {
		return nil, err
	}
	return messages, nil
}

// nextMessages returns the messages of a digest if there are at least minDigest, and otherwise at most one message.
// The least tried go first, so a message that always fails holds up only its own thread.
func (q queries) nextMessages(
	ctx context.Context, channel string, minDigest int, now time.Time,
) ([]alert.QueuedMessage, error) {
	columns := func(m *alert.QueuedMessage) []any { return []any{fromJSON{&m.Message}, &m.Attempts} }
	read := func(condition string, limit int) ([]alert.QueuedMessage, error) {
		query := `SELECT body, attempts FROM outbox
			WHERE channel = $2 AND ` + condition + ` ORDER BY attempts, seq LIMIT $3`
		return collect(ctx, q, columns, query, now.UnixMilli(), channel, limit)
	}

	if minDigest > 0 {
		const maxDigest = 2000
		digest, err := read(sendable+` AND incident_id <> ''`, maxDigest)
		if err != nil || len(digest) >= minDigest {
			return digest, err
		}
	}
	return read(sendable, 1)
}

// RecordAttempt implements alert.Outbox.
func (s *Store) RecordAttempt(ctx context.Context, messages []alert.QueuedMessage, attempt alert.Attempt) error {
	state := Pending
	if attempt.Error == "" {
		state = Delivered
	} else if attempt.RetryAt.IsZero() {
		state = Failed
	}

	dueAt := max(0, attempt.RetryAt.UnixMilli())
	tried, args := inList(s.queries, "id", messageIDs(messages), state, attempt.At.UnixMilli(), dueAt, attempt.Error)
	update := `UPDATE outbox
		SET state = $1, attempted_at = $2, due_at = $3, error = $4, attempts = attempts + 1, claimed_until = 0
		WHERE state = 'pending' AND ` + tried
	return s.unfenced().Write(ctx, func(tx *Tx) error { return tx.exec(ctx, update, args...) })
}

// ReleaseClaims frees the messages that a dead sender had taken.
func (tx *Tx) ReleaseClaims(ctx context.Context) error {
	return tx.exec(ctx, `UPDATE outbox SET claimed_until = 0 WHERE state = 'pending' AND claimed_until > 0`)
}

func messageIDs(messages []alert.QueuedMessage) []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.ID
	}
	return ids
}
