package checks

import (
	"reflect"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func wantCoverage(t *testing.T, p *Planned, want string) {
	t.Helper()
	if got := string(p.Coverage) + ": " + p.Reason; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestOnlyAMatchingEnforcedConstraintKeepsAPromise(t *testing.T) {
	const noConstraint = "tested: the table has no such constraint"
	constraints := []warehouse.Constraint{
		{Kind: contract.NotNull, Columns: []string{"a"}},
		{Kind: contract.Unique, Name: "pk", Columns: []string{"a", "b"}},
		{Kind: contract.Unique, Name: "lax", Columns: []string{"status"}, NotEnforcedReason: "is not validated"},
		{Kind: contract.Check, Name: "positive", Condition: "a > 0"},
		{
			Kind:          contract.ForeignKey,
			Name:          "fk",
			Columns:       []string{"a", "b"},
			Parent:        warehouse.Path{"customers"},
			ParentColumns: []string{"x", "y"},
		},
		{
			Kind:          contract.ForeignKey,
			Columns:       []string{"a"},
			Parent:        warehouse.Path{"suppliers"},
			ParentColumns: []string{"x"},
		},
	}

	for _, test := range []struct {
		name   string
		clause contract.Clause
		want   string
	}{
		{"not null", notNull("a"), "enforced: the warehouse enforces its not_null constraint"},
		{"another column", notNull("b"), noConstraint},
		{"a key in another order", unique("b", "a"), "enforced: the warehouse enforces constraint pk"},
		{"part of a key", unique("a"), noConstraint},
		{"a key that is not enforced", unique("status"), "tested: constraint lax is not validated"},
		{"the same condition", expression("a > 0"), "enforced: the warehouse enforces constraint positive"},
		{"another condition", expression("a > 1"), noConstraint},
		{
			"a foreign key in another order",
			foreignKey(columns("b", "a"), columns("y", "x")),
			"enforced: the warehouse enforces constraint fk",
		},
		{"a foreign key paired otherwise", foreignKey(columns("a", "b"), columns("y", "x")), noConstraint},
		{"a foreign key to another table", foreignKey(columns("a"), columns("x")), noConstraint},
		{"a threshold that wants failures", limited(notNull("a"), mustBe(">", "0", contract.Count)), noConstraint},
		{"a rule", acceptedValues(), "tested: only a query can tell"},
		{"a row count", rowCount(), "tested: only a query can tell"},
		{"a query", valueQuery(), "tested: only a query can tell"},
		{"freshness", freshness("at", contract.Freshness{}), "tested: no warehouse enforces freshness"},
		{"prose", contract.Clause{Kind: contract.Other, UntestableReason: "it is prose"}, "untestable: it is prose"},
		{
			"a field inside JSON",
			notNull("payload.id"),
			"untestable: the catalog doesn't describe the fields inside payload.id's column; test it with SQL",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(test.clause)
			f.table.Constraints = constraints
			wantCoverage(t, f.planned(), test.want)
		})
	}
}

func TestTheTableDecidesTheReason(t *testing.T) {
	for want, change := range map[string]func(f *fixture){
		"tested: a view has no constraints": func(f *fixture) {
			f.table.Kind = warehouse.View
			f.table.KindName = "view"
		},
		"tested: assumed: no DDL": func(f *fixture) { f.table.Assumed = "no DDL" },
		"tested: cannot be tested yet: no such table": func(f *fixture) {
			f.table.MissingReason = "no such table"
		},
		"tested: cannot be tested yet: the catalog was not read": func(f *fixture) { f.table = nil },
		"untestable: it is ephemeral": func(f *fixture) {
			f.contract.NoTableReason = "it is ephemeral"
		},
	} {
		f := newFixture(notNull("a"))
		change(f)
		wantCoverage(t, f.planned(), want)
	}
}

func TestAFaultyCheckErrorsWithoutSQL(t *testing.T) {
	for _, test := range []struct {
		clause contract.Clause
		want   string
	}{
		{notNull("statos"), `m has no column statos (did you mean "status"?)`},
		{expression(""), "the expression is empty"},
		{expression("a > 0) OR (b > 0"), "the expression cannot be run"},
		{foreignKey(columns("a"), columns("x", "y")), "the key has 1 column but its target has 2"},
		{foreignKey(columns("a"), columns("missing")), "the key's target: customers has no column missing"},
		{foreignKey(columns("a", "b"), nil), "customers has no primary key of 2 columns"},
	} {
		result, probe := newFixture(test.clause).planned().ResultOrProbe(true)
		if probe != nil || result.Status != StatusError || !strings.Contains(result.Message, test.want) {
			t.Errorf("got %s: %s, want an error with %q", result.Status, result.Message, test.want)
		}
	}
}

func TestAnEnforcedCheckIsProbedOnlyWhenForced(t *testing.T) {
	f := newFixture(notNull("a"))
	f.table.Constraints = []warehouse.Constraint{{Kind: contract.NotNull, Columns: []string{"a"}}}

	if result, probe := f.planned().ResultOrProbe(false); probe != nil || result.Status != StatusEnforced {
		t.Errorf("got %q and probe %v", result.Status, probe)
	}
	if _, probe := f.planned().ResultOrProbe(true); probe == nil {
		t.Error("a forced test has no probe")
	}
}

func TestRequestsNameEachTableOnceWithItsConditions(t *testing.T) {
	f := newFixture(expression("a > 0"), expression("a > 0)"), acceptedValues(), foreignKey(columns("a"), nil))

	want := []warehouse.Request{{Table: orders, Conditions: []string{"a > 0"}}, {Table: customers}}
	if got := Requests([]*Suite{f.suite()}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
