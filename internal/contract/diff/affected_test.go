package diff_test

import (
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

// removeAmount returns the one change that follows from removing orders.amount from current.
func removeAmount(t *testing.T, old, current *contract.Contract) diff.Change {
	t.Helper()
	removeColumn(current, "amount")
	changes := changesBetween(setOf(old), setOf(current))
	wantChanges(t, changes, "breaking column_removed orders.amount")
	return changes[0]
}

func TestHowAReaderUsesAColumn(t *testing.T) {
	for _, test := range []struct {
		sql  string
		want diff.Use
	}{
		{"select amount from orders", diff.Names},
		{"select o.AMOUNT from orders o", diff.Names},
		{"select amount_usd, amount from orders", diff.Names},
		{"select *, amount from orders", diff.Names},
		{"select {{ cents('amount') }} from orders", diff.Names},
		{"select '--', amount from orders", diff.Names},
		{"select * from orders", diff.Star},
		{"select o.* from orders o", diff.Star},
		{"select {{ dbt_utils.star(ref('orders')) }} from orders", diff.Star},
		{"select count(*), id * 2 from orders", diff.Downstream},
		{"select amount_usd, net_amount from orders", diff.Downstream},
		{"select id from orders -- not amount", diff.Downstream},
		{"select id /* amount */ {# amount #} from orders", diff.Downstream},
	} {
		t.Run(test.sql, func(t *testing.T) {
			current := orders()
			addReader(current, "revenue", test.sql)
			wantAffected(t, removeAmount(t, orders(), current), "revenue "+string(test.want))
		})
	}
}

// ordersWithLineage returns orders with these consumers:
//
//	orders → ids → id_totals
//	orders → copy → revenue → board (a dashboard)
func ordersWithLineage() *contract.Contract {
	c := orders()
	ids := addReader(c, "ids", "select id from orders")
	addReader(ids, "id_totals", "select id as amount from ids")
	everything := addReader(c, "copy", "select * from orders")
	revenue := addReader(everything, "revenue", "select sum(amount) from copy")
	addDashboard(revenue, "board")
	return c
}

func TestWhoIsHitAndWhoMustAgree(t *testing.T) {
	const byColumn = "revenue names; copy star; ids downstream; id_totals downstream; board downstream"
	for _, test := range []struct {
		name      string
		edit      func(*contract.Contract)
		affected  string
		approvers string
	}{
		{
			name:      "a column is followed only through models that use it",
			edit:      func(c *contract.Contract) { removeColumn(c, "amount") },
			affected:  byColumn,
			approvers: "revenue-team; copy-team; board-team",
		},
		{
			name:      "a change to the table hits its direct readers",
			edit:      func(c *contract.Contract) { c.Table.Name.Text = "sales" },
			affected:  "ids reads; copy reads; id_totals downstream; revenue downstream; board downstream",
			approvers: "ids-team; copy-team; board-team",
		},
		{
			name:     "a safe change needs no approval",
			edit:     withClause(clause(contract.NotNull, "amount")),
			affected: byColumn,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			current := ordersWithLineage()
			test.edit(current)
			changes := changesBetween(setOf(ordersWithLineage()), setOf(current))
			if len(changes) != 1 {
				t.Fatalf("got changes %q, want one", changes)
			}

			wantAffected(t, changes[0], splitList(test.affected)...)
			if got := strings.Join(diff.Approvers(changes), "; "); got != test.approvers {
				t.Errorf("approvers: got %q, want %q", got, test.approvers)
			}
		})
	}
}

func TestColumnStopsAtAContractThatLacksIt(t *testing.T) {
	current := orders()
	paid := addReader(current, "paid", "select id from orders where amount > 0")
	paid.Closed = true
	paid.Columns = []contract.Column{column("id", "integer")}
	addReader(paid, "copy", "select * from paid")

	wantAffected(t, removeAmount(t, orders(), current), "paid names", "copy downstream")
}

func TestReaderThatLeftInTheSameChangeIsNotHit(t *testing.T) {
	old := orders()
	addReader(old, "revenue", "select amount from orders")

	wantAffected(t, removeAmount(t, old, orders()))
}

func TestOldReadersAreListedIfTheCurrentSetHasNoSQL(t *testing.T) {
	old := orders()
	addReader(old, "revenue", "select amount from orders")
	current := orders()
	current.Node = nil

	wantAffected(t, removeAmount(t, old, current), "revenue downstream")
}

func TestRemovedContractHitsTheReadersThatRemain(t *testing.T) {
	old := orders()
	revenue := addReader(old, "revenue", "select amount from orders")
	addReader(old, "also_removed", "select id from orders")

	changes := changesBetween(setOf(old), setOf(revenue))
	wantChanges(t, changes, "breaking contract_removed orders")
	wantAffected(t, changes[0], "revenue reads")
}
