// Package service joins runs to the store and the incident rules. Its writes are
// made in the caller's transaction, so results, incidents and messages are
// stored together or not at all.
package service

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/store"
)

// Recorder turns outcomes into incidents and messages.
type Recorder struct {
	Router incident.Router
	// RemindEvery is zero for never.
	RemindEvery time.Duration
	// Pagers are the channels that take only incidents.
	Pagers []string
	// Unsure means that some file is broken, so a check that seems to have gone may only be unreadable.
	Unsure bool
}

// Change is an incident's event, for the log.
type Change struct {
	Event    incident.Event
	Incident *incident.Incident
}

// txState is one transaction's work at the desk.
type txState struct {
	Recorder
	tx       *store.Tx
	at       time.Time
	watches  map[string]incident.State
	silences []incident.Silence
	changes  []Change
}

func (d Recorder) begin(ctx context.Context, tx *store.Tx, at time.Time) (s *txState, err error) {
	s = &txState{Recorder: d, tx: tx, at: at.UTC().Truncate(time.Millisecond)}
	if s.watches, err = tx.IncidentStates(ctx); err != nil {
		return nil, err
	}
	s.silences, err = tx.Silences(ctx, at)
	return s, err
}

// Observe opens, updates and resolves the incidents of a run's contracts and warehouses.
func (d Recorder) Observe(ctx context.Context, tx *store.Tx, outcomes []checks.Outcome, at time.Time) ([]Change, error) {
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
		reach, budget := incident.WarehouseKey(name), incident.BudgetKey(name)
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

func (s *txState) observe(ctx context.Context, outcome checks.Outcome) error {
	suite := outcome.Suite
	// These errors belong to one incident of the warehouse's.
	results := slices.DeleteFunc(slices.Clone(outcome.Results), func(r checks.Result) bool {
		return r.OverBudget || outcome.Unreachable != "" && r.Status == checks.StatusError
	})
	watch, watched := s.watches[suite.Key]
	if !watched && !slices.ContainsFunc(results, func(r checks.Result) bool { return r.Status.NeedsAttention() }) {
		return nil
	}
	seen := incident.Observation{Subject: SubjectOf(suite), Results: results, At: s.at, OpenAfter: suite.Contract.OpenAfter, NewID: store.NewID()}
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
func SubjectOf(suite *checks.Suite) incident.Subject {
	c := suite.Contract
	return incident.Subject{
		Key: suite.Key, Contract: c.Name, Warehouse: suite.Warehouse, Table: suite.Dialect.Path(c.Table).String(),
		Group: c.Group, Owners: contract.Union(c.Owners), Tags: contract.Union(c.Tags), Downstream: c.Node.Downstream(),
	}
}

// Reloaded brings incidents into line with newly loaded files. With trouble, it
// reports that. Otherwise it resolves the incidents of whatever is no longer among subjects.
func (d Recorder) Reloaded(ctx context.Context, tx *store.Tx, subjects map[string]bool, trouble string, at time.Time) ([]Change, error) {
	s, err := d.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.watches)) {
		// A contract that is missing because its file is broken has not been removed.
		if subjects[key] || trouble != "" {
			continue
		}
		seen := incident.Observation{At: s.at}
		if inc := s.watches[key].Incident; inc != nil {
			seen.Subject = inc.Subject
		}
		next, event := s.watches[key].Step(seen)
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
	}
	next, event := s.watches[incident.ConfigKey].StepConfig(trouble, s.at, store.NewID())
	if err := s.save(ctx, incident.ConfigKey, next, event); err != nil {
		return nil, err
	}
	return s.changes, tx.ReviewAll(ctx)
}

// Review sends what has come due without a run: reminders, and news that a silence held back.
func (d Recorder) Review(ctx context.Context, tx *store.Tx, at time.Time) ([]Change, error) {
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

func (s *txState) save(ctx context.Context, key string, next incident.State, event incident.Event) error {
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
func (s *txState) announce(ctx context.Context, inc *incident.Incident, event incident.Event) error {
	circumstances := incident.NotifyInput{
		Now: s.at, Destinations: s.Router.Destinations(inc), RemindEvery: s.RemindEvery, SilencedUntil: incident.SilencedUntil(s.silences, inc.Subject),
	}
	sent, notices := inc.Notify(event, circumstances)
	if err := s.tx.SaveIncident(ctx, inc, inc.ReviewAt(circumstances)); err != nil {
		return err
	}
	for _, notice := range notices {
		if err := s.tx.Enqueue(ctx, notice.To, alert.Message{Event: notice.Event, At: s.at, Incident: inc}); err != nil {
			return err
		}
	}
	if event == "" && len(notices) > 0 {
		// A silence has ended, or a new route has come to match.
		if event = "notified"; sent == incident.Reminder {
			event = sent
		}
	}
	if event == "" {
		return nil
	}
	s.changes = append(s.changes, Change{event, inc})
	return s.tx.AddEvent(ctx, inc.ID, store.Event{At: s.at, Event: string(event), Detail: detail(inc)})
}

func detail(inc *incident.Incident) string {
	if inc.Resolution != "" {
		return inc.Resolution
	}
	const mostListed = 5
	var parts []string
	for _, finding := range inc.Checks[:min(len(inc.Checks), mostListed)] {
		parts = append(parts, finding.Description+": "+finding.Message)
	}
	if len(inc.Checks) > mostListed {
		parts = append(parts, "and more")
	}
	return alert.Cut(strings.Join(parts, "; "), 1000)
}
