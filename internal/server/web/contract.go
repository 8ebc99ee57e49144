package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const clausesPerPage = 50

type contractPage struct {
	overviewRow
	Stale bool
	// BlockingIncident is the ID of the warehouse's incident that kept the contract from being checked.
	BlockingIncident string
	Silences         []incident.Silence
	Charts           []chart
	Clauses          []clause
	Pager            pager
	Downstream       consumerList
	Incidents        []store.Incident
}

// clause is a check with the check's last result. Status is empty if there is no result yet.
type clause struct {
	checks.Result
	At  time.Time
	SQL string
}

func (s *Site) showContract(v *visit) error {
	// The notice is read first, so that the page has the results of a run that the notice calls finished.
	if err := s.setRunNotice(v); err != nil {
		return err
	}

	all, err := s.service.Contracts(v.r.Context())
	if err != nil {
		return err
	}
	c, err := all.Find(v.r.PathValue("key"))
	if err != nil {
		return err
	}
	page, err := s.loadContractPage(v, all, c)
	if err != nil {
		return err
	}

	v.Title = c.Contract.Name
	v.Section = "overview"
	return s.render(v, http.StatusOK, "contract", page)
}

func (s *Site) loadContractPage(v *visit, all service.Contracts, c *service.Contract) (contractPage, error) {
	const maxIncidents = 5
	ctx := v.r.Context()
	subject := incident.SubjectOf(c.Suite)

	rows, err := s.overviewRows(ctx, []*service.Contract{c})
	if err != nil {
		return contractPage{}, err
	}
	history, err := s.service.OutcomesWithResults(ctx, c.Key, historyLength(len(c.Checks)))
	if err != nil {
		return contractPage{}, err
	}
	silences, err := s.service.SilencesOn(ctx, subject)
	if err != nil {
		return contractPage{}, err
	}
	incidents, err := s.service.Incidents(ctx, store.IncidentFilter{Key: c.Key, Limit: maxIncidents})
	if err != nil {
		return contractPage{}, err
	}

	page := contractPage{
		overviewRow:      rows[0],
		Stale:            c.IsStale(v.Now),
		BlockingIncident: all.BlockingIncident(c),
		Silences:         silences,
		Charts:           trendCharts(c.Suite, history, v.Now.Location()),
		Downstream:       newConsumerList(subject.Downstream),
		Incidents:        incidents,
	}
	page.Clauses, page.Pager = paginate(v, "page", clausesPerPage, clausesWorstFirst(c.Suite, history))
	addSQL(v, c.Suite, page.Clauses)
	return page, nil
}

// historyLength returns how many runs to read. A contract with many checks gets fewer, so that the page stays quick.
func historyLength(checkCount int) int {
	const (
		maxResults = 3000
		minRuns    = 12
		maxRuns    = 72
	)
	return min(max(maxResults/checkCount, minRuns), maxRuns)
}

func clausesWorstFirst(suite *checks.Suite, newestFirst []store.Outcome) []clause {
	latestByID := map[string]clause{}
	for _, outcome := range newestFirst {
		for _, result := range outcome.Results {
			if _, found := latestByID[result.ID]; !found {
				latestByID[result.ID] = clause{Result: result, At: outcome.At}
			}
		}
	}

	clauses := make([]clause, len(suite.Checks))
	for i, check := range suite.Checks {
		latest := latestByID[check.ID]
		// The summary comes from the files, which may have changed since the run. Only a run knows the coverage.
		clauses[i] = latest
		clauses[i].Summary = check.Summary
		clauses[i].Coverage = latest.Coverage
		clauses[i].Reason = latest.Reason
	}

	slices.SortStableFunc(clauses, func(a, b clause) int { return a.rank() - b.rank() })
	return clauses
}

// rank is lower for a worse clause. A clause that has never run ranks as a warning, between failures and passes.
func (c clause) rank() int {
	if c.Status == "" {
		return checks.StatusWarn.Rank()
	}
	return min(c.Status.Rank(), checks.StatusPass.Rank())
}

func addSQL(v *visit, suite *checks.Suite, clauses []clause) {
	ids := make([]string, len(clauses))
	for i, c := range clauses {
		ids[i] = c.ID
	}

	sqlByID := service.SQLOfChecks(v.Project, suite, ids, v.Now)
	for i, c := range clauses {
		clauses[i].SQL = sqlByID[c.ID]
	}
}
