package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

// ResolveRemoved resolves the incidents of whatever is no longer in the project. A contract that now names another
// table keeps its incident until that table has been found, as the new name may be a typo. isDone is false until then.
func (r Recorder) ResolveRemoved(
	ctx context.Context, tx *store.Tx, at time.Time,
) (changes []Change, isDone bool, err error) {
	if r.LoadError != "" {
		// A contract that is missing because its file is broken has not been removed.
		return nil, true, nil
	}
	stored, err := tx.SubjectKeys(ctx)
	if err != nil {
		return nil, false, err
	}
	current := r.subjectKeys()
	removed := slices.DeleteFunc(stored, func(key string) bool { return current[key] })
	if len(removed) == 0 {
		return nil, true, nil
	}

	s, err := r.beginWithStates(ctx, tx, at, removed...)
	if err != nil {
		return nil, false, err
	}
	isUnfound, err := s.namesOfUnfoundTables(ctx)
	if err != nil {
		return nil, false, err
	}

	for _, key := range slices.Sorted(maps.Keys(s.states)) {
		state := s.states[key]
		seen := incident.Observation{At: s.at}
		if state.Incident != nil {
			seen.Subject = state.Incident.Subject
		}
		if !isUnfound[seen.Subject.Contract] {
			next, event := state.Step(seen)
			s.save(key, incident.Transition{State: incident.State{Incident: next.Incident}, Event: event})
		}
	}
	return s.changes, len(isUnfound) == 0, nil
}

// subjectKeys returns the key of everything in the project that can have an incident.
func (r Recorder) subjectKeys() map[string]bool {
	keys := map[string]bool{incident.ConfigKey: true}
	warehouses := map[string]bool{}
	for _, suite := range r.Project.Suites {
		keys[suite.Key] = true
		warehouses[suite.Warehouse] = true
	}
	for name := range warehouses {
		keys[incident.WarehouseKey(name)] = true
		keys[incident.BudgetKey(name)] = true
	}
	return keys
}

// namesOfUnfoundTables returns the names that are both in an incident of s and on a table that no run has found.
func (s *txState) namesOfUnfoundTables(ctx context.Context) (map[string]bool, error) {
	hasIncident := map[string]bool{}
	for _, state := range s.states {
		if state.Incident != nil {
			hasIncident[state.Incident.Contract] = true
		}
	}
	nameOf := map[string]string{}
	for _, suite := range s.Project.Suites {
		if hasIncident[suite.Contract.Name] && suite.Contract.NoTableReason == "" {
			nameOf[suite.Key] = suite.Contract.Name
		}
	}
	if len(nameOf) == 0 {
		return nil, nil
	}

	latest, err := s.tx.Latest(ctx, slices.Collect(maps.Keys(nameOf))...)
	isUnfound := map[string]bool{}
	for key, name := range nameOf {
		if last := latest[key].Checks; last == nil || last.Table == "" {
			isUnfound[name] = true
		}
	}
	return isUnfound, err
}
