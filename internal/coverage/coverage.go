// Package coverage answers "which of our promises does anyone keep?" It does no I/O.
package coverage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// Report is coverage and reliability, summed in several ways.
type Report struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Assumed means that there was no connection, so the coverage is what dbt's DDL would give.
	Assumed bool `json:"assumed"`
	// Unchecked counts the tested promises that no run has been able to test.
	Unchecked  int   `json:"-"`
	Total      Row   `json:"total"`
	Warehouses []Row `json:"warehouses"`
	Owners     []Row `json:"owners"`
	Contracts  []Row `json:"contracts"`
	// Kinds has a row for each kind of check on each warehouse.
	Kinds []Row `json:"kinds"`
	Gaps  []Gap `json:"gaps"`
}

// Row is the figures of one warehouse, owner, contract or kind of check.
type Row struct {
	Name       string `json:"name"`
	Warehouse  string `json:"warehouse,omitempty"`
	Key        string `json:"-"`
	Contracts  int    `json:"contracts"`
	Enforced   int    `json:"enforced"`
	Tested     int    `json:"tested"`
	Untestable int    `json:"untestable"`
	// Runs counts each contract's runs in the period. PassRate is the share in which no check failed, warned or erred.
	Runs     int      `json:"runs"`
	PassRate *float64 `json:"pass_rate"`
	// Incidents are those that were open at any time in the period. TimeToResolve is the median of the resolved ones.
	Incidents     int      `json:"incidents"`
	Open          int      `json:"open_incidents"`
	TimeToResolve *float64 `json:"seconds_to_resolve"`

	passed    int
	durations []time.Duration
}

// Promises is the number of checks.
func (r Row) Promises() int { return r.Enforced + r.Tested + r.Untestable }

// Nobody is the owner of a contract that has none.
const Nobody = "(nobody)"

// Input is what an audit is made from.
type Input struct {
	Project *project.Project
	Suites  []*checks.Suite
	// Coverage has who keeps each check, by id. One that it lacks counts as tested, and as unchecked.
	Coverage map[string]checks.Coverage
	Records  map[string]store.Record
	From, To time.Time
	Assumed  bool
}

// New makes the report.
func New(in Input) Report {
	report := Report{From: in.From, To: in.To, Assumed: in.Assumed, Total: Row{Name: "all"}, Contracts: []Row{}, Gaps: gaps(in.Project, in.Suites)}
	warehouses, owners, kinds := group{}, group{}, group{}
	for _, suite := range in.Suites {
		own := rowOf(in.Records[suite.Key])
		own.Contracts = 1
		for _, check := range suite.Checks {
			var one Row
			switch {
			case in.Coverage[check.ID] == checks.Enforced:
				one.Enforced = 1
			case in.Coverage[check.ID] == checks.Untestable, check.Clause.Untestable != "":
				one.Untestable = 1
			case in.Coverage[check.ID] == "":
				report.Unchecked++
				fallthrough
			default:
				one.Tested = 1
			}
			own.add(one)
			kinds.row(string(check.Kind), suite.Warehouse).add(one)
		}
		report.Total.add(own)
		warehouses.row(suite.Warehouse, "").add(own)
		names := contract.Union(suite.Contract.Owners)
		if len(names) == 0 {
			names = []string{Nobody}
		}
		for _, owner := range names {
			owners.row(owner, "").add(own)
		}
		own.Name, own.Warehouse, own.Key = suite.Contract.Name, suite.Warehouse, suite.Key
		report.Contracts = append(report.Contracts, own.finished())
	}
	for _, w := range warehouses {
		for _, key := range []string{incident.WarehouseKey(w.Name), incident.BudgetKey(w.Name)} {
			w.add(rowOf(in.Records[key]))
			report.Total.add(rowOf(in.Records[key]))
		}
	}
	report.Total, report.Warehouses, report.Owners, report.Kinds = report.Total.finished(), warehouses.rows(), owners.rows(), kinds.rows()
	return report
}

func rowOf(record store.Record) Row {
	return Row{Runs: record.Runs, passed: record.Passed, Incidents: record.Open + len(record.Resolved), Open: record.Open, durations: record.Resolved}
}

func (r *Row) add(other Row) {
	r.Contracts, r.Enforced, r.Tested, r.Untestable = r.Contracts+other.Contracts, r.Enforced+other.Enforced, r.Tested+other.Tested, r.Untestable+other.Untestable
	r.Runs, r.passed, r.Incidents, r.Open = r.Runs+other.Runs, r.passed+other.passed, r.Incidents+other.Incidents, r.Open+other.Open
	r.durations = append(r.durations, other.durations...)
}

func (r Row) finished() Row {
	if r.Runs > 0 {
		r.PassRate = new(float64(r.passed) / float64(r.Runs))
	}
	if sorted, n := slices.Sorted(slices.Values(r.durations)), len(r.durations); n > 0 {
		r.TimeToResolve = new((sorted[n/2] + sorted[(n-1)/2]).Seconds() / 2)
	}
	return r
}

type group map[[2]string]*Row

func (g group) row(name, warehouse string) *Row {
	key := [2]string{name, warehouse}
	g[key] = cmp.Or(g[key], &Row{Name: name, Warehouse: warehouse})
	return g[key]
}

func (g group) rows() []Row {
	rows := []Row{}
	for _, key := range slices.SortedFunc(maps.Keys(g), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		rows = append(rows, g[key].finished())
	}
	return rows
}
