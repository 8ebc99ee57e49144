package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// Watches returns what is remembered of each subject that has an open incident or a streak, by key.
func (q queries) Watches(ctx context.Context) (map[string]alert.Watch, error) {
	incidents, err := collect(ctx, q, wholeJSON[alert.Incident], `SELECT body FROM incidents WHERE resolved_at IS NULL`)
	if err != nil {
		return nil, err
	}
	type keyed struct {
		key     string
		streaks map[string]alert.Streak
	}
	streaks, err := collect(ctx, q, func(k *keyed) []any { return []any{&k.key, fromJSON{&k.streaks}} }, `SELECT subject_key, body FROM streaks`)
	watches := map[string]alert.Watch{}
	for _, k := range streaks {
		watches[k.key] = alert.Watch{Streaks: k.streaks}
	}
	for _, incident := range incidents {
		watches[incident.Key] = alert.Watch{Incident: &incident, Streaks: watches[incident.Key].Streaks}
	}
	return watches, err
}

// SaveStreaks replaces a subject's streaks.
func (tx *Tx) SaveStreaks(ctx context.Context, key string, streaks map[string]alert.Streak) error {
	if len(streaks) == 0 {
		return tx.exec(ctx, `DELETE FROM streaks WHERE subject_key = $1`, key)
	}
	return tx.exec(ctx, `INSERT INTO streaks (subject_key, body) VALUES ($1, $2) ON CONFLICT (subject_key) DO UPDATE SET body = excluded.body`, key, toJSON(streaks))
}

// SaveIncident stores an incident as it now stands. A second open one for the same subject is refused.
func (tx *Tx) SaveIncident(ctx context.Context, incident *alert.Incident) error {
	var resolvedAt *int64
	if incident.ResolvedAt != nil {
		resolvedAt = new(incident.ResolvedAt.UnixMilli())
	}
	return tx.exec(ctx, `INSERT INTO incidents (id, subject_key, contract, opened_at, resolved_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET resolved_at = excluded.resolved_at, body = excluded.body`,
		incident.ID, incident.Key, incident.Contract, incident.OpenedAt.UnixMilli(), resolvedAt, toJSON(incident))
}

// Event is one step in an incident's life.
type Event struct {
	At     time.Time `json:"at"`
	Event  string    `json:"event"`
	Detail string    `json:"detail"`
}

// AddEvent appends to an incident's timeline.
func (tx *Tx) AddEvent(ctx context.Context, incidentID string, event Event) error {
	return tx.exec(ctx, `INSERT INTO incident_events (incident_id, at, event, detail) VALUES ($1, $2, $3, $4)`,
		incidentID, event.At.UnixMilli(), event.Event, event.Detail)
}

// Incident is an incident with its timeline and the state of its messages.
type Incident struct {
	alert.Incident
	Events   []Event    `json:"events"`
	Messages []Delivery `json:"messages"`
}

// IncidentFilter narrows a list of incidents.
type IncidentFilter struct {
	Contracts []string
	OpenOnly  bool
	Limit     int
}

// Incidents returns the newest incidents first.
func (q queries) Incidents(ctx context.Context, filter IncidentFilter) ([]Incident, error) {
	wanted, args := among("contract", filter.Contracts, filter.Limit)
	if filter.OpenOnly {
		wanted += " AND resolved_at IS NULL"
	}
	return q.incidents(ctx, `SELECT body FROM incidents WHERE `+wanted+` ORDER BY opened_at DESC, contract LIMIT $1`, args...)
}

func (q queries) incidents(ctx context.Context, query string, args ...any) ([]Incident, error) {
	incidents, err := collect(ctx, q, func(i *Incident) []any { return []any{fromJSON{&i.Incident}} }, query, args...)
	if err != nil {
		return nil, err
	}
	for i := range incidents {
		incident := &incidents[i]
		incident.Events, err = collect(ctx, q, func(e *Event) []any { return []any{fromMillis{&e.At}, &e.Event, &e.Detail} },
			`SELECT at, event, detail FROM incident_events WHERE incident_id = $1 ORDER BY seq`, incident.ID)
		if err != nil {
			return nil, err
		}
		if incident.Messages, err = q.deliveries(ctx, `incident_id = $1 ORDER BY seq`, incident.ID); err != nil {
			return nil, err
		}
	}
	return incidents, nil
}
