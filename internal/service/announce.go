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
	silences, err := tx.Silences(ctx, at)
	at = at.UTC().Truncate(time.Millisecond)
	return &txState{Recorder: r, tx: tx, at: at, silences: silences}, err
}

// beginWithStates is begin that also reads the states of some subjects.
func (r Recorder) beginWithStates(ctx context.Context, tx *store.Tx, at time.Time, keys ...string) (*txState, error) {
	s, err := r.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	s.states, err = tx.IncidentStates(ctx, keys...)
	return s, err
}

// save stores a subject's next state, and announces its event.
func (s *txState) save(key string, next incident.Transition) {
	if len(next.Streaks)+len(s.states[key].Streaks) > 0 {
		s.tx.SaveStreaks(key, next.Streaks)
	}
	if next.Incident != nil {
		s.announce(next.Incident, next.Event)
	}
	if next.Event == incident.Resolved {
		next.Incident = nil
	}
	s.states[key] = next.State
}

// announce stores an incident, with the messages and the line in its timeline that an event calls for.
func (s *txState) announce(inc *incident.Incident, event incident.Event) {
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
		return
	}
	s.changes = append(s.changes, Change{event, inc})
	s.tx.AddEvent(inc.ID, store.Event{At: s.at, Event: string(event), Detail: timelineDetail(inc)})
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
