package channel

import (
	"cmp"
	"context"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
)

const (
	pagerDutyEvents  = "https://events.pagerduty.com/v2/enqueue"
	pagerDutySummary = 1024
	pagerDutyPayload = 500_000
)

// PagerDuty configures a channel on the Events API v2.
func PagerDuty(settings alert.Settings) *alert.Channel {
	address := cmp.Or(ReadURL(settings.Get("url"), settings.Secret), pagerDutyEvents)
	key := settings.Require("routing_key", "give the service's integration key").Word()
	settings.Secret(key)
	return &alert.Channel{
		IsPager: true,
		// An integration key takes about 120 events a minute.
		Pace: 500 * time.Millisecond,
		Send: func(ctx context.Context, m alert.Message) error {
			return post(ctx, address, fitted(mostChecks, pagerDutyPayload, func(n int) any { return pagerDutyEvent(key, m.Shortened(n)) }), nil)
		},
	}
}

func pagerDutyEvent(key string, m alert.Message) object {
	i := m.Incident
	event := object{"routing_key": key, "dedup_key": "contractd-" + i.ID, "event_action": "resolve"}
	if m.Event == incident.Resolved {
		return event
	}
	c := newCard(m)
	summary := c.title
	if len(i.Checks) == 1 {
		summary += ": " + i.Checks[0].Message
	}
	event["event_action"], event["client"] = "trigger", "contractd"
	if c.link != "" {
		event["links"] = []object{{"href": c.link, "text": linkLabel}}
	}
	event["payload"] = object{
		"summary":        alert.Cut(oneLine(summary), pagerDutySummary),
		"source":         cmp.Or(i.Table, i.Warehouse, "contractd"),
		"severity":       severityName(i.Severity),
		"timestamp":      i.OpenedAt,
		"component":      i.Contract,
		"group":          i.Warehouse,
		"custom_details": object{"details": c.text(), "owners": i.Owners},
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
