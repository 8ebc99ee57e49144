// Package oncall joins runs to the store and the incident rules. Its writes are
// made in the caller's transaction, so results, incidents and messages are
// stored together or not at all.
package oncall

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/store"
)

// Desk turns outcomes into incidents and messages.
type Desk struct {
	Router alert.Router
	// RemindEvery is zero for never.
	RemindEvery time.Duration
	// Pagers are the channels that take only incidents.
	Pagers []string
	// Unsure means that some file is broken, so a check that seems to have gone may only be unreadable.
	Unsure bool
}

// Change is an incident's event, for the log.
type Change struct {
	Event    alert.Event
	Incident *alert.Incident
}

// shift is one transaction's work at the desk.
type shift struct {
	Desk
	tx       *store.Tx
	at       time.Time
	watches  map[string]alert.Watch
	silences []alert.Silence
	changes  []Change
}

func (d Desk) begin(ctx context.Context, tx *store.Tx, at time.Time) (s *shift, err error) {
	s = &shift{Desk: d, tx: tx, at: at.UTC().Truncate(time.Millisecond)}
	if s.watches, err = tx.Watches(ctx); err != nil {
		return nil, err
	}
	s.silences, err = tx.Silences(ctx, at)
	return s, err
}

// Observe opens, updates and resolves the incidents of a run's contracts and warehouses.
func (d Desk) Observe(ctx context.Context, tx *store.Tx, outcomes []checks.Outcome, at time.Time) ([]Change, error) {
	s, err := d.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	byWarehouse := map[string][]checks.Outcome{}
	for _, outcome := range outcomes {
		byWarehouse[outcome.Suite.Warehouse] = append(byWarehouse[outcome.Suite.Warehouse], outcome)
		if err := s.observe(ctx, outcome); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byWarehouse)) {
		reach, budget := alert.WarehouseKey(name), alert.BudgetKey(name)
		next, event := s.watches[reach].StepWarehouse(name, byWarehouse[name], s.at, store.NewID())
		if err := s.save(ctx, reach, next, event); err != nil {
			return nil, err
		}
		next, event = s.watches[budget].StepBudget(name, byWarehouse[name], s.at, store.NewID())
		if err := s.save(ctx, budget, next, event); err != nil {
			return nil, err
		}
	}
	return s.changes, nil
}

func (s *shift) observe(ctx context.Context, outcome checks.Outcome) error {
	suite := outcome.Suite
	// These errors belong to one incident of the warehouse's.
	results := slices.DeleteFunc(slices.Clone(outcome.Results), func(r checks.Result) bool {
		return r.OverBudget || outcome.Unreachable != "" && r.Status == checks.StatusError
	})
	watch, watched := s.watches[suite.Key]
	if !watched && !slices.ContainsFunc(results, func(r checks.Result) bool { return r.Status.NeedsAttention() }) {
		return nil
	}
	seen := alert.Observation{Subject: SubjectOf(suite), Results: results, At: s.at, OpenAfter: suite.Contract.OpenAfter, NewID: store.NewID()}
	for _, check := range suite.All() {
		seen.Current = append(seen.Current, check.ID)
	}
	if s.Unsure && watch.Incident != nil {
		for _, finding := range watch.Incident.Checks {
			seen.Current = append(seen.Current, finding.ID)
		}
	}
	next, event := watch.Step(seen)
	return s.save(ctx, suite.Key, next, event)
}

// SubjectOf describes a contract for its incidents.
func SubjectOf(suite *checks.Suite) alert.Subject {
	c := suite.Contract
	return alert.Subject{
		Key: suite.Key, Contract: c.Name, Warehouse: suite.Warehouse, Table: suite.Dialect.Path(c.Table).String(),
		Group: c.Group, Owners: contract.Union(c.Owners), Tags: contract.Union(c.Tags), Downstream: c.Node.Downstream(),
	}
}

// Reloaded brings incidents into line with newly loaded files. With trouble, it
// reports that. Otherwise it resolves the incidents of whatever is no longer among subjects.
func (d Desk) Reloaded(ctx context.Context, tx *store.Tx, subjects map[string]bool, trouble string, at time.Time) ([]Change, error) {
	s, err := d.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.watches)) {
		// A contract that is missing because its file is broken has not been removed.
		if subjects[key] || trouble != "" {
			continue
		}
		seen := alert.Observation{At: s.at}
		if incident := s.watches[key].Incident; incident != nil {
			seen.Subject = incident.Subject
		}
		next, event := s.watches[key].Step(seen)
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
	}
	next, event := s.watches[alert.ConfigKey].StepConfig(trouble, s.at, store.NewID())
	if err := s.save(ctx, alert.ConfigKey, next, event); err != nil {
		return nil, err
	}
	return s.changes, tx.ReviewAll(ctx)
}

// Review sends what has come due without a run: reminders, and news that a silence held back.
func (d Desk) Review(ctx context.Context, tx *store.Tx, at time.Time) ([]Change, error) {
	s, err := d.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	due, err := tx.ToReview(ctx, at)
	for i := 0; err == nil && i < len(due); i++ {
		err = s.announce(ctx, due[i], "")
	}
	return s.changes, err
}

func (s *shift) save(ctx context.Context, key string, next alert.Watch, event alert.Event) error {
	if len(next.Streaks)+len(s.watches[key].Streaks) > 0 {
		if err := s.tx.SaveStreaks(ctx, key, next.Streaks); err != nil {
			return err
		}
	}
	if next.Incident == nil {
		return nil
	}
	return s.announce(ctx, next.Incident, event)
}

// announce stores an incident, with the messages and the line in its timeline that an event calls for.
func (s *shift) announce(ctx context.Context, incident *alert.Incident, event alert.Event) error {
	circumstances := alert.Circumstances{
		Now: s.at, Destinations: s.Router.Destinations(incident), RemindEvery: s.RemindEvery, SilencedUntil: alert.SilencedUntil(s.silences, incident.Subject),
	}
	sent, notices := incident.Notify(event, circumstances)
	if err := s.tx.SaveIncident(ctx, incident, incident.ReviewAt(circumstances)); err != nil {
		return err
	}
	for _, notice := range notices {
		if err := s.tx.Enqueue(ctx, notice.To, alert.Message{Event: notice.Event, At: s.at, Incident: incident}); err != nil {
			return err
		}
	}
	if event == "" && len(notices) > 0 {
		// A silence has ended, or a new route has come to match.
		if event = "notified"; sent == alert.Reminder {
			event = sent
		}
	}
	if event == "" {
		return nil
	}
	s.changes = append(s.changes, Change{event, incident})
	return s.tx.AddEvent(ctx, incident.ID, store.Event{At: s.at, Event: string(event), Detail: detail(incident)})
}

func detail(incident *alert.Incident) string {
	if incident.Resolution != "" {
		return incident.Resolution
	}
	const mostListed = 5
	var parts []string
	for _, finding := range incident.Checks[:min(len(incident.Checks), mostListed)] {
		parts = append(parts, finding.Description+": "+finding.Message)
	}
	if len(incident.Checks) > mostListed {
		parts = append(parts, "and more")
	}
	return alert.Cut(strings.Join(parts, "; "), 1000)
}
