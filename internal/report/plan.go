package report

import (
	"github.com/contractd/contractd/internal/checks"
)

// Plan is who keeps each promise, and the SQL that would test the rest.
type Plan struct {
	// Assumed means that there was no connection, so the coverage is what dbt's DDL would give.
	Assumed    bool             `json:"assumed"`
	Checks     []checks.Summary `json:"checks"`
	Statements []Statement      `json:"statements"`
}

// Statement is one query of a plan.
type Statement struct {
	Contract  string `json:"contract"`
	Warehouse string `json:"warehouse"`
	SQL       string `json:"sql"`
}

// Plan writes a plan, with its SQL if asked.
func (t Text) Plan(plan Plan, withSQL bool) {
	var rows [][]any
	var last string
	counts := map[checks.Coverage]int{}
	for _, check := range plan.Checks {
		rows = append(rows, []any{once(&last, check.Contract), check.Description, state(check.Coverage), check.Reason})
		counts[check.Coverage]++
	}
	t.table([]string{"Contract", "Check", "Coverage", "Why"}, rows)
	if withSQL {
		for _, statement := range plan.Statements {
			t.Code("", "\n-- "+statement.Contract+"\n"+statement.SQL+";")
		}
	}
	t.Linef("\n%s: %d enforced by the warehouse, %d tested by contractd, %d untestable.",
		Count(len(plan.Checks), "check"), counts[checks.Enforced], counts[checks.Tested], counts[checks.Untestable])
	if plan.Assumed {
		t.Linef("Coverage is assumed from what dbt's DDL would declare. With a connection, the live catalog decides.")
	}
}
