package checks

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

// Promises counts how much of what the contracts ask for a run could get to.
type Promises struct {
	// Testable counts the checks that are tested or enforced. That a table exists counts only if nothing more is asked.
	Testable int `json:"testable"`
	// NotRun counts the untestable dbt tests and constraints, and leaves out rules in prose.
	NotRun int `json:"not_run"`
}

// Add counts an outcome's results.
func (p *Promises) Add(outcome Outcome) {
	c := outcome.Suite.Contract
	for i, result := range outcome.Results {
		clause := outcome.Suite.Checks[i].Clause
		switch {
		case clause.Kind == contract.Schema && !promisesColumns(c) && len(c.Clauses) > 0:
			// Nobody asked for this check.
		case result.Status != StatusUntestable:
			p.Testable++
		case !clause.IsProse():
			p.NotRun++
		}
	}
}

func promisesColumns(c *contract.Contract) bool {
	return c.Closed || slices.ContainsFunc(c.Columns, contract.Column.HasType)
}
