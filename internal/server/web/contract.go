package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const (
	clausesPerPage = 50
	mostConsumers  = 30
)

type contractPage struct {
	overviewRow
	Stale bool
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

func (s *Site) contract(v *visit) error {
	// First, so that a run which is said to have finished is among what is read.
	if err := s.noteRun(v); err != nil {
		return err
	}
	l, err := s.service.Contracts(v.r.Context())
	if err != nil {
		return err
	}
	e, err := l.Find(v.r.PathValue("key"))
	if err != nil {
		return err
	}
	rows, err := s.rows(v, []*service.Contract{e})
	if err != nil {
		return err
	}
	// A contract with many checks gets a shorter history, so that its page stays quick.
	const mostResults, fewestRuns, mostRuns = 3000, 12, 72
	history, err := s.service.OutcomesWithResults(v.r.Context(), e.Key, min(max(mostResults/len(e.Checks), fewestRuns), mostRuns))
	if err != nil {
		return err
	}
	subject := incident.SubjectOf(e.Suite)
	page := contractPage{
		overviewRow: rows[0], Blocker: l.BlockingIncident(e), Stale: e.IsStale(v.Now),
		Charts: charts(e.Suite, history, v.Now.Location()), Downstream: fewConsumers(subject.Downstream),
	}
	if page.Silences, err = s.service.SilencesOn(v.r.Context(), subject); err != nil {
		return err
	}
	page.Clauses, page.Pager = paged(v, "page", clausesPerPage, clauses(e.Suite, history))
	addSQL(page.Clauses, e.Suite, v)
	if page.Incidents, err = s.service.Incidents(v.r.Context(), store.IncidentFilter{Key: e.Key, Limit: 5}); err != nil {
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

func addSQL(shown []clause, suite *checks.Suite, v *visit) {
	ids := make([]string, len(shown))
	for i, c := range shown {
		ids[i] = c.ID
	}
	sql := service.SQLOfChecks(v.Project, suite, ids, v.Now)
	for i := range shown {
		shown[i].SQL = sql[shown[i].ID]
	}
}
