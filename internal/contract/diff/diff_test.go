package diff_test

import (
	"encoding/json"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

func TestContractChanges(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name:   "access narrowed",
			edit:   func(c *contract.Contract) { c.Access = "protected" },
			want:   "breaking access_narrowed orders",
			detail: "is now protected, and was public",
		},
		{
			name:  "access widened",
			setup: func(c *contract.Contract) { c.Access = "private" },
			edit:  func(c *contract.Contract) { c.Access = "public" },
		},
		{
			name:   "table renamed",
			edit:   func(c *contract.Contract) { c.Table.Name.Text = "sales" },
			want:   "breaking table_renamed orders",
			detail: "is now built as sales, and was orders",
		},
		{
			name:   "table moved to another schema",
			edit:   func(c *contract.Contract) { c.Table.Schema.Text = "core" },
			want:   "breaking table_renamed orders",
			detail: "is now built as core.orders, and was marts.orders",
		},
		{
			name: "no longer enforced",
			edit: func(c *contract.Contract) { c.Closed = false },
			want: "breaking contract_unenforced orders",
		},
		{
			name: "no longer enforced, with no columns left",
			edit: func(c *contract.Contract) {
				c.Closed = false
				c.Columns = nil
			},
			want: "breaking contract_unenforced orders",
		},
		{
			name:  "newly enforced",
			setup: func(c *contract.Contract) { c.Closed = false },
			edit:  func(c *contract.Contract) { c.Closed = true },
			want:  "safe contract_added orders",
		},
		{
			name: "made ephemeral",
			edit: func(c *contract.Contract) { c.Materialization = "ephemeral" },
			want: "breaking contract_unenforced orders",
		},
		{
			name: "SQL file deleted",
			edit: func(c *contract.Contract) { c.Fileless = true },
			want: "breaking contract_removed orders",
		},
		{
			name:  "retired without notice",
			setup: func(c *contract.Contract) { c.Status = "active" },
			edit:  func(c *contract.Contract) { c.Status = "retired" },
			want:  "breaking contract_disabled orders",
		},
		{
			name:  "retired after being deprecated",
			setup: func(c *contract.Contract) { c.Status = "deprecated" },
			edit:  func(c *contract.Contract) { c.Status = "retired" },
			want:  "safe contract_disabled orders",
		},
		{
			name: "new owner",
			edit: func(c *contract.Contract) { c.Owners = []string{"finance"} },
		},
	})
}

func TestContractsThatComeAndGo(t *testing.T) {
	deprecatedOn := func(date time.Time) diff.Set {
		c := orders()
		c.DeprecationDate = date
		return setOf(c)
	}
	public := model("calendar", "select 1")
	public.Access = "public"
	unrelated := ordersNamed("users")
	unrelated.Columns = []contract.Column{column("id", "integer"), column("email", "text")}

	for _, test := range []struct {
		name         string
		old, current diff.Set
		want         string
	}{
		{"added", setOf(), setOf(orders()), "safe contract_added orders"},
		{"removed", setOf(orders()), setOf(), "breaking contract_removed orders"},
		{"disabled", setOf(orders()), diff.Set{Disabled: []string{"orders"}}, "breaking contract_disabled orders"},
		{"renamed", setOf(orders()), setOf(ordersNamed("sales")), "breaking contract_renamed orders"},
		{"replaced", setOf(orders()), setOf(unrelated), "breaking contract_removed orders; safe contract_added users"},
		{"removed after its date", deprecatedOn(now.Add(-time.Hour)), setOf(), "safe contract_retired orders"},
		{"removed before its date", deprecatedOn(now.Add(time.Hour)), setOf(), "breaking contract_removed orders"},
		{"public model removed", setOf(public), setOf(), "breaking contract_removed calendar"},
		{"model with no promises removed", setOf(model("scratch", "select 1")), setOf(), ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantChanges(t, changesBetween(test.old, test.current), splitList(test.want)...)
		})
	}
}

func TestManifestSchemasAreComparedOnlyWithinOneTarget(t *testing.T) {
	builtIn := func(schema string) diff.Set {
		c := orders()
		c.Pos.Within = "model.shop.orders"
		c.Table.Schema.Text = schema
		return setOf(c)
	}
	old := builtIn("marts")
	current := builtIn("pr_42")
	wantChanges(t, changesBetween(old, current))

	current.OneTarget = true
	wantChanges(t, changesBetween(old, current), "breaking table_renamed orders")
}

func TestChangesThatHitAReaderComeFirst(t *testing.T) {
	old := setOf(ordersNamed("a"), ordersNamed("b"), ordersNamed("c"))

	grown := ordersNamed("a")
	grown.Columns = append(grown.Columns, column("note", "text"))
	unread := ordersNamed("b")
	removeColumn(unread, "amount")
	read := ordersNamed("c")
	removeColumn(read, "amount")
	addReader(read, "revenue", "select amount from c")

	wantChanges(t, changesBetween(old, setOf(grown, unread, read)),
		"breaking column_removed c.amount", "breaking column_removed b.amount", "safe column_added a.note")
}

// The daemon stores shapes as JSON, so the old side goes through JSON too. The order of the items must not matter.
func TestASetComparedWithItselfHasNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := func(c *contract.Contract) string { return c.Name }
		contracts := rapid.SliceOfDistinct(rapid.Custom(drawContract), name).Draw(t, "contracts")

		stored, err := json.Marshal(diff.Shapes(setOf(contracts...).Items))
		if err != nil {
			t.Fatal(err)
		}
		var old []diff.Shape
		if err := json.Unmarshal(stored, &old); err != nil {
			t.Fatal(err)
		}

		shuffled := rapid.Permutation(contracts).Draw(t, "order")
		if changes := diff.Diff(old, setOf(shuffled...), now); len(changes) > 0 {
			t.Fatalf("got changes %q from shapes %s", changes, stored)
		}
	})
}

func drawContract(t *rapid.T) *contract.Contract {
	oneOf := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }

	c := model(oneOf("name", "orders", "orders.v1", "orders.v2", "users", "raw.users"), oneOf("sql", "", "select 1"))
	c.Table.Name.Text = oneOf("table", "orders", "users")
	c.Access = oneOf("access", "", "private", "protected", "public")
	c.Status = oneOf("status", "", "active", "deprecated", "retired")
	c.Version = oneOf("version", "", "0.1.0", "2.0.0")
	c.Materialization = oneOf("materialization", "table", "ephemeral")
	c.Closed = rapid.Bool().Draw(t, "closed")
	c.Explicit = rapid.Bool().Draw(t, "stated")
	c.Latest = rapid.Bool().Draw(t, "latest")
	c.Fileless = rapid.Bool().Draw(t, "fileless")

	columnName := rapid.SampledFrom([]string{"id", "amount", "Status", "address.city"})
	for _, name := range rapid.SliceOfDistinct(columnName, rapid.ID).Draw(t, "columns") {
		declared := column(name, oneOf("type", "", "int", "varchar(10)", "struct<a int>", "no such type"))
		declared.Logical = oneOf("logical", "", "string", "array")
		c.Columns = append(c.Columns, declared)
	}

	anyClause := rapid.SampledFrom([]contract.Clause{
		clause(contract.NotNull, "id"),
		clause(contract.Unique, "id"),
		foreignKey("marts", "users"),
		freshness(time.Hour, 0),
		freshness(time.Hour, 24*time.Hour),
		{Kind: contract.Check, Expression: "amount > 0", Severity: contract.Warn},
		{Kind: contract.RowCount, Thresholds: atMost("100")},
		{Kind: contract.Other, Expression: "loaded each night", UntestableReason: "it is prose"},
	})
	c.Clauses = rapid.SliceOfN(anyClause, 0, 5).Draw(t, "clauses")
	return c
}
