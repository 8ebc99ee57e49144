package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const (
	contractsPerPage     = 15
	maxOverviewIncidents = 4
)

type overviewPage struct {
	// Incidents are the worst open incidents, and OpenCount counts all open incidents.
	Incidents []store.Incident
	OpenCount int
	// StuckChannels are the channels that are refusing messages.
	StuckChannels []string

	// Total, Counts and Stale cover all contracts, whatever the filter.
	Total  int
	Counts []stateCount
	// Stale includes the stale contracts whose last result was bad, which Counts has under that result.
	Stale int

	Filter     filter
	Owners     []string
	Warehouses []string
	States     []service.State
	Rows       []overviewRow
	Pager      pager
}

type stateCount struct {
	State service.State
	Count int
}

// serviceContract lets a row embed a service.Contract without hiding that type's Contract field from templates.
type serviceContract = service.Contract

type overviewRow struct {
	*serviceContract
	Strip   strip
	NextRun time.Time
}

type filter struct {
	Search, Owner, Warehouse string
	State                    service.State
}

// IsSet reports whether the filter has any condition.
func (f filter) IsSet() bool { return f != filter{} }

// matchesState lets the stale filter match every stale contract, even one in a worse state.
func (f filter) matchesState(state service.State, isStale bool) bool {
	return f.State == "" || f.State == state || (f.State == service.Stale && isStale)
}

func (f filter) matchesContract(c *service.Contract, searchWords []string) bool {
	if f.Owner != "" && !slices.Contains(c.Contract.Owners, f.Owner) {
		return false
	}
	if f.Warehouse != "" && c.Warehouse != f.Warehouse {
		return false
	}
	for _, word := range searchWords {
		if !strings.Contains(c.SearchText, word) {
			return false
		}
	}
	return true
}

func (s *Site) showOverview(v *visit) error {
	ctx := v.r.Context()
	all, err := s.service.Contracts(ctx)
	if err != nil {
		return err
	}
	stuckChannels, err := s.service.StuckChannels(ctx)
	if err != nil {
		return err
	}
	worstOpen := store.IncidentFilter{OpenOnly: true, WorstFirst: true, Limit: maxOverviewIncidents}
	incidents, err := s.service.Incidents(ctx, worstOpen)
	if err != nil {
		return err
	}

	page := overviewPage{
		Incidents:     incidents,
		OpenCount:     len(incidents),
		StuckChannels: stuckChannels,
		Total:         len(all.ByName),
		Filter:        readFilter(v.r.Form),
		Owners:        all.Owners,
		Warehouses:    all.Warehouses,
		States:        service.States(),
	}
	if len(incidents) == maxOverviewIncidents {
		page.OpenCount = max(len(incidents), len(all.Open))
	}

	matching := page.countAndFilter(all, v.Now)
	shown, links := paginate(v, "page", contractsPerPage, matching)
	page.Pager = links
	page.Rows, err = s.overviewRows(ctx, shown)
	if err != nil {
		return err
	}

	v.Title = "Overview"
	v.Section = "overview"
	return s.render(v, http.StatusOK, "overview", page)
}

func readFilter(form url.Values) filter {
	return filter{
		Search:    form.Get("q"),
		Owner:     form.Get("owner"),
		Warehouse: form.Get("warehouse"),
		State:     service.State(form.Get("state")),
	}
}

// countAndFilter sets Counts and Stale, and returns the contracts that match the filter, worst first.
func (p *overviewPage) countAndFilter(all service.Contracts, now time.Time) []*service.Contract {
	searchWords := strings.Fields(strings.ToLower(p.Filter.Search))
	counts := make([]int, len(p.States))
	matchingByState := make([][]*service.Contract, len(p.States))
	for _, c := range all.ByName {
		state := c.State(now)
		isStale := c.IsStale(now)
		i := slices.Index(p.States, state)

		counts[i]++
		if isStale {
			p.Stale++
		}
		if p.Filter.matchesState(state, isStale) && p.Filter.matchesContract(c, searchWords) {
			matchingByState[i] = append(matchingByState[i], c)
		}
	}

	for i, count := range counts {
		if count > 0 {
			p.Counts = append(p.Counts, stateCount{p.States[i], count})
		}
	}
	return slices.Concat(matchingByState...)
}

func (s *Site) overviewRows(ctx context.Context, contracts []*service.Contract) ([]overviewRow, error) {
	dueTimes, err := s.service.DueTimes(ctx, contracts)
	if err != nil {
		return nil, err
	}

	rows := make([]overviewRow, len(contracts))
	for i, c := range contracts {
		outcomes, err := s.service.Outcomes(ctx, c.Key, stripLength)
		if err != nil {
			return nil, err
		}
		rows[i] = overviewRow{serviceContract: c, Strip: newStrip(outcomes), NextRun: dueTimes[c.Key]}
	}
	return rows, nil
}
