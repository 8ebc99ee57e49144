package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const (
	clausesPerPage = 50
	mostConsumers  = 30
)

type contractPage struct {
	overviewRow
	Schedule string
	Stale    bool
	// Blocker is the incident of its warehouse that kept it from being checked.
	Blocker    string
	Silences   []incident.Silence
	Charts     []chart
	Clauses    []clause
	Pager      pager
	Downstream consumers
	Incidents  []store.Incident
}

// clause is a check with its last result. Until it has one, Status is empty.
type clause struct {
	checks.Result
	At  time.Time
	SQL string
}

// consumers are the first few of what is downstream, exposures first.
type consumers struct {
	Shown []contract.Consumer
	More  int
}

func fewConsumers(all []contract.Consumer) consumers {
	exposures := slices.DeleteFunc(slices.Clone(all), func(c contract.Consumer) bool { return !c.IsExposure() })
	all = append(exposures, slices.DeleteFunc(slices.Clone(all), contract.Consumer.IsExposure)...)
	return consumers{all[:min(len(all), mostConsumers)], max(0, len(all)-mostConsumers)}
}

func (s *Site) entry(v *visit) (*entry, listing, error) {
	l, err := s.roster.get(v.r.Context(), s.store, v.Project)
	if err != nil {
		return nil, l, err
	}
	e, err := l.find(v.r.PathValue("key"))
	return e, l, err
}

func (s *Site) contract(v *visit) error {
	// First, so that a run which is said to have finished is among what is read.
	if err := s.noteRun(v); err != nil {
		return err
	}
	e, l, err := s.entry(v)
	if err != nil {
		return err
	}
	rows, err := s.rows(v, []*entry{e})
	if err != nil {
		return err
	}
	// A contract with many checks gets a shorter history, so that its page stays quick.
	const mostResults, fewestRuns, mostRuns = 3000, 12, 72
	history, err := s.store.OutcomesWithResults(v.r.Context(), e.Key, min(max(mostResults/len(e.Checks), fewestRuns), mostRuns))
	if err != nil {
		return err
	}
	subject := service.SubjectOf(e.Suite)
	page := contractPage{
		overviewRow: rows[0], Schedule: v.Project.Schedules[e.Key].String(), Stale: e.isStale(v.Now),
		Charts: charts(e.Suite, history, v.Now.Location()), Downstream: fewConsumers(subject.Downstream),
	}
	if e.Last.Status == checks.StatusError {
		page.Blocker = cmp.Or(l.open[incident.WarehouseKey(e.Warehouse)].ID, l.open[incident.BudgetKey(e.Warehouse)].ID)
	}
	if page.Silences, err = s.silencesOn(v, subject); err != nil {
		return err
	}
	page.Clauses, page.Pager = paged(v, "page", clausesPerPage, clauses(e.Suite, history))
	addSQL(page.Clauses, e.Suite, v)
	if page.Incidents, err = s.store.Incidents(v.r.Context(), store.IncidentFilter{Key: e.Key, Limit: 5}); err != nil {
		return err
	}
	v.Title, v.Section = e.Contract.Name, "overview"
	return s.render(v, http.StatusOK, "contract", page)
}

// clauses lists those that need attention first.
func clauses(suite *checks.Suite, history []store.Outcome) []clause {
	last := map[string]clause{}
	for _, outcome := range history {
		for _, result := range outcome.Results {
			if _, found := last[result.ID]; !found {
				last[result.ID] = clause{Result: result, At: outcome.At}
			}
		}
	}
	all := make([]clause, len(suite.Checks))
	for i, check := range suite.Checks {
		all[i] = last[check.ID]
		// The files may have moved on since the run, but only a run knows who keeps it.
		coverage, reason := all[i].Coverage, all[i].Reason
		all[i].Summary = check.Summary
		all[i].Coverage, all[i].Reason = coverage, reason
	}
	// One that has never run comes between the bad and the good.
	rank := func(c clause) int {
		if c.Status == "" {
			return checks.StatusWarn.Rank()
		}
		return min(c.Status.Rank(), checks.StatusPass.Rank())
	}
	slices.SortStableFunc(all, func(a, b clause) int { return rank(a) - rank(b) })
	return all
}

// addSQL writes each test as it would be sent alone. It goes by the contract's names, as a page wakes no warehouse.
func addSQL(shown []clause, suite *checks.Suite, v *visit) {
	catalog := checks.Assume([]*checks.Suite{suite}, v.Project.Runner.Warehouses[suite.Warehouse].Platform)
	for _, planned := range checks.Plan(suite, catalog) {
		i := slices.IndexFunc(shown, func(c clause) bool { return c.ID == planned.ID })
		if _, probe := planned.ResultOrProbe(true); probe != nil && i >= 0 {
			window, _ := probe.Window(v.Now)
			shown[i].SQL = checks.Compile([]*checks.Probe{probe.Within(window)})[0].SQL
		}
	}
}
