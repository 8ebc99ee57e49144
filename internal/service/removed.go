package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/store"
)

// ResolveRemoved resolves the incidents of whatever is no longer in the project. An incident stays while a contract of
// much the same name has not found its table, as that may be a typo. isDone is false until then.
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
	mayBeMistyped, err := s.possiblyMistyped(ctx)
	if err != nil {
		return nil, false, err
	}

	for _, key := range slices.Sorted(maps.Keys(s.states)) {
		state := s.states[key]
		seen := incident.Observation{At: s.at}
		if state.Incident != nil {
			seen.Subject = state.Incident.Subject
		}
		if !mayBeMistyped[seen.Subject.Contract] {
			next, event := state.Step(seen)
			s.save(key, incident.Transition{State: incident.State{Incident: next.Incident}, Event: event})
		}
	}
	return s.changes, len(mayBeMistyped) == 0, nil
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

// possiblyMistyped returns the contracts among the incidents of s that resemble one whose table no run has found.
func (s *txState) possiblyMistyped(ctx context.Context) (map[string]bool, error) {
	unfound, err := s.namesOfUnfoundTables(ctx)
	names := map[string]bool{}
	for _, state := range s.states {
		if inc := state.Incident; inc != nil && inc.Contract != "" && problem.Closest(inc.Contract, unfound) != "" {
			names[inc.Contract] = true
		}
	}
	return names, err
}

func (s *txState) namesOfUnfoundTables(ctx context.Context) ([]string, error) {
	isFound, err := s.tx.FoundTables(ctx)
	var names []string
	for _, suite := range s.Project.Suites {
		if !isFound[suite.Key] && suite.Contract.NoTableReason == "" {
			names = append(names, suite.Contract.Name)
		}
	}
	return names, err
}
