package channel

import (
	"cmp"
	"context"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
)

const (
	pagerDutyEventsURL  = "https://events.pagerduty.com/v2/enqueue"
	maxPagerDutySummary = 1024
	maxPagerDutyPayload = 500_000
)

// PagerDuty configures a channel on the Events API v2.
func PagerDuty(settings alert.Settings) *alert.Channel {
	address := cmp.Or(ReadURL(settings.Get("url"), settings.Secret), pagerDutyEventsURL)
	key := settings.Require("routing_key", "give the service's integration key").Word()
	settings.Secret(key)

	return &alert.Channel{
		IsPager: true,
		// An integration key takes about 120 events a minute.
		MinInterval: 500 * time.Millisecond,
		Send: func(ctx context.Context, m alert.Message) error {
			render := func(n int) any { return pagerDutyEvent(key, m.Shortened(n)) }
			return post(ctx, address, fitJSON(maxChecks, maxPagerDutyPayload, render), nil)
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
