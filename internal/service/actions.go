package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

// maxSilence keeps a forgotten silence from hiding a table for good.
const maxSilence = 90 * 24 * time.Hour

// Actor is who takes an action, and why.
type Actor struct {
	By      string `json:"by"`
	Comment string `json:"comment"`
}

func (a Actor) byline() string { return strings.TrimSuffix("by "+a.By+": "+a.Comment, ": ") }

// Acknowledge stops an open incident's reminders, until it gets worse.
func (s *Service) Acknowledge(ctx context.Context, id string, actor Actor) (store.Incident, error) {
	now := time.Now().UTC()
	var inc store.Incident
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		inc, err = tx.Incident(ctx, id)
		if err != nil {
			return fmt.Errorf("incident %s: %w", id, err)
		}
		if inc.ResolvedAt != nil {
			return Invalidf("incident %s is already resolved", id)
		}
		inc.Acknowledged = &incident.Acknowledgement{At: now, By: actor.By, Comment: actor.Comment}
		event := store.Event{At: now, Event: "acknowledged", Detail: actor.byline()}
		inc.Events = append(inc.Events, event)
		tx.SaveIncident(&inc.Incident, now)
		tx.AddEvent(inc.ID, event)
		return nil
	})
	return inc, err
}

// SilenceRequest asks for the messages about some targets to be held back.
type SilenceRequest struct {
	Actor
	// Targets are each an incident's id or a selection.
	Targets []string
	// The silence ends at Until or, if that is zero, after For.
	Until time.Time
	For   time.Duration
}

// Silence adds a silence. It also returns how many open incidents that covers.
func (s *Service) Silence(ctx context.Context, request SilenceRequest) (_ incident.Silence, covered int, _ error) {
	now := time.Now().UTC()
	silence := incident.Silence{
		ID:        store.NewID(),
		Select:    []string{},
		CreatedAt: now,
		Until:     request.Until.UTC(),
		By:        request.By,
		Comment:   request.Comment,
	}
	if request.Until.IsZero() {
		silence.Until = now.Add(request.For)
	}
	if len(request.Targets) == 0 {
		return silence, 0, Invalidf(
			"say what to silence: an incident's id, or a selection such as orders, tag:hourly or '*'")
	}
	if length := silence.Until.Sub(now); length <= 0 || length > maxSilence {
		return silence, 0, Invalidf("a silence must end in the future, and within 90 days")
	}

	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := resolveTargets(ctx, tx, &silence, request.Targets); err != nil {
			return err
		}
		detail := "until " + silence.Until.Format("2006-01-02 15:04 MST") + ", " + request.byline()
		covered, err = addToTimelines(ctx, tx, silence, detail)
		if err != nil {
			return err
		}
		return tx.SaveSilence(ctx, silence)
	})
	return silence, covered, err
}

// resolveTargets fills in what a silence covers. A target that is no incident's id is a selection.
func resolveTargets(ctx context.Context, tx *store.Tx, silence *incident.Silence, targets []string) error {
	var titles []string
	for _, target := range targets {
		inc, err := tx.Incident(ctx, target)
		switch {
		case err == nil:
			silence.Keys = append(silence.Keys, inc.Key)
			titles = append(titles, inc.Title())
		case errors.Is(err, store.ErrNotFound):
			silence.Select = append(silence.Select, target)
			titles = append(titles, target)
		default:
			return err
		}
	}
	if _, err := selector.Parse(silence.Select...); err != nil {
		return InvalidRequest{err}
	}
	silence.About = strings.Join(titles, " ")
	return nil
}

// addToTimelines notes a silence in each open incident that it covers, and counts those.
func addToTimelines(ctx context.Context, tx *store.Tx, silence incident.Silence, detail string) (int, error) {
	states, err := tx.IncidentStates(ctx)
	if err != nil {
		return 0, err
	}
	covered := 0
	for _, state := range states {
		if state.Incident == nil || !silence.Covers(state.Incident.Subject) {
			continue
		}
		covered++
		event := store.Event{At: silence.CreatedAt, Event: "silenced", Detail: detail}
		tx.AddEvent(state.Incident.ID, event)
	}
	return covered, nil
}

// EndSilence ends a silence early.
func (s *Service) EndSilence(ctx context.Context, id string) (incident.Silence, error) {
	now := time.Now().UTC()
	var silence incident.Silence
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		silences, err := tx.Silences(ctx, now)
		i := slices.IndexFunc(silences, func(other incident.Silence) bool { return strings.EqualFold(other.ID, id) })
		if err != nil || i < 0 {
			return fmt.Errorf("silence %s: %w", id, cmp.Or(err, ErrNotFound))
		}
		silence = silences[i]
		silence.Until = now
		return tx.SaveSilence(ctx, silence)
	})
	return silence, err
}
