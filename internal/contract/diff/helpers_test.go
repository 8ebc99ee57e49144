package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/warehouse"
)

var now = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

// newDialect returns a dialect that folds names to lower case. types maps each type name that the dialect knows to
// the standard name of that type.
func newDialect(types map[string]string) *warehouse.Dialect {
	return &warehouse.Dialect{
		Fold: func(name contract.Name) string {
			if name.Quoted {
				return name.Text
			}
			return strings.ToLower(name.Text)
		},
		Quote: warehouse.DoubleQuote,
		Canonical: func(t warehouse.Type) warehouse.Type {
			if standard, known := types[t.Name]; known {
				return t.WithName(standard, warehouse.Number)
			}
			return t
		},
	}
}

var dialect = newDialect(map[string]string{"int": "integer", "integer": "integer", "bigint": "bigint"})

func column(name, typeName string) contract.Column {
	return contract.Column{Name: contract.Name{Text: name}, Type: typeName}
}

func clause(kind contract.Kind, column string) contract.Clause {
	return contract.Clause{Kind: kind, Columns: []contract.Name{{Text: column}}}
}

// model returns a dbt model with no contract, which is owned by a team of the same name.
func model(name, sql string) *contract.Contract {
	c := &contract.Contract{
		Name:   name,
		Table:  contract.Table{Schema: contract.Name{Text: "marts"}, Name: contract.Name{Text: name}},
		Owners: []string{name + "-team"},
	}
	c.Node = &contract.Node{
		Consumer:   contract.Consumer{Name: name, Kind: "model", Owners: c.Owners},
		Contract:   c,
		Code:       sql,
		SourceHash: sql,
	}
	return c
}

// orders returns a public model with an enforced contract, and no clauses.
func orders() *contract.Contract { return ordersNamed("orders") }

func ordersNamed(name string) *contract.Contract {
	c := model(name, "select * from raw_orders")
	c.Closed = true
	c.Access = "public"
	c.Columns = []contract.Column{column("id", "integer"), column("amount", "numeric"), column("status", "text")}
	return c
}

// addReader makes a model that reads parent.
func addReader(parent *contract.Contract, name, sql string) *contract.Contract {
	child := model(name, sql)
	parent.Node.Children = append(parent.Node.Children, child.Node)
	return child
}

func addDashboard(parent *contract.Contract, name string) {
	dashboard := contract.Consumer{Name: name, Kind: "dashboard", Owners: []string{name + "-team"}}
	parent.Node.Children = append(parent.Node.Children, &contract.Node{Consumer: dashboard})
}

func removeColumn(c *contract.Contract, name string) {
	c.Columns = slices.DeleteFunc(c.Columns, func(column contract.Column) bool { return column.Name.Text == name })
}

func setOf(contracts ...*contract.Contract) diff.Set {
	var set diff.Set
	for _, c := range contracts {
		set.Items = append(set.Items, diff.Item{Contract: c, Warehouse: "main", Dialect: dialect})
	}
	return set
}

func changesBetween(old, current diff.Set) []diff.Change {
	return diff.Diff(diff.Shapes(old.Items), current, now)
}

// wantChanges compares changes with lines such as "breaking column_removed orders.amount" or "safe column_added …".
func wantChanges(t *testing.T, changes []diff.Change, want ...string) {
	t.Helper()
	var got []string
	for _, change := range changes {
		effect := "safe"
		if change.Breaking {
			effect = "breaking"
		}
		got = append(got, fmt.Sprintf("%s %s %s", effect, change.Kind, change.Subject()))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("changes:\n got %q\nwant %q", got, want)
	}
}

// wantAffected compares a change's consumers with lines such as "revenue names".
func wantAffected(t *testing.T, change diff.Change, want ...string) {
	t.Helper()
	var got []string
	for _, affected := range change.Affected {
		got = append(got, affected.Name+" "+string(affected.Use))
	}
	if !slices.Equal(got, want) {
		t.Errorf("affected by %q:\n got %q\nwant %q", change, got, want)
	}
}

// editCase compares two copies of orders. setup edits both copies, and then edit changes only the current one.
type editCase struct {
	name  string
	setup func(c *contract.Contract)
	edit  func(c *contract.Contract)
	// want is the changes as wantChanges takes them, joined by "; ". It is empty for no change.
	want string
	// detail, if set, is the Detail of the last change.
	detail string
}

func runEditCases(t *testing.T, cases []editCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			old := orders()
			current := orders()
			if test.setup != nil {
				test.setup(old)
				test.setup(current)
			}
			test.edit(current)

			changes := changesBetween(setOf(old), setOf(current))
			wantChanges(t, changes, splitList(test.want)...)
			if test.detail == "" {
				return
			}
			if got := changes[len(changes)-1].Detail; got != test.detail {
				t.Errorf("detail:\n got %q\nwant %q", got, test.detail)
			}
		})
	}
}

func splitList(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, "; ")
}
