package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

const notifyTimeout = 30 * time.Second

// Notify sends a made-up incident to a destination. It bypasses the outbox, so that a failure shows at once.
// On a pager, Notify then resolves the incident.
func Notify(ctx context.Context, directory alert.Directory, destination string) Finding {
	const what = "test message"
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()

	channel := directory.Find(destination)
	if channel.Send == nil {
		return Finding{
			Subject: destination,
			What:    what,
			Status:  checks.StatusWarn,
			Detail:  "it has no recipients of its own; test it with --notify=ADDRESS",
		}
	}

	now := time.Now().UTC()
	message := alert.Message{ID: newTestMessageID(), Event: incident.Opened, At: now, Incident: newTestIncident(now)}
	err := channel.Send(ctx, message)
	if err == nil && channel.IsPager {
		message.ID = newTestMessageID()
		message.Event = incident.Resolved
		err = channel.Send(ctx, message)
	}
	if err != nil {
		err = errors.New(directory.Redact(err.Error()))
	}
	return Examined(destination, what, "accepted; check that it arrived", err)
}

func newTestMessageID() string { return "msg_test_" + store.NewID() }

func newTestIncident(now time.Time) *incident.Incident {
	result := checks.Result{
		Summary: checks.Summary{
			ID:          "test",
			Contract:    "contractd test",
			Kind:        contract.Other,
			Description: "nothing",
			Severity:    contract.Warn,
		},
		Status:   checks.StatusWarn,
		Evidence: checks.Evidence{Message: "this is a test from contractd doctor"},
	}
	return &incident.Incident{
		ID:       store.NewID(),
		Subject:  incident.Subject{Key: "test", Contract: result.Contract},
		Severity: contract.Warn,
		OpenedAt: now,
		Checks:   []incident.Finding{{Result: result}},
	}
}
