package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/store"
)

// InvalidRequest is a request from a person that cannot be met as it stands.
type InvalidRequest struct{ error }

func refuse(format string, args ...any) error { return InvalidRequest{fmt.Errorf(format, args...)} }

// Acknowledge stops an open incident's reminders, until it gets worse.
func Acknowledge(ctx context.Context, s *store.Store, id string, ack incident.Acknowledgement) (inc store.Incident, err error) {
	err = s.Write(ctx, func(tx *store.Tx) error {
		if inc, err = tx.Incident(ctx, id); err != nil {
			return fmt.Errorf("incident %s: %w", id, err)
		}
		if inc.ResolvedAt != nil {
			return refuse("incident %s is already resolved", id)
		}
		inc.Acknowledged = &ack
		event := store.Event{At: ack.At, Event: "acknowledged", Detail: byline(ack.By, ack.Comment)}
		inc.Events = append(inc.Events, event)
		if err := tx.SaveIncident(ctx, &inc.Incident, ack.At); err != nil {
			return err
		}
		return tx.AddEvent(ctx, inc.ID, event)
	})
	return inc, err
}

func byline(by, comment string) string { return strings.TrimSuffix("by "+by+": "+comment, ": ") }

// longestSilence keeps a forgotten silence from hiding a table for good.
const longestSilence = 90 * 24 * time.Hour

// Silence holds back the messages about targets, each an incident's id or a
// selection. The caller gives the times and who asks. It also returns the open incidents that it covers.
func Silence(ctx context.Context, s *store.Store, targets []string, silence incident.Silence) (_ incident.Silence, covered int, err error) {
	switch length := silence.Until.Sub(silence.CreatedAt); {
	case len(targets) == 0:
		return silence, 0, refuse("say what to silence: an incident's id, or a selection such as orders, tag:hourly or '*'")
	case length <= 0 || length > longestSilence:
		return silence, 0, refuse("a silence must end in the future, and within 90 days")
	}
	silence.ID, silence.Select = store.NewID(), []string{}
	err = s.Write(ctx, func(tx *store.Tx) error {
		var about []string
		for _, target := range targets {
			inc, err := tx.Incident(ctx, target)
			switch {
			case err == nil:
				silence.Keys, about = append(silence.Keys, inc.Key), append(about, inc.Title())
			case !errors.Is(err, store.ErrNotFound):
				return err
			default:
				silence.Select, about = append(silence.Select, target), append(about, target)
			}
		}
		if _, err := selector.Parse(silence.Select...); err != nil {
			return InvalidRequest{err}
		}
		silence.About = strings.Join(about, " ")
		if covered, err = noteSilence(ctx, tx, silence, "until "+silence.Until.UTC().Format("2006-01-02 15:04 MST")+", "+byline(silence.By, silence.Comment)); err != nil {
			return err
		}
		return tx.SaveSilence(ctx, silence)
	})
	return silence, covered, err
}

// EndSilence ends a silence early.
func EndSilence(ctx context.Context, s *store.Store, id string, now time.Time) (silence incident.Silence, err error) {
	err = s.Write(ctx, func(tx *store.Tx) error {
		silences, err := tx.Silences(ctx, now)
		i := slices.IndexFunc(silences, func(s incident.Silence) bool { return strings.EqualFold(s.ID, id) })
		if err != nil || i < 0 {
			return fmt.Errorf("silence %s: %w", id, cmp.Or(err, store.ErrNotFound))
		}
		silence = silences[i]
		silence.Until = now
		return tx.SaveSilence(ctx, silence)
	})
	return silence, err
}

func noteSilence(ctx context.Context, tx *store.Tx, silence incident.Silence, detail string) (covered int, _ error) {
	watches, err := tx.IncidentStates(ctx)
	for _, watch := range watches {
		if err == nil && watch.Incident != nil && !incident.SilencedUntil([]incident.Silence{silence}, watch.Incident.Subject).IsZero() {
			covered++
			err = tx.AddEvent(ctx, watch.Incident.ID, store.Event{At: silence.CreatedAt, Event: "silenced", Detail: detail})
		}
	}
	return covered, err
}
