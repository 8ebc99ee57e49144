package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

func TestODCSVersionMustFollowTheChange(t *testing.T) {
	breaks := func(c *contract.Contract) { removeColumn(c, "amount") }
	adds := func(c *contract.Contract) { c.Columns = append(c.Columns, column("note", "text")) }
	reorders := func(c *contract.Contract) { slices.Reverse(c.Columns) }

	for _, test := range []struct {
		name     string
		edit     func(*contract.Contract)
		from, to string
		// want ends the complaint. It is empty if the new version is high enough.
		want string
	}{
		{"break in a major", breaks, "1.2.3", "2.0.0", ""},
		{"break in a minor", breaks, "1.2.3", "1.3.0", "a breaking change calls for 2.0.0"},
		{"break in a minor below 1.0", breaks, "0.2.3", "0.3.0", ""},
		{"break in a patch below 1.0", breaks, "0.2.3", "0.2.4", "a breaking change calls for 0.3.0"},
		{"addition in a minor", adds, "1.9.0", "1.10.0", ""},
		{"addition in a patch", adds, "1.2.3", "1.2.4", "an addition calls for 1.3.0"},
		{"addition in a patch below 1.0", adds, "0.2.3", "0.2.4", ""},
		{"other change in a patch", reorders, "1.2.3", "1.2.4", ""},
		{"other change in the same version", reorders, "v1", "v1", "a change calls for 1.0.1"},
		{"no earlier version", breaks, "", "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			old := orders()
			old.Explicit = true
			old.Version = test.from
			current := orders()
			current.Explicit = true
			current.Version = test.to
			test.edit(current)

			// The first change is the edit itself.
			complaints := changesBetween(setOf(old), setOf(current))[1:]
			if test.want == "" {
				wantChanges(t, complaints)
				return
			}
			wantChanges(t, complaints, "safe version_not_raised orders")
			if got := complaints[0].Detail; !strings.HasSuffix(got, test.want) {
				t.Errorf("got %q, want it to end in %q", got, test.want)
			}
		})
	}
}

func TestModelThatGainsVersionsContinuesAsTheOneWithItsTable(t *testing.T) {
	v1 := ordersNamed("orders.v1")
	v1.Table.Name.Text = "orders"
	v2 := ordersNamed("orders.v2")
	removeColumn(v2, "amount")

	wantChanges(t, changesBetween(setOf(orders()), setOf(v2, v1)), "safe version_added orders.v2")
}

func TestNewVersionDoesNotStandInForARemovedOne(t *testing.T) {
	changes := changesBetween(setOf(ordersNamed("orders.v1")), setOf(ordersNamed("orders.v2")))
	wantChanges(t, changes, "breaking contract_removed orders.v1", "safe version_added orders.v2")
}

func TestLatestVersionMovesToOneWithoutAColumn(t *testing.T) {
	// The reader follows the latest version unless it is pinned to the first.
	project := func(latest int, pinned bool, readerSQL string) diff.Set {
		versions := []*contract.Contract{ordersNamed("orders.v1"), ordersNamed("orders.v2")}
		removeColumn(versions[1], "amount")
		versions[latest].Latest = true
		parent := versions[latest]
		if pinned {
			parent = versions[0]
		}
		addReader(parent, "revenue", readerSQL)
		return setOf(versions...)
	}

	for _, test := range []struct {
		name   string
		pinned bool
		sql    string
		want   string
		use    string
	}{
		{"reader names it", false, "select amount", "breaking latest_version_moved orders.v1.amount", "names"},
		{"reader doesn't use it", false, "select id", "safe latest_version_moved orders.v1.amount", "downstream"},
		{"reader is pinned", true, "select amount", "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			changes := changesBetween(project(0, test.pinned, test.sql), project(1, test.pinned, test.sql))
			wantChanges(t, changes, splitList(test.want)...)
			for _, change := range changes {
				wantAffected(t, change, "revenue "+test.use)
			}
		})
	}
}
