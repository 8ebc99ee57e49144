package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/service"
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
	States       []service.State
	Rows         []overviewRow
	Pager        pager
}

type stateCount struct {
	State service.State
	N     int
}

// listed lets a row embed a service.Contract without hiding that contract's own Contract field from templates.
type listed = service.Contract

type overviewRow struct {
	*listed
	Strip strip
	Next  time.Time
}

type filter struct {
	Search, Owner, Warehouse string
	State                    service.State
}

// IsSet reports whether it leaves anything out.
func (f filter) IsSet() bool { return f != filter{} }

func (f filter) takes(e *service.Contract, words []string) bool {
	return (f.Owner == "" || slices.Contains(e.Contract.Owners, f.Owner)) && (f.Warehouse == "" || e.Warehouse == f.Warehouse) &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(e.SearchText, word) })
}

func (s *Site) overview(v *visit) error {
	ctx, form := v.r.Context(), v.r.Form
	l, err := s.service.Contracts(ctx)
	if err != nil {
		return err
	}
	page := overviewPage{
		Total: len(l.ByName), Owners: l.Owners, Warehouses: l.Warehouses, States: service.States(),
		Filter: filter{form.Get("q"), form.Get("owner"), form.Get("warehouse"), service.State(form.Get("state"))},
	}
	var shown []*service.Contract
	shown, page.Pager = paged(v, "page", contractsPerPage, page.sift(l, v.Now))
	if page.Stuck, err = s.service.StuckChannels(ctx); err != nil {
		return err
	}
	if page.Incidents, err = s.service.Incidents(ctx, store.IncidentFilter{OpenOnly: true, WorstFirst: true, Limit: incidentsOnTop}); err != nil {
		return err
	}
	if page.Open = len(page.Incidents); page.Open == incidentsOnTop {
		page.Open = max(page.Open, len(l.Open))
	}
	if page.Rows, err = s.rows(v, shown); err != nil {
		return err
	}
	v.Title, v.Section = "Overview", "overview"
	return s.render(v, http.StatusOK, "overview", page)
}

// sift counts the contracts by state, and returns those that the filter takes, worst first.
func (p *overviewPage) sift(l service.Contracts, now time.Time) []*service.Contract {
	words, counts, groups := strings.Fields(strings.ToLower(p.Filter.Search)), make([]int, len(p.States)), make([][]*service.Contract, len(p.States))
	for _, e := range l.ByName {
		state, isStale := e.State(now), e.IsStale(now)
		i := slices.Index(p.States, state)
		if counts[i]++; isStale {
			p.Stale++
		}
		if (p.Filter.State == "" || p.Filter.State == state || p.Filter.State == service.Stale && isStale) && p.Filter.takes(e, words) {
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

func (s *Site) rows(v *visit, contracts []*service.Contract) ([]overviewRow, error) {
	dueTimes, err := s.service.DueTimes(v.r.Context(), contracts)
	if err != nil {
		return nil, err
	}
	rows := make([]overviewRow, len(contracts))
	for i, c := range contracts {
		outcomes, err := s.service.Outcomes(v.r.Context(), c.Key, stripLength)
		if err != nil {
			return nil, err
		}
		rows[i] = overviewRow{listed: c, Strip: newStrip(outcomes), Next: dueTimes[c.Key]}
	}
	return rows, nil
}
