package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// Plan is who keeps each promise, and the SQL that would test the rest.
type Plan struct {
	// Assumed means that there was no connection, so the coverage is what dbt's DDL would give.
	Assumed    bool             `json:"assumed"`
	Checks     []checks.Summary `json:"checks"`
	Statements []Statement      `json:"statements"`
	// DisabledTests counts the dbt tests that are switched off, and so are no checks.
	DisabledTests int `json:"disabled_tests"`
}

// Statement is one query of a plan.
type Statement struct {
	Contract  string `json:"contract"`
	Warehouse string `json:"warehouse"`
	SQL       string `json:"sql"`
	// Estimate is there on a warehouse that bills by the byte.
	*warehouse.Estimate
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
	t.estimates(plan.Statements)
	t.Linef("\n%s: %d enforced by the warehouse, %d tested by contractd, %d untestable.",
		Count(len(plan.Checks), "check"), counts[checks.Enforced], counts[checks.Tested], counts[checks.Untestable])
	if plan.DisabledTests > 0 {
		t.Linef("Left out, being disabled in dbt: %s.", Count(plan.DisabledTests, "test"))
	}
	if plan.Assumed {
		t.Linef("Coverage is assumed from what dbt's DDL would declare. With a connection, the live catalog decides.")
	}
}

func (t Text) estimates(statements []Statement) {
	var rows [][]any
	var bytes int64
	var dollars float64
	total := "Each run"
	for _, s := range statements {
		switch {
		case s.Estimate == nil:
		case s.Bytes == nil:
			rows, total = append(rows, []any{s.Contract, "unknown", "unknown", s.Note}), "Each run, at least"
		default:
			rows = append(rows, []any{s.Contract, humanize.IBytes(uint64(*s.Bytes)), price(*s.Dollars), s.Note})
			bytes, dollars = bytes+*s.Bytes, dollars+*s.Dollars
		}
	}
	if len(rows) > 0 {
		t.Linef("")
		t.table([]string{"Dry run", "Reads", "On-demand price", "Note"}, append(rows, []any{total, humanize.IBytes(uint64(bytes)), price(dollars), ""}))
	}
}

func price(dollars float64) string {
	if dollars < 0.1 {
		return fmt.Sprintf("$%.5f", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}
