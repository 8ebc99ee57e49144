package diff_test

import (
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
)

func withClause(clause contract.Clause) func(*contract.Contract) {
	return func(c *contract.Contract) { c.Clauses = append(c.Clauses, clause) }
}

func atMost(limit string) []contract.Threshold {
	bound := contract.Bound{Op: "<=", Value: contract.Literal{Text: limit}}
	return []contract.Threshold{{Bounds: []contract.Bound{bound}}}
}

func foreignKey(schema, table string) contract.Clause {
	key := clause(contract.ForeignKey, "id")
	key.Parent = &contract.Parent{
		Table:   contract.Table{Schema: contract.Name{Text: schema}, Name: contract.Name{Text: table}},
		Columns: key.Columns,
	}
	return key
}

func freshness(warnAfter, errorAfter time.Duration) contract.Clause {
	fresh := clause(contract.Fresh, "loaded_at")
	fresh.Freshness = &contract.Freshness{WarnAfter: warnAfter, ErrorAfter: errorAfter}
	return fresh
}

func TestConstraintChanges(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name: "added",
			edit: withClause(clause(contract.NotNull, "amount")),
			want: "safe constraint_added orders.amount",
		},
		{
			name:  "removed",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit:  func(c *contract.Contract) { c.Clauses = nil },
			want:  "breaking constraint_removed orders.amount",
		},
		{
			name:  "removed with its column",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit: func(c *contract.Contract) {
				c.Clauses = nil
				removeColumn(c, "amount")
			},
			want: "breaking column_removed orders.amount",
		},
		{
			name:  "condition removed with a column that it names",
			setup: withClause(contract.Clause{Kind: contract.Check, Expression: "amount > 0"}),
			edit: func(c *contract.Contract) {
				c.Clauses = nil
				removeColumn(c, "amount")
			},
			want: "breaking column_removed orders.amount",
		},
		{
			name:  "renamed with its column",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit: func(c *contract.Contract) {
				c.Columns[1].Name.Text = "total"
				c.Clauses[0] = clause(contract.NotNull, "total")
			},
			want: "breaking column_renamed orders.amount",
		},
		{
			name:  "another condition",
			setup: withClause(contract.Clause{Kind: contract.Check, Expression: "amount > 0"}),
			edit:  func(c *contract.Contract) { c.Clauses[0].Expression = "amount >= 0" },
			want:  "breaking constraint_changed orders",
		},
		{
			name:  "lowered to a warning",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit:  func(c *contract.Contract) { c.Clauses[0].Severity = contract.Warn },
			want:  "breaking constraint_changed orders.amount",
		},
		{
			name:  "now allows some failures",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit:  func(c *contract.Contract) { c.Clauses[0].Thresholds = atMost("5") },
			want:  "breaking constraint_changed orders.amount",
		},
		{
			name: "now allows no failures",
			setup: func(c *contract.Contract) {
				c.Clauses = []contract.Clause{clause(contract.NotNull, "amount")}
				c.Clauses[0].Thresholds = atMost("5")
			},
			edit: func(c *contract.Contract) { c.Clauses[0].Thresholds = nil },
			want: "safe constraint_changed orders.amount",
		},
		{
			name:  "row count must now be zero",
			setup: withClause(contract.Clause{Kind: contract.RowCount, Thresholds: atMost("5")}),
			edit:  func(c *contract.Contract) { c.Clauses[0].Thresholds = []contract.Threshold{contract.AnyFailure()} },
			want:  "breaking constraint_changed orders",
		},
		{
			name:  "singular test with other SQL",
			setup: withClause(contract.Clause{Kind: contract.SQL, Identity: "no_refunds", SourceHash: "1"}),
			edit:  func(c *contract.Contract) { c.Clauses[0].SourceHash = "2" },
			want:  "breaking constraint_changed orders",
		},
		{
			name:  "prose reworded",
			setup: withClause(contract.Clause{Kind: contract.Other, Expression: "loaded each night"}),
			edit:  func(c *contract.Contract) { c.Clauses[0].Expression = "loaded nightly" },
			want:  "safe constraint_changed orders",
		},
		{
			name:  "prose removed",
			setup: withClause(contract.Clause{Kind: contract.Other, Expression: "loaded each night"}),
			edit:  func(c *contract.Contract) { c.Clauses = nil },
			want:  "safe constraint_removed orders",
		},
		{
			name:  "foreign key to another table",
			setup: withClause(foreignKey("marts", "carts")),
			edit:  func(c *contract.Contract) { c.Clauses[0] = foreignKey("marts", "baskets") },
			want:  "breaking constraint_changed orders.id",
		},
		{
			name:  "foreign key to a table that moved schema",
			setup: withClause(foreignKey("marts", "carts")),
			edit:  func(c *contract.Contract) { c.Clauses[0] = foreignKey("pr_42", "carts") },
		},
		{
			name:  "table renamed under the constraint",
			setup: withClause(clause(contract.NotNull, "amount")),
			edit:  func(c *contract.Contract) { c.Table.Name.Text = "sales" },
			want:  "breaking table_renamed orders",
		},
	})
}

func TestFreshnessChanges(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name: "added",
			edit: withClause(freshness(6*time.Hour, 24*time.Hour)),
			want: "safe constraint_added orders.loaded_at",
		},
		{
			name:  "removed",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses = nil },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "later warning",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(12*time.Hour, 24*time.Hour) },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "later error",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(6*time.Hour, 48*time.Hour) },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "no warning limit",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(0, 24*time.Hour) },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "no error limit",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(6*time.Hour, 0) },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "lowered to a warning",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0].Severity = contract.Warn },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "may now be empty",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit: func(c *contract.Contract) {
				c.Clauses[0] = freshness(6*time.Hour, 24*time.Hour)
				c.Clauses[0].Freshness.AllowEmpty = true
			},
			want: "breaking freshness_loosened orders",
		},
		{
			name:  "earlier warning but later error",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(time.Hour, 48*time.Hour) },
			want:  "breaking freshness_loosened orders",
		},
		{
			name:  "earlier error",
			setup: withClause(freshness(6*time.Hour, 24*time.Hour)),
			edit:  func(c *contract.Contract) { c.Clauses[0] = freshness(6*time.Hour, 12*time.Hour) },
			want:  "safe freshness_tightened orders",
		},
	})
}
