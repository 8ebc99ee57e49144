package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// Recorder turns outcomes into incidents and messages. It writes in the caller's transaction,
// so results, incidents and messages are stored together or not at all.
type Recorder struct {
	Project *project.Project
	// LoadError is set while some file is broken. A check that seems to have gone may then only be unreadable.
	LoadError string
}

// Change is an incident's event, for the log.
type Change struct {
	Event    incident.Event
	Incident *incident.Incident
}

// Observe opens, updates and resolves the incidents of a run's contracts and warehouses.
func (r Recorder) Observe(
	ctx context.Context, tx *store.Tx, outcomes []checks.Outcome, at time.Time,
) ([]Change, error) {
	s, err := r.begin(ctx, tx, at)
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
		key := incident.WarehouseKey(name)
		next, event := s.states[key].StepWarehouse(name, byWarehouse[name], s.at, store.NewID())
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
		key = incident.BudgetKey(name)
		next, event = s.states[key].StepBudget(name, byWarehouse[name], s.at, store.NewID())
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
	}
	return s.changes, nil
}

func (s *txState) observe(ctx context.Context, outcome checks.Outcome) error {
	suite := outcome.Suite
	// These errors belong to one incident of the warehouse's.
	results := slices.DeleteFunc(slices.Clone(outcome.Results), func(r checks.Result) bool {
		return r.OverBudget || (outcome.Unreachable != "" && r.Status == checks.StatusError)
	})
	state, known := s.states[suite.Key]
	if !known && !slices.ContainsFunc(results, func(r checks.Result) bool { return r.Status.NeedsAttention() }) {
		return nil
	}
	seen := incident.Observation{
		Subject:   incident.SubjectOf(suite),
		Results:   results,
		At:        s.at,
		OpenAfter: suite.Contract.OpenAfter,
		NewID:     store.NewID(),
	}
	for _, check := range suite.All() {
		seen.Current = append(seen.Current, check.ID)
	}
	if s.LoadError != "" && state.Incident != nil {
		for _, finding := range state.Incident.Checks {
			seen.Current = append(seen.Current, finding.ID)
		}
	}
	next, event := state.Step(seen)
	return s.save(ctx, suite.Key, next, event)
}

// Reloaded brings incidents into line with newly loaded files. It reports a load error, if there is one.
// Otherwise it resolves the incidents of whatever is no longer in the project.
func (r Recorder) Reloaded(ctx context.Context, tx *store.Tx, at time.Time) ([]Change, error) {
	if err := followChannels(ctx, tx, r.Project.Config.Alerts, at); err != nil {
		return nil, err
	}
	s, err := r.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	subjects := subjectKeys(r.Project)
	for _, key := range slices.Sorted(maps.Keys(s.states)) {
		// A contract that is missing because its file is broken has not been removed.
		if subjects[key] || r.LoadError != "" {
			continue
		}
		seen := incident.Observation{At: s.at}
		if inc := s.states[key].Incident; inc != nil {
			seen.Subject = inc.Subject
		}
		next, event := s.states[key].Step(seen)
		if err := s.save(ctx, key, next, event); err != nil {
			return nil, err
		}
	}
	next, event := s.states[incident.ConfigKey].StepConfig(r.LoadError, s.at, store.NewID())
	if err := s.save(ctx, incident.ConfigKey, next, event); err != nil {
		return nil, err
	}
	return s.changes, tx.ReviewAll(ctx)
}

// subjectKeys returns the key of everything in a project that can have an incident.
func subjectKeys(p *project.Project) map[string]bool {
	keys := map[string]bool{incident.ConfigKey: true}
	for _, suite := range p.Suites {
		keys[suite.Key] = true
		keys[incident.WarehouseKey(suite.Warehouse)] = true
		keys[incident.BudgetKey(suite.Warehouse)] = true
	}
	return keys
}

// Review sends what has come due without a run: reminders, and news that a silence held back.
func (r Recorder) Review(ctx context.Context, tx *store.Tx, at time.Time) ([]Change, error) {
	s, err := r.begin(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	due, err := tx.ToReview(ctx, at)
	if err != nil {
		return nil, err
	}
	for _, inc := range due {
		if err := s.announce(ctx, inc, incident.NoEvent); err != nil {
			return nil, err
		}
	}
	return s.changes, nil
}
