package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/store"
)

const (
	contractsPerPage = 15
	incidentsOnTop   = 4
)

type overviewPage struct {
	Incidents []store.Incident
	Open      int
	// Stuck are the channels that are refusing messages.
	Stuck []string
	// Counts are of all contracts, by state. Stale also counts those whose last word was bad.
	Counts       []stateCount
	Total, Stale int
	Filter       filter
	Owners       []string
	Warehouses   []string
	States       []string
	Rows         []overviewRow
	Pager        pager
}

type stateCount struct {
	State string
	N     int
}

type overviewRow struct {
	*entry
	Strip strip
	Next  time.Time
}

type filter struct {
	Search, Owner, Warehouse, State string
}

// IsSet reports whether it leaves anything out.
func (f filter) IsSet() bool { return f != filter{} }

func (f filter) takes(e *entry, words []string) bool {
	return (f.Owner == "" || slices.Contains(e.Contract.Owners, f.Owner)) && (f.Warehouse == "" || e.Warehouse == f.Warehouse) &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(e.words, word) })
}

func (s *Site) overview(v *visit) error {
	ctx, form := v.r.Context(), v.r.Form
	l, err := s.roster.get(ctx, s.store, v.Project)
	if err != nil {
		return err
	}
	page := overviewPage{
		Total: len(l.entries), Owners: l.owners, Warehouses: l.warehouses, States: states(),
		Filter: filter{form.Get("q"), form.Get("owner"), form.Get("warehouse"), form.Get("state")},
	}
	var shown []*entry
	shown, page.Pager = paged(v, "page", contractsPerPage, page.sift(l, v.Now))
	if page.Stuck, err = s.store.StuckChannels(ctx); err != nil {
		return err
	}
	if page.Incidents, err = s.store.Incidents(ctx, store.IncidentFilter{OpenOnly: true, WorstFirst: true, Limit: incidentsOnTop}); err != nil {
		return err
	}
	if page.Open = len(page.Incidents); page.Open == incidentsOnTop {
		page.Open = max(page.Open, len(l.open))
	}
	if page.Rows, err = s.rows(v, shown); err != nil {
		return err
	}
	v.Title, v.Section = "Overview", "overview"
	return s.render(v, http.StatusOK, "overview", page)
}

// sift counts the contracts by state, and returns those that the filter takes, worst first.
func (p *overviewPage) sift(l listing, now time.Time) []*entry {
	words, counts, groups := strings.Fields(strings.ToLower(p.Filter.Search)), make([]int, len(p.States)), make([][]*entry, len(p.States))
	for _, e := range l.entries {
		state, isStale := e.State(now), e.isStale(now)
		i := slices.Index(p.States, state)
		if counts[i]++; isStale {
			p.Stale++
		}
		if (p.Filter.State == "" || p.Filter.State == state || p.Filter.State == stale && isStale) && p.Filter.takes(e, words) {
			groups[i] = append(groups[i], e)
		}
	}
	for i, n := range counts {
		if n > 0 {
			p.Counts = append(p.Counts, stateCount{p.States[i], n})
		}
	}
	return slices.Concat(groups...)
}

func (s *Site) rows(v *visit, entries []*entry) (rows []overviewRow, _ error) {
	ctx, keys := v.r.Context(), []string{""}
	for _, e := range entries {
		keys = append(keys, e.Key)
	}
	due, err := s.store.DueTimes(ctx, keys)
	for i := 0; err == nil && i < len(entries); i++ {
		var outcomes []store.Outcome
		key := entries[i].Key
		outcomes, err = s.store.Outcomes(ctx, key, stripLength)
		rows = append(rows, overviewRow{entry: entries[i], Strip: newStrip(outcomes), Next: due[key]})
	}
	return rows, err
}
