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
}

// Change is an incident's event, for the log.
type Change struct {
	Event    alert.Event
	Incident *alert.Incident
}

// shift is one transaction's work at the desk.
type shift struct {
	Desk
	tx      *store.Tx
	at      time.Time
	watches map[string]alert.Watch
	changes []Change
}

func (d Desk) begin(ctx context.Context, tx *store.Tx, at time.Time) (*shift, error) {
	watches, err := tx.Watches(ctx)
	return &shift{Desk: d, tx: tx, at: at.UTC(), watches: watches}, err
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
		key := alert.WarehouseKey(name)
		next, event := s.watches[key].StepWarehouse(name, byWarehouse[name], s.at, store.NewID())
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
	}
	return s.changes, nil
}

func (s *shift) observe(ctx context.Context, outcome checks.Outcome) error {
	suite, results := outcome.Suite, outcome.Results
	if outcome.Unreachable != "" {
		// These errors belong to the warehouse's one incident.
		results = slices.DeleteFunc(slices.Clone(results), func(r checks.Result) bool { return r.Status == checks.StatusError })
	}
	watch, watched := s.watches[suite.Key]
	if !watched && !slices.ContainsFunc(results, func(r checks.Result) bool { return r.Status.NeedsAttention() }) {
		return nil
	}
	seen := alert.Observation{Subject: subjectOf(suite), Results: results, At: s.at, NewID: store.NewID()}
	for _, check := range suite.Checks {
		seen.Current = append(seen.Current, check.ID)
	}
	next, event := watch.Step(seen)
	return s.save(ctx, suite.Key, next, event)
}

func subjectOf(suite *checks.Suite) alert.Subject {
	c := suite.Contract
	return alert.Subject{
		Key: suite.Key, Contract: c.Name, Warehouse: suite.Warehouse, Table: suite.Dialect.Path(c.Table).String(),
		Group: c.Group, Owners: contract.Union(c.Owners), Tags: contract.Union(c.Tags), Downstream: c.Node.Downstream(),
	}
}

// Retire resolves the incidents of subjects that are no longer watched, such as a deleted contract.
func (d Desk) Retire(ctx context.Context, tx *store.Tx, watched func(key string) bool, at time.Time) ([]Change, error) {
	s, err := d.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.watches)) {
		if watched(key) {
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
	return s.changes, nil
}

func (s *shift) save(ctx context.Context, key string, next alert.Watch, event alert.Event) error {
	if len(next.Streaks)+len(s.watches[key].Streaks) > 0 {
		if err := s.tx.SaveStreaks(ctx, key, next.Streaks); err != nil {
			return err
		}
	}
	incident := next.Incident
	if incident == nil {
		return nil
	}
	if err := s.announce(ctx, incident, event); err != nil {
		return err
	}
	if err := s.tx.SaveIncident(ctx, incident); err != nil || event == "" {
		return err
	}
	s.changes = append(s.changes, Change{event, incident})
	return s.tx.AddEvent(ctx, incident.ID, store.Event{At: s.at, Event: string(event), Detail: detail(incident)})
}

// announce queues the event for all who know of the incident, and "opened" for each destination that doesn't yet.
func (s *shift) announce(ctx context.Context, incident *alert.Incident, event alert.Event) error {
	knew := incident.Notified
	if event != alert.Resolved {
		incident.Notified = contract.Union(knew, s.Router.Destinations(incident))
	}
	for _, channel := range incident.Notified {
		message := alert.Message{Event: event, At: s.at, Incident: incident}
		if !slices.Contains(knew, channel) {
			message.Event = alert.Opened
		}
		if message.Event == "" {
			continue
		}
		if err := s.tx.Enqueue(ctx, channel, message); err != nil {
			return err
		}
	}
	return nil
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
	return strings.Join(parts, "; ")
}
