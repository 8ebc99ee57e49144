// Package incident holds the rules that open, update and resolve incidents, and decide whom to tell.
// It does no I/O, and is handed the time.
package incident

import (
	"fmt"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
)

// Event is something that happened to an incident. The zero value means that nothing did.
type Event string

// The events.
const (
	Opened   Event = "opened"
	Updated  Event = "updated"
	Reminder Event = "reminder"
	Resolved Event = "resolved"
)

// Subject is what an incident is about: one contract's table on one warehouse, a whole warehouse, its budget, or the config.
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
	// URL is its page. It is set only in messages, as they are sent.
	URL string `json:"url,omitempty"`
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
	Notified   []string  `json:"notified"`
	NotifiedAt time.Time `json:"notified_at,omitzero"`
	// Withheld means that a silence held back news, which is sent when it ends.
	Withheld     bool             `json:"withheld,omitempty"`
	Acknowledged *Acknowledgement `json:"acknowledged"`
	// OpenedFor is its first owner when it opened. Unlike Owners, it never changes.
	OpenedFor string `json:"opened_for,omitempty"`
	// Escalated means that it began as a warning.
	Escalated bool `json:"escalated,omitempty"`
}

// Finding is a check in an incident.
type Finding struct {
	checks.Result
	// Since is when it first failed.
	Since time.Time `json:"since,omitzero"`
	// Removed means that the check is no longer in the contract.
	Removed bool `json:"removed,omitempty"`
}

// Acknowledgement says that someone is on it, which stops the reminders.
type Acknowledgement struct {
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Comment string    `json:"comment,omitempty"`
}

// Title names the subject for people.
func (s Subject) Title() string {
	switch s.Key {
	case ConfigKey:
		return "contractd's config"
	case WarehouseKey(s.Warehouse):
		return "warehouse " + s.Warehouse
	case BudgetKey(s.Warehouse):
		return "the daily budget of " + s.Warehouse
	}
	return s.Contract
}

func (s Subject) selectable() selector.Subject {
	return selector.Subject{Contract: s.Contract, Warehouse: s.Warehouse, Group: s.Group, Tags: s.Tags, Owners: s.Owners}
}

// Headline says what is wrong in a few words.
func (i Incident) Headline() string { return i.HeadlineWithOmitted(0) }

// HeadlineWithOmitted is Headline for a copy from which some checks were left out.
func (i *Incident) HeadlineWithOmitted(omitted int) string {
	total := len(i.Checks) + omitted
	switch {
	case i.Key == WarehouseKey(i.Warehouse):
		return i.Title() + i.tense(" cannot be reached", " could not be reached")
	case i.Key == BudgetKey(i.Warehouse):
		return i.Title() + i.tense(" is spent", " was spent")
	case i.Key == ConfigKey:
		return i.Title() + i.tense(" is broken", " was broken")
	case i.ResolvedAt == nil && len(i.Checks) > 0 && !slices.ContainsFunc(i.Checks, func(f Finding) bool { return f.Status.Broken() }):
		return i.Title() + " cannot be checked"
	case total == 1 && len(i.Checks) == 1:
		return i.Title() + i.tense(" breaks ", " had trouble with ") + i.Checks[0].Description
	}
	return fmt.Sprintf("%s %s %d promises", i.Title(), i.tense("breaks", "had trouble with"), total)
}

func (i *Incident) tense(open, resolved string) string {
	if i.ResolvedAt != nil {
		return resolved
	}
	return open
}

// Worst is the worst status among its checks.
func (i *Incident) Worst() (worst checks.Status) {
	for _, f := range i.Checks {
		worst = checks.Worse(worst, f.Status)
	}
	return worst
}

// Since is when its first check began to fail, which can be before it opened.
func (i Incident) Since() time.Time {
	since := i.OpenedAt
	for _, f := range i.Checks {
		if !f.Since.IsZero() && f.Since.Before(since) {
			since = f.Since
		}
	}
	return since
}

// Find returns a check if it is among those that fail, or else the zero Finding. A nil incident has none.
func (i *Incident) Find(checkID string) Finding {
	for j := 0; i != nil && j < len(i.Checks); j++ {
		if i.Checks[j].ID == checkID {
			return i.Checks[j]
		}
	}
	return Finding{}
}
