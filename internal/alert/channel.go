package alert

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/config/document"
)

// Channel sends messages to one place. Any error but a Failure that is Final is retried.
type Channel struct {
	Send func(ctx context.Context, message Message) error
	// Pace is the least time between two messages.
	Pace time.Duration
	// Digest, if set, sends a storm of messages as one. It is for people; a pager needs each.
	Digest func(ctx context.Context, messages []Message) error
	// Refresh, if set, repeats the state of incidents to a receiver that forgets them, each RefreshEvery.
	Refresh      func(ctx context.Context, incidents []*incident.Incident) error
	RefreshEvery time.Duration
	// IsPager means that every message opens or closes something at the receiver, so it takes no summaries.
	IsPager bool
	// Mail, if set, returns the channel with one address as its recipient.
	Mail func(address string) *Channel
}

// Settings is a channel's entry in the config.
type Settings struct {
	*document.Value
	// Secret marks text that must never be shown.
	Secret func(string)
}

// Configure reads a channel's own keys of its entry.
type Configure func(settings Settings) *Channel

// Failure is an error that says what to do about it.
type Failure struct {
	Err error
	// Final means that the receiver refused this very message, so sending it again is useless.
	Final bool
	// RetryAfter is how long the receiver asked us to wait.
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }
