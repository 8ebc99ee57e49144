package channel

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
)

const (
	pagerDutyEventsURL  = "https://events.pagerduty.com/v2/enqueue"
	pagerDutyKeyLength  = 32
	maxPagerDutySummary = 1024
	maxPagerDutyPayload = 500_000
)

// PagerDuty configures a channel on the Events API v2.
func PagerDuty(settings alert.Settings) *alert.Channel {
	address := cmp.Or(ReadURL(settings.Get("url"), settings.Secret), pagerDutyEventsURL)
	keySetting := settings.Require("routing_key", "give the service's integration key")
	key := keySetting.Word()
	settings.Secret(key)
	if key != "" && len(key) != pagerDutyKeyLength {
		keySetting.Warnf("an integration key has %d characters, but this has %d; "+
			"copy it from the service's Events API v2 integration", pagerDutyKeyLength, len(key))
	}

	return &alert.Channel{
		Fingerprint: alert.NewFingerprint("pagerduty", withoutLogin(address), key),
		IsPager:     true,
		// An integration key takes about 120 events a minute.
		MinInterval: 500 * time.Millisecond,
		Send: func(ctx context.Context, m alert.Message) error {
			render := func(n int) any { return pagerDutyEvent(key, m.Shortened(n)) }
			err := post(ctx, address, fitJSON(maxChecks, maxPagerDutyPayload, render), nil)
			if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusBadRequest {
				// PagerDuty answers a wrong key with 400, and the key can still be corrected in time.
				return refusal
			}
			return err
		},
	}
}

func pagerDutyEvent(key string, m alert.Message) object {
	inc := m.Incident
	event := object{"routing_key": key, "dedup_key": "contractd-" + inc.ID, "event_action": "resolve"}
	if m.Event == incident.Resolved {
		return event
	}

	c := newCard(m)
	summary := c.title
	if len(inc.Checks) == 1 {
		summary += ": " + inc.Checks[0].Message
	}

	event["event_action"] = "trigger"
	event["client"] = "contractd"
	if c.link != "" {
		event["links"] = []object{{"href": c.link, "text": linkLabel}}
	}
	event["payload"] = object{
		"summary":        alert.Truncate(oneLine(summary), maxPagerDutySummary),
		"source":         cmp.Or(inc.Table, inc.Warehouse, "contractd"),
		"severity":       severityName(inc.Severity),
		"timestamp":      inc.OpenedAt,
		"component":      inc.Contract,
		"group":          inc.Warehouse,
		"custom_details": object{"details": c.text(), "owners": inc.Owners},
	}
	return event
}

// severityName is the word that PagerDuty and Prometheus users know.
func severityName(severity contract.Severity) string {
	if severity == contract.Warn {
		return "warning"
	}
	return "error"
}
