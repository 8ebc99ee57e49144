package checks

import (
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
)

func TestDuplicatesAreOneCheckWithTheStrictestLimits(t *testing.T) {
	s := newFixture(
		contract.Clause{Kind: contract.Unique, Columns: columns("a", "b"), Severity: contract.Warn, Label: "first"},
		freshness("t", contract.Freshness{ErrorAfter: 2 * time.Hour, AllowEmpty: true}),
		contract.Clause{Kind: contract.Unique, Columns: columns("b", "a"), Label: "second"},
		freshness("t", contract.Freshness{WarnAfter: time.Hour, ErrorAfter: 3 * time.Hour}),
	).suite()

	if len(s.Checks) != 3 || len(s.Checks[1].Sources) != 2 || s.Checks[1].Severity != contract.Error {
		t.Errorf("got %+v", s.Checks)
	}
	want := contract.Freshness{WarnAfter: time.Hour, ErrorAfter: 2 * time.Hour}
	if got := *s.Checks[2].Clause.Freshness; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Stored history is keyed by these ids, so they may never change.
func TestIDsCoverWhatIsMeasured(t *testing.T) {
	id := func(clause contract.Clause) string { return newFixture(clause).suite().Checks[1].ID }

	base := id(expression("a > 0"))
	if want := "abb6a13698d4bd4b"; base != want {
		t.Errorf("got %s, want %s", base, want)
	}
	if id(contract.Clause{Kind: contract.Check, Expression: "(A>0) -- why", Severity: contract.Warn}) != base {
		t.Error("spacing or severity changed the id")
	}

	filtered := contract.Clause{Kind: contract.Check, Expression: "a > 0", Filter: "b"}
	if id(filtered) == base || id(expression("a > 1")) == base {
		t.Error("a different measurement has the same id")
	}
}

func TestDescriptions(t *testing.T) {
	for want, clause := range map[string]contract.Clause{
		"not_null (a)":                      notNull("a"),
		"unique (a, b)":                     unique("a", "b"),
		"foreign_key (a) → customers (x)":   foreignKey(columns("a"), columns("x")),
		"check (a > 0)":                     expression("a > 0"),
		"accepted_values (status: in open)": acceptedValues(),
		"row_count where a > 0":             {Kind: contract.RowCount, Filter: "a > 0"},
		"sql (SELECT 1 FROM {table})":       {Kind: contract.SQL, Query: "SELECT 1 FROM " + contract.ThisTable},
		"freshness (at)":                    freshness("at", contract.Freshness{}),
		"retention (at)":                    freshness("at", contract.Freshness{Oldest: true}),
		"other (a: is tidy)":                {Kind: contract.Other, Columns: columns("a"), Expression: "is tidy"},
	} {
		if got := newFixture(clause).suite().Checks[1].Description; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
