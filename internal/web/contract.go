package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/store"
)

const (
	clausesPerPage = 50
	mostConsumers  = 30
)

type contractPage struct {
	overviewRow
	Schedule   string
	Stale      bool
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

func (s *Site) entry(v *visit, key string) (*entry, error) {
	l, err := s.roster.get(v.r.Context(), s.store, v.Project)
	if err != nil {
		return nil, err
	}
	return l.find(key)
}

func (s *Site) contract(v *visit) error {
	// First, so that a run which is said to have finished is among what is read.
	if err := s.noteRun(v); err != nil {
		return err
	}
	e, err := s.entry(v, v.r.PathValue("key"))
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
	page := contractPage{
		overviewRow: rows[0], Schedule: v.Project.Schedules[e.Key].String(), Stale: e.isStale(v.Now),
		Charts: charts(e.Suite, history, v.Now.Location()), Downstream: fewConsumers(e.Contract.Node.Downstream()),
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
	rank := func(c clause) int {
		if c.Status.NeedsAttention() {
			return slices.Index(checks.Statuses(), c.Status)
		}
		return len(checks.Statuses())
	}
	slices.SortStableFunc(all, func(a, b clause) int { return rank(a) - rank(b) })
	return all
}

// addSQL writes each test as it would be sent alone. It goes by the contract's names, as a page wakes no warehouse.
func addSQL(shown []clause, suite *checks.Suite, v *visit) {
	catalog := checks.Assume([]*checks.Suite{suite}, v.Project.Runner.Warehouses[suite.Warehouse].Platform)
	for _, planned := range checks.Plan(suite, catalog) {
		i := slices.IndexFunc(shown, func(c clause) bool { return c.ID == planned.ID })
		if _, probe := planned.Settle(true); probe != nil && i >= 0 {
			window, _ := probe.Window(v.Now)
			shown[i].SQL = checks.Compile([]*checks.Probe{probe.Within(window)})[0].SQL
		}
	}
}

func charts(suite *checks.Suite, newestFirst []store.Outcome, zone *time.Location) []chart {
	var freshness checks.Check
	var limit time.Duration
	for _, check := range suite.Checks {
		if f := check.Clause.Freshness; f != nil && !f.Oldest && limit == 0 {
			freshness, limit = check, cmp.Or(f.ErrorAfter, f.WarnAfter)
		}
	}
	inBytes := slices.ContainsFunc(newestFirst, func(o store.Outcome) bool { return o.Cost.Bytes+o.Saved.Bytes > 0 })
	var failing, rows, ages, costs []point
	for _, outcome := range slices.Backward(newestFirst) {
		var failures, examined int64
		counted := false
		for _, r := range outcome.Results {
			if r.Rows != nil {
				counted, examined, failures = true, max(examined, *r.Rows), failures+*cmp.Or(r.Failures, new(int64))
			}
			if r.ID == freshness.ID && r.AgeSeconds != nil {
				ages = append(ages, point{outcome.At, float64(*r.AgeSeconds)})
			}
		}
		if counted {
			failing, rows = append(failing, point{outcome.At, float64(failures)}), append(rows, point{outcome.At, float64(examined)})
		}
		if costs = append(costs, point{outcome.At, outcome.Cost.Seconds}); inBytes {
			costs[len(costs)-1].value = float64(outcome.Cost.Bytes)
		}
	}
	whole := func(n float64) string { return humanize.Comma(int64(n)) }
	cost := func(n float64) string { return checks.Cost{Seconds: n}.String() }
	if inBytes {
		cost = func(n float64) string { return humanize.IBytes(uint64(n)) }
	}
	const uncounted = "No run has counted its rows."
	rowsTitle, ageEmpty := "Row count", "No run has found a newest value."
	if suite.Contract.Window != nil {
		rowsTitle = "Rows examined"
	}
	if limit == 0 {
		ageEmpty = "It promises no freshness. Add one under meta.contractd."
	}
	return []chart{
		chart{Title: "Failing rows", Bars: true, Empty: uncounted}.draw(failing, 0, zone, whole),
		chart{Title: rowsTitle, Empty: uncounted}.draw(rows, 0, zone, whole),
		chart{Title: "Data age", Empty: ageEmpty}.draw(ages, limit.Seconds(), zone, func(n float64) string { return checks.Age(time.Duration(n) * time.Second) }),
		chart{Title: "Cost of a run", Bars: true, Empty: "It has not run yet."}.draw(costs, 0, zone, cost),
	}
}

func (s *Site) runContract(v *visit) error {
	e, err := s.entry(v, v.r.PathValue("key"))
	if err != nil {
		return err
	}
	return s.queue(v, store.Request{Keys: []string{e.Key}}, "/contracts/"+e.Key)
}

// queue asks for a run, and goes back to a page that follows it.
func (s *Site) queue(v *visit, request store.Request, back string) error {
	request.ID, request.Trigger = store.NewID(), "web"
	if err := s.store.Write(v.r.Context(), func(tx *store.Tx) error { return tx.Queue(v.r.Context(), request) }); err != nil {
		return err
	}
	return v.redirect(back + "?run=" + request.ID)
}

// noteRun says how the run that the visitor asked for stands.
func (s *Site) noteRun(v *visit) error {
	id := v.r.Form.Get("run")
	if id == "" {
		return nil
	}
	if _, err := s.store.Request(v.r.Context(), id); !errors.Is(err, store.ErrNotFound) {
		v.Busy, v.Notice = true, "Running. This page will update when the run finishes."
		return err
	}
	run, err := s.store.Run(v.r.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	v.Notice = fmt.Sprintf("Your run finished at %s: %s.", run.FinishedAt.In(v.Now.Location()).Format("15:04:05 MST"), run.Counts)
	return err
}
