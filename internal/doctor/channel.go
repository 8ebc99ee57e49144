package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/store"
)

// Notify sends a made-up incident to a destination, past the outbox so that a failure shows at once. On a pager it then resolves it.
func Notify(ctx context.Context, directory alert.Directory, destination string) Finding {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	channel, now := directory.Find(destination), time.Now().UTC()
	if channel.Send == nil {
		return Finding{Subject: destination, What: "test message", Status: checks.StatusWarn, Detail: "it has no recipients of its own; test it with --notify=ADDRESS"}
	}
	check := checks.Summary{ID: "test", Contract: "contractd test", Kind: contract.Other, Description: "nothing", Severity: contract.Warn}
	inc := &incident.Incident{
		ID: store.NewID(), Subject: incident.Subject{Key: "test", Contract: check.Contract}, Severity: contract.Warn, OpenedAt: now,
		Checks: []incident.Finding{{Result: checks.Result{Summary: check, Status: checks.StatusWarn, Evidence: checks.Evidence{Message: "this is a test from contractd doctor"}}}},
	}
	err := channel.Send(ctx, alert.Message{ID: "msg_test_" + store.NewID(), Event: incident.Opened, At: now, Incident: inc})
	if err == nil && channel.IsPager {
		err = channel.Send(ctx, alert.Message{ID: "msg_test_" + store.NewID(), Event: incident.Resolved, At: now, Incident: inc})
	}
	if err != nil {
		err = errors.New(directory.Redact(err.Error()))
	}
	return Examined(destination, "test message", "accepted; check that it arrived", err)
}
