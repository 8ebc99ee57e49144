package project

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/scheduler/cron"
	"github.com/contractd/contractd/internal/warehouse"
)

// Plan is who keeps each promise, the SQL that would test the rest, and what that would cost.
type Plan struct {
	// Assumed means that there was no connection, so the coverage is what dbt's DDL would give.
	Assumed    bool             `json:"assumed"`
	Checks     []checks.Summary `json:"checks"`
	Statements []*Statement     `json:"statements"`
	// DisabledTests counts the dbt tests that are switched off, and so are no checks.
	DisabledTests int     `json:"disabled_tests"`
	Month         []Month `json:"month"`
}

// Statement is one query of a plan.
type Statement struct {
	Contract  string `json:"contract"`
	Warehouse string `json:"warehouse"`
	SQL       string `json:"sql"`
	// Estimate is there on a warehouse that bills by the byte.
	*warehouse.Estimate
	RunsPerMonth int `json:"runs_per_month"`
}

// Month is what the schedules would ask of a warehouse in 30 days, if nothing could be reused.
type Month struct {
	Warehouse string `json:"warehouse"`
	// Bursts counts the minutes in which any statement is due.
	Bursts     int `json:"bursts"`
	Statements int `json:"statements"`
	// Cost has bytes from dry runs, and seconds from each contract's last recorded run.
	checks.Cost
	Dollars *float64 `json:"price_usd,omitempty"`
	// WakeSeconds is the least that the bursts are billed for, if each finds the warehouse asleep.
	WakeSeconds int `json:"wake_seconds,omitempty"`
	// Unknown counts the contracts whose cost is left out, having no estimate or no recorded run.
	Unknown int `json:"unknown_contracts"`
	// Budget is the daily one. OverBudget means that an average day would pass it.
	Budget     checks.Cost `json:"daily_budget,omitzero"`
	OverBudget bool        `json:"over_budget"`
}

const daysInMonth = 30

// PlanOptions say which run a plan is of.
type PlanOptions struct {
	Offline, All, Full bool
	// CoverageOnly leaves out the statements and their cost.
	CoverageOnly bool
	// LastCosts are by suite key.
	LastCosts map[string]checks.Cost
}

// Plan reads the catalogs, unless offline, and no row.
func (p *Project) Plan(ctx context.Context, suites []*checks.Suite, options PlanOptions) (Plan, error) {
	plan := Plan{Assumed: options.Offline, DisabledTests: p.DisabledTests, Checks: []checks.Summary{}, Statements: []*Statement{}, Month: []Month{}}
	groups := runner.ByWarehouse(suites)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		pl := &planner{Plan: &plan, PlanOptions: options, project: p, warehouse: p.Runner.Warehouses[name], now: p.Runner.Now()}
		if err := pl.add(ctx, groups[name]); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// planner adds one warehouse to a plan.
type planner struct {
	*Plan
	PlanOptions
	project   *Project
	warehouse *runner.Warehouse
	now       time.Time
	// slots counts each schedule's due times, and minutes has those of them all.
	slots   map[string]int
	minutes map[int64]bool
}

func (pl *planner) add(ctx context.Context, suites []*checks.Suite) (err error) {
	var catalog checks.Catalog
	var session *runner.Session
	if pl.Offline {
		catalog = checks.Assume(suites, pl.warehouse.Platform)
	} else {
		if session, catalog, err = pl.warehouse.Connect(ctx, warehouse.Purpose{RunID: "plan"}, suites); err != nil {
			return err
		}
		defer session.Close()
	}
	pl.slots, pl.minutes = map[string]int{}, map[int64]bool{}
	bySuite := make([][]*Statement, len(suites))
	var wg sync.WaitGroup
	for i, suite := range suites {
		bySuite[i] = pl.statements(suite, catalog)
		for _, statement := range bySuite[i] {
			if pl.Statements = append(pl.Statements, statement); session != nil {
				wg.Go(func() { statement.Estimate = session.Estimate(ctx, statement.SQL) })
			}
		}
	}
	if wg.Wait(); len(pl.minutes) > 0 {
		pl.Month = append(pl.Month, pl.month(suites, bySuite))
	}
	return nil
}

func (pl *planner) statements(suite *checks.Suite, catalog checks.Catalog) (statements []*Statement) {
	probes := map[string]*checks.Probe{}
	for _, planned := range checks.Plan(suite, catalog) {
		pl.Checks = append(pl.Checks, planned.Summary)
		if _, probe := planned.ResultOrProbe(pl.All); probe != nil && !pl.CoverageOnly && pl.warehouse.Platform.Configure != nil {
			window, err := probe.Window(pl.now)
			switch {
			case pl.Full, err != nil && pl.Offline:
				probes[planned.ID] = probe
			case err != nil:
				pl.Checks[len(pl.Checks)-1].Reason = "cannot be tested yet: " + err.Error()
			default:
				probes[planned.ID] = probe.Within(window)
			}
		}
	}
	for _, part := range pl.project.Parts(suite) {
		var own []*checks.Probe
		for _, check := range part.Suite.Checks {
			if probes[check.ID] != nil {
				own = append(own, probes[check.ID])
			}
		}
		for _, statement := range checks.Compile(own) {
			statements = append(statements, &Statement{Contract: suite.Contract.Name, Warehouse: suite.Warehouse, SQL: statement.SQL, RunsPerMonth: pl.runs(part.Schedule)})
		}
	}
	return statements
}

// runs counts a schedule's due times in the next 30 days.
func (pl *planner) runs(s cron.Schedule) int {
	key := s.String()
	if _, counted := pl.slots[key]; !counted {
		n, end := 0, pl.now.Add(daysInMonth*24*time.Hour)
		for due := s.Next(pl.now); !due.After(end); due = s.Next(due) {
			n++
			pl.minutes[due.Unix()/60] = true
		}
		pl.slots[key] = n
	}
	return pl.slots[key]
}

func (pl *planner) month(suites []*checks.Suite, bySuite [][]*Statement) Month {
	w := pl.warehouse
	m := Month{Warehouse: w.Name, Bursts: len(pl.minutes), WakeSeconds: len(pl.minutes) * int(w.Platform.MinBilledTime.Seconds()), Budget: w.CostPolicy.Budget}
	var dollars float64
	for i, suite := range suites {
		last := pl.LastCosts[suite.Key]
		known := len(bySuite[i]) == 0 || w.Platform.BillsBytes || last.Seconds > 0
		for _, s := range bySuite[i] {
			m.Statements += s.RunsPerMonth
			m.Seconds += last.Seconds / float64(len(bySuite[i])) * float64(s.RunsPerMonth)
			if s.Estimate != nil && s.Bytes != nil {
				m.Bytes, dollars, m.Dollars = m.Bytes+s.Billed*int64(s.RunsPerMonth), dollars+*s.Dollars*float64(s.RunsPerMonth), &dollars
			} else if w.Platform.BillsBytes {
				known = false
			}
		}
		if !known {
			m.Unknown++
		}
	}
	daily := m.Times(1.0 / daysInMonth)
	m.OverBudget = m.Budget.Bytes > 0 && daily.Bytes > m.Budget.Bytes || m.Budget.Seconds > 0 && daily.Seconds > m.Budget.Seconds
	return m
}
