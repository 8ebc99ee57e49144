package diff_test

import (
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

// TestEachChangeHasItsOwnID includes pairs of edits that a report describes in the same words.
func TestEachChangeHasItsOwnID(t *testing.T) {
	long := strings.Repeat("id + ", 50) + "id <> "
	before := func() *contract.Contract {
		c := orders()
		c.Clauses = []contract.Clause{
			{Kind: contract.SQL, Identity: "no_refunds", SourceHash: "1"},
			{Kind: contract.Check, Expression: long + "1"},
			clause(contract.NotNull, "amount"),
		}
		return c
	}
	renameColumn := func(c *contract.Contract) { c.Columns[1].Name.Text = "total" }
	renameModel := func(c *contract.Contract) { c.Name = "sales" }

	seen := map[string]int{}
	for i, edit := range []func(c *contract.Contract){
		func(c *contract.Contract) { c.Clauses[0].SourceHash = "2" },
		func(c *contract.Contract) { c.Clauses[0].SourceHash = "3" },
		func(c *contract.Contract) { c.Clauses[1].Expression = long + "2" },
		func(c *contract.Contract) { c.Clauses[1].Expression = long + "3" },
		func(c *contract.Contract) { c.Clauses[2].Thresholds = atMost("5") },
		func(c *contract.Contract) { c.Clauses[2].Thresholds = atMost("6") },
		func(c *contract.Contract) { c.Columns[0].Type = "bigint" },
		func(c *contract.Contract) { c.Columns[0].Type = "text" },
		func(c *contract.Contract) { c.Access = "private" },
		func(c *contract.Contract) { c.Access = "protected" },
		func(c *contract.Contract) { c.Table.Name.Text = "a" },
		func(c *contract.Contract) { c.Table.Name.Text = "b" },
		renameColumn,
		func(c *contract.Contract) {
			renameColumn(c)
			c.Clauses[2] = clause(contract.NotNull, "total")
		},
		renameModel,
		func(c *contract.Contract) {
			renameModel(c)
			removeColumn(c, "status")
		},
	} {
		after := before()
		edit(after)
		id := changesBetween(setOf(before()), setOf(after))[0].ID
		if other, isRepeated := seen[id]; isRepeated || !diff.IsID(id) {
			t.Errorf("edit %d has the id %q, which is malformed or also that of edit %d", i, id, other)
		}
		seen[id] = i
	}
}

func TestIDSurvivesOtherEditsAndTargets(t *testing.T) {
	after := orders()
	removeColumn(after, "amount")
	want := changesBetween(setOf(orders()), setOf(after))[0].ID

	before := orders()
	addReader(before, "revenue", "select amount from orders")
	before.Table.Schema.Text = "ci"
	after.Table.Schema.Text = "ci"
	after.Clauses = []contract.Clause{clause(contract.NotNull, "id")}
	if got := changesBetween(setOf(before), setOf(after))[0].ID; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
