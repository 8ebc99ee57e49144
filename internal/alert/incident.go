// Package alert decides when people are told, who is told, and tells them:
// pure incident rules, routing, the delivery loop, and a file per channel.
package alert

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// Subject is what an incident is about: one contract's table on one warehouse, or a whole warehouse.
type Subject struct {
	// Key is the same for all incidents about the subject. At most one of them is open.
	Key        string              `json:"key"`
	Contract   string              `json:"contract"`
	Warehouse  string              `json:"warehouse"`
	Table      string              `json:"table"`
	Group      string              `json:"group,omitempty"`
	Owners     []string            `json:"owners"`
	Tags       []string            `json:"tags"`
	Downstream []contract.Consumer `json:"downstream"`
}

// Incident is one problem, from its first failure until it is mended.
type Incident struct {
	ID string `json:"id"`
	Subject
	// Severity is the highest that it has reached.
	Severity contract.Severity `json:"severity"`
	// Checks are those that fail. Once it is resolved, they are those that did, with their last results.
	Checks []Finding `json:"checks"`
	// Mended are the checks that no longer fail, while others still do.
	Mended     []Finding  `json:"mended,omitempty"`
	OpenedAt   time.Time  `json:"opened_at"`
	ResolvedAt *time.Time `json:"resolved_at"`
	Resolution string     `json:"resolution,omitempty"`
	// Notified are the destinations that know of it, and so must hear how it ends.
	Notified []string `json:"notified"`
}

// Finding is a check in an incident.
type Finding struct {
	checks.Result
	// Since is when it first failed.
	Since time.Time `json:"since"`
	// Removed means that the check is no longer in the contract.
	Removed bool `json:"removed,omitempty"`
}

// Event is a reason to send a message.
type Event string

// The events.
const (
	Opened   Event = "opened"
	Updated  Event = "updated"
	Resolved Event = "resolved"
)

// Message is one notification. Its JSON is the body of a webhook.
type Message struct {
	// ID stays the same across retries.
	ID       string    `json:"id"`
	Event    Event     `json:"event"`
	At       time.Time `json:"at"`
	Incident *Incident `json:"incident"`
}

// Title names the subject for people.
func (s Subject) Title() string {
	if s.Contract == "" {
		return "warehouse " + s.Warehouse
	}
	return s.Contract
}

// Lists reports whether a check is among those that fail. A nil incident lists none.
func (i *Incident) Lists(checkID string) bool {
	return i != nil && slices.ContainsFunc(i.Checks, func(f Finding) bool { return f.ID == checkID })
}
