package alert

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"
)

// QueuedMessage is a message in the outbox.
type QueuedMessage struct {
	Message
	Attempts int
}

// Outbox holds messages until they are sent.
type Outbox interface {
	// Waiting lists the channels that have messages due at now.
	Waiting(ctx context.Context, now time.Time) ([]string, error)
	// Claim takes a channel's next due message, and keeps other senders off it until the given time. If minDigest or
	// more messages about incidents are due, it takes them all; a minDigest of zero turns that off. It never takes a
	// message while an earlier one about the same subject is pending.
	Claim(ctx context.Context, channel string, minDigest int, now, until time.Time) ([]QueuedMessage, error)
	// RecordAttempt records an attempt to send messages.
	RecordAttempt(ctx context.Context, messages []QueuedMessage, attempt Attempt) error
	// RecentIncidents returns the incidents that are open, or were resolved after since.
	RecentIncidents(ctx context.Context, since time.Time) ([]*incident.Incident, error)
}

// Attempt is the result of one try at sending.
type Attempt struct {
	At time.Time
	// Error is empty if the message was delivered.
	Error string
	// RetryAt is zero if there will be no other attempt.
	RetryAt time.Time
}
