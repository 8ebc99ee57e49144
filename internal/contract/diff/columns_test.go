package diff_test

import (
	"slices"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func TestColumnChanges(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name: "added",
			edit: func(c *contract.Contract) { c.Columns = append(c.Columns, column("note", "text")) },
			want: "safe column_added orders.note",
		},
		{
			name: "removed",
			edit: func(c *contract.Contract) { removeColumn(c, "amount") },
			want: "breaking column_removed orders.amount",
		},
		{
			name:   "renamed in place",
			edit:   func(c *contract.Contract) { c.Columns[1].Name.Text = "total" },
			want:   "breaking column_renamed orders.amount",
			detail: "seems to be renamed to total",
		},
		{
			name: "a similar name counts for more than the position",
			edit: func(c *contract.Contract) {
				c.Columns[1].Name.Text = "tax"
				c.Columns = append(c.Columns, column("amount_usd", "numeric"))
			},
			want: "breaking column_renamed orders.amount; safe column_added orders.tax",
		},
		{
			name: "replaced by a column of another type",
			edit: func(c *contract.Contract) { c.Columns[1] = column("amount_text", "text") },
			want: "breaking column_removed orders.amount; safe column_added orders.amount_text",
		},
		{
			name: "name in another letter case",
			edit: func(c *contract.Contract) { c.Columns[0].Name.Text = "ID" },
		},
		{
			name: "quoted name in another letter case",
			edit: func(c *contract.Contract) { c.Columns[0].Name = contract.Name{Text: "ID", Quoted: true} },
			want: "breaking column_renamed orders.id",
		},
		{
			name:   "widened",
			edit:   func(c *contract.Contract) { c.Columns[0].Type = "bigint" },
			want:   "breaking column_retyped orders.id",
			detail: "is now bigint, and was integer",
		},
		{
			name: "type changed to a synonym",
			edit: func(c *contract.Contract) { c.Columns[0].Type = "INT" },
		},
		{
			name:   "type no longer stated",
			edit:   func(c *contract.Contract) { c.Columns[0].Type = "" },
			want:   "breaking column_retyped orders.id",
			detail: "is now of no stated type, and was integer",
		},
		{
			name:  "type newly stated",
			setup: func(c *contract.Contract) { c.Columns[0].Type = "" },
			edit:  func(c *contract.Contract) { c.Columns[0].Type = "integer" },
		},
		{
			name: "type that only dbt can work out",
			edit: func(c *contract.Contract) {
				c.Columns[0].Type = ""
				c.Columns[0].TypeUnknown = true
			},
		},
		{
			name: "items of an array retyped",
			setup: func(c *contract.Contract) {
				c.Columns[2].Type = ""
				c.Columns[2].Logical = "array"
				c.Columns[2].Items = "string"
			},
			edit:   func(c *contract.Contract) { c.Columns[2].Items = "integer" },
			want:   "breaking column_retyped orders.status",
			detail: "is now array of integer, and was array of string",
		},
		{
			name: "reordered",
			edit: func(c *contract.Contract) { slices.Reverse(c.Columns) },
			want: "safe columns_reordered orders",
		},
		{
			name:  "reordered without an enforced contract",
			setup: func(c *contract.Contract) { c.Closed = false },
			edit:  func(c *contract.Contract) { slices.Reverse(c.Columns) },
		},
		{
			name: "removed, but was only documented",
			setup: func(c *contract.Contract) {
				c.Closed = false
				c.Columns[1].Type = ""
			},
			edit: func(c *contract.Contract) { removeColumn(c, "amount") },
		},
	})
}

func TestTypesWithNoPlatform(t *testing.T) {
	synonyms := newDialect(map[string]string{"integer": "integer", "bigint": "integer"})
	distinct := newDialect(map[string]string{"integer": "integer", "bigint": "bigint"})
	knowsOne := newDialect(map[string]string{"integer": "integer"})
	const retyped = "breaking column_retyped orders.id"

	for _, test := range []struct {
		name     string
		dialects []*warehouse.Dialect
		want     string
	}{
		{"synonyms wherever both are known", []*warehouse.Dialect{synonyms, knowsOne}, ""},
		{"distinct in one dialect", []*warehouse.Dialect{synonyms, distinct}, retyped},
		{"synonyms nowhere", []*warehouse.Dialect{knowsOne}, retyped},
	} {
		t.Run(test.name, func(t *testing.T) {
			widened := orders()
			widened.Columns[0].Type = "bigint"
			current := setOf(widened)
			current.Synonyms = test.dialects
			wantChanges(t, changesBetween(setOf(orders()), current), splitList(test.want)...)
		})
	}
}
