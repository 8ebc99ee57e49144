package incident

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
)

// Notice is a message to send.
type Notice struct {
	To    string
	Event Event
}

// NotifyInput are all that Notify needs beside the incident.
type NotifyInput struct {
	Now time.Time
	// Destinations are where the routes send the incident now.
	Destinations []string
	// RemindEvery is zero for never.
	RemindEvery time.Duration
	// SilencedUntil is when the last silence that covers it ends.
	SilencedUntil time.Time
}

// Notify decides who hears of an event, or with "" whether anything is overdue.
// It returns the event that goes out, and notes in the incident who knows.
func (i *Incident) Notify(event Event, c NotifyInput) (Event, []Notice) {
	if event == Updated {
		// What was acknowledged is no longer the whole problem.
		i.Acknowledged = nil
	}
	knew := i.Notified
	switch {
	case event == Resolved:
		// A silence doesn't hold this back, or a page would stay open for ever.
	case c.SilencedUntil.After(c.Now):
		i.Withheld = i.Withheld || event != ""
		return "", nil
	default:
		if event == "" && i.Withheld {
			event = Updated
		} else if due := i.reminderAt(c); event == "" && !due.IsZero() && !due.After(c.Now) {
			event = Reminder
		}
		i.Notified, i.Withheld = contract.Union(knew, c.Destinations), false
	}
	if event != "" {
		i.NotifiedAt = c.Now
	}
	var notices []Notice
	for _, to := range i.Notified {
		if !slices.Contains(knew, to) {
			notices = append(notices, Notice{to, Opened})
		} else if event != "" {
			notices = append(notices, Notice{to, event})
		}
	}
	return event, notices
}

func (i *Incident) reminderAt(c NotifyInput) time.Time {
	if c.RemindEvery == 0 || i.Acknowledged != nil || i.NotifiedAt.IsZero() {
		return time.Time{}
	}
	return i.NotifiedAt.Add(c.RemindEvery)
}

// ReviewAt is when Notify may next have something to say with no new run. It is zero for never.
func (i *Incident) ReviewAt(c NotifyInput) time.Time {
	switch {
	case i.ResolvedAt != nil:
		return time.Time{}
	case c.SilencedUntil.After(c.Now):
		return c.SilencedUntil
	}
	return i.reminderAt(c)
}

// Silence holds back messages for a time. Incidents still open and resolve beneath it.
type Silence struct {
	ID string `json:"id"`
	// It covers what Select matches, and the subjects with these Keys.
	Select    []string  `json:"select"`
	Keys      []string  `json:"keys,omitempty"`
	About     string    `json:"about"`
	CreatedAt time.Time `json:"created_at"`
	Until     time.Time `json:"until"`
	By        string    `json:"by"`
	Comment   string    `json:"comment"`
}

// SilencedUntil returns when the last of the silences that cover a subject ends.
func SilencedUntil(silences []Silence, subject Subject) (until time.Time) {
	for _, s := range silences {
		selection, err := selector.Parse(s.Select...)
		covers := slices.Contains(s.Keys, subject.Key) || err == nil && len(selection) > 0 && selection.Matches(subject.selectable())
		if covers && s.Until.After(until) {
			until = s.Until
		}
	}
	return until
}
