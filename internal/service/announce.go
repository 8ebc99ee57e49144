package service

import (
	"context"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

// notifiedLate is the timeline's event for a message that follows the end of a silence, or a new route.
const notifiedLate incident.Event = "notified"

// txState is a Recorder's work in one transaction.
type txState struct {
	Recorder
	tx       *store.Tx
	at       time.Time
	states   map[string]incident.State
	silences []incident.Silence
	changes  []Change
}

func (r Recorder) begin(ctx context.Context, tx *store.Tx, at time.Time) (*txState, error) {
	states, err := tx.IncidentStates(ctx)
	if err != nil {
		return nil, err
	}
	silences, err := tx.Silences(ctx, at)
	at = at.UTC().Truncate(time.Millisecond)
	return &txState{Recorder: r, tx: tx, at: at, states: states, silences: silences}, err
}

// save stores a subject's next state, and announces its event.
func (s *txState) save(ctx context.Context, key string, next incident.State, event incident.Event) error {
	if len(next.Streaks)+len(s.states[key].Streaks) > 0 {
		s.tx.SaveStreaks(key, next.Streaks)
	}
	if next.Incident == nil {
		return nil
	}
	return s.announce(ctx, next.Incident, event)
}

// announce stores an incident, with the messages and the line in its timeline that an event calls for.
func (s *txState) announce(ctx context.Context, inc *incident.Incident, event incident.Event) error {
	alerts := s.Project.Config.Alerts
	input := incident.NotifyInput{
		Now:           s.at,
		Destinations:  alerts.Router.Destinations(inc),
		RemindEvery:   alerts.RemindEvery,
		SilencedUntil: incident.SilencedUntil(s.silences, inc.Subject),
	}
	decision := incident.Decide(inc, event, input)
	inc.NoteDecision(event, decision, s.at)
	s.tx.SaveIncident(inc, inc.ReviewAt(input))
	for _, notice := range decision.Notices {
		message := alert.Message{Event: notice.Event, At: s.at, Incident: inc}
		s.tx.Enqueue(notice.To, message)
	}

	event = timelineEvent(event, decision)
	if event == incident.NoEvent {
		return nil
	}
	s.changes = append(s.changes, Change{event, inc})
	s.tx.AddEvent(inc.ID, store.Event{At: s.at, Event: string(event), Detail: timelineDetail(inc)})
	return nil
}

func timelineEvent(event incident.Event, decision incident.Decision) incident.Event {
	switch {
	case event != incident.NoEvent, len(decision.Notices) == 0:
		return event
	case decision.Reason == incident.ReminderDue:
		return incident.Reminder
	}
	return notifiedLate
}

func timelineDetail(inc *incident.Incident) string {
	if inc.Resolution != "" {
		return inc.Resolution
	}
	const maxListed = 5
	var parts []string
	for _, finding := range inc.Checks[:min(len(inc.Checks), maxListed)] {
		parts = append(parts, finding.Description+": "+finding.Message)
	}
	if len(inc.Checks) > maxListed {
		parts = append(parts, "and more")
	}
	return alert.Truncate(strings.Join(parts, "; "), 1000)
}
