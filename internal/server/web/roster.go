package web

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// The states that a contract has beside those of its results.
const (
	stale   = "stale"
	waiting = "waiting"
)

// states are in the order of the list: worst first.
func states() []string {
	return []string{"fail", "error", "warn", stale, waiting, "pass", "untestable"}
}

// entry is a contract with its last outcome.
type entry struct {
	*checks.Suite
	Table   string
	Last    store.Latest
	Open    store.OpenIncident
	edition string
	// staleAt is when its last result will be too old to go by.
	staleAt time.Time
	// words is what a search looks in, in lower case.
	words string
}

func (e *entry) isStale(now time.Time) bool { return !e.staleAt.IsZero() && now.After(e.staleAt) }

// State is never better than an open incident, and calls no pass a pass once it is old or the contract has other checks.
func (e *entry) State(now time.Time) string {
	switch status := e.Last.Status; {
	case status.NeedsAttention() || e.Open.ID != "":
		return string(checks.Worse(status, e.Open.Worst()))
	case e.isStale(now):
		return stale
	case status == "", e.Last.ContractHash != "" && e.Last.ContractHash != e.edition:
		return waiting
	case status == checks.StatusEnforced:
		return string(checks.StatusPass)
	}
	return string(e.Last.Status)
}

// listing is every contract as of one run. It never changes once made.
type listing struct {
	project            *project.Project
	seq                int64
	entries            []*entry
	places             map[string]int
	open               map[string]store.OpenIncident
	openAt             time.Time
	owners, warehouses []string
}

// roster keeps the listing, so that a page reads from the store only the contracts that have run since the last.
type roster struct {
	mu      sync.Mutex
	current listing
}

func (r *roster) get(ctx context.Context, s *store.Store, p *project.Project) (listing, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.current
	if l.project != p {
		l = newListing(p)
	}
	latest, seq, err := s.LatestSince(ctx, l.seq)
	if err != nil {
		return l, err
	}
	// Without a run, incidents change only with the files.
	if seq == l.seq && time.Since(l.openAt) < time.Second {
		return l, nil
	}
	if l.open, err = s.OpenIncidents(ctx); err != nil {
		return l, err
	}
	l.seq, l.openAt, l.entries = seq, time.Now(), slices.Clone(l.entries)
	for i, old := range l.entries {
		last, ran := latest[old.Key]
		if !ran && l.open[old.Key] == old.Open {
			continue
		}
		e, schedule := *old, p.Schedules[old.Key]
		if l.entries[i], e.Open = &e, l.open[e.Key]; ran {
			// A run may take as long as its interval, up to an hour, before it counts as missed.
			due := schedule.Next(last.FinishedAt)
			e.Last, e.staleAt = last, due.Add(min(schedule.Next(due).Sub(due), time.Hour)+time.Minute)
		}
	}
	r.current = l
	return l, nil
}

func newListing(p *project.Project) listing {
	l, owners := listing{project: p, places: map[string]int{}, warehouses: slices.Sorted(maps.Keys(p.Runner.Warehouses))}, map[string]bool{}
	for _, suite := range p.Suites {
		c := suite.Contract
		e := &entry{Suite: suite, edition: suite.ContractHash(), Table: suite.Dialect.Path(c.Table).String()}
		e.words = strings.ToLower(strings.Join(slices.Concat([]string{c.Name, e.Table, c.Group}, c.Owners, c.Tags), " "))
		l.entries = append(l.entries, e)
		for _, owner := range c.Owners {
			owners[owner] = true
		}
	}
	slices.SortStableFunc(l.entries, func(a, b *entry) int { return cmp.Compare(a.Contract.Name, b.Contract.Name) })
	for i, e := range l.entries {
		l.places[e.Key] = i
	}
	l.owners = slices.Sorted(maps.Keys(owners))
	return l
}

// find takes a contract's key, or its name for the sake of typed addresses.
func (l listing) find(keyOrName string) (*entry, error) {
	i, listed := l.places[keyOrName]
	if !listed {
		if i = slices.IndexFunc(l.entries, func(e *entry) bool { return strings.EqualFold(e.Contract.Name, keyOrName) }); i < 0 {
			return nil, store.ErrNotFound
		}
	}
	return l.entries[i], nil
}
