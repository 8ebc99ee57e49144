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

	const into = `outbox (id, thread, incident_id, channel, event, body, created_at, state, own_priority)`
	tx.insert(insertion{into: into},
		message.ID, thread, incidentID, channel, string(message.Event), toJSON(message),
		message.At.UnixMilli(), Pending, int(message.Priority()))
}
