package checks

import (
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func testDialect() *warehouse.Dialect {
	return &warehouse.Dialect{
		Fold: func(name contract.Name) string { return name.Text }, Quote: warehouse.DoubleQuote,
		Canonical: func(t warehouse.Type) warehouse.Type { return t },
	}
}

func suiteOf(clauses ...contract.Clause) *Suite {
	return NewSuite(&contract.Contract{Name: "m", Table: contract.Table{Name: contract.Name{Text: "m"}}, Clauses: clauses}, "w", testDialect())
}

func columns(texts ...string) (names []contract.Name) {
	for _, text := range texts {
		names = append(names, contract.Name{Text: text})
	}
	return names
}

func TestTwinsAreOneCheckWithTheStrictestLimits(t *testing.T) {
	s := suiteOf(
		contract.Clause{Kind: contract.Unique, Columns: columns("a", "b"), Severity: contract.Warn, Label: "first"},
		contract.Clause{Kind: contract.Fresh, Columns: columns("t"), Freshness: &contract.Freshness{ErrorAfter: 2 * time.Hour, AllowEmpty: true}},
		contract.Clause{Kind: contract.Unique, Columns: columns("b", "a"), Label: "second"},
		contract.Clause{Kind: contract.Fresh, Columns: columns("t"), Freshness: &contract.Freshness{WarnAfter: time.Hour, ErrorAfter: 3 * time.Hour}},
	)
	if len(s.Checks) != 3 || len(s.Checks[1].Sources) != 2 || s.Checks[1].Severity != contract.Error {
		t.Errorf("got %+v", s.Checks)
	}
	if got := *s.Checks[2].Clause.Freshness; got != (contract.Freshness{WarnAfter: time.Hour, ErrorAfter: 2 * time.Hour}) {
		t.Errorf("got %+v", got)
	}
}

// Stored history hangs on these ids, so they may never change.
func TestIDsCoverWhatIsMeasured(t *testing.T) {
	id := func(clause contract.Clause) string { return suiteOf(clause).Checks[1].ID }
	base := id(contract.Clause{Kind: contract.Check, Expression: "a > 0"})
	if want := "abb6a13698d4bd4b"; base != want {
		t.Errorf("got %s, want %s", base, want)
	}
	if id(contract.Clause{Kind: contract.Check, Expression: "(A>0) -- why", Severity: contract.Warn}) != base {
		t.Error("spacing or severity changed the id")
	}
	if id(contract.Clause{Kind: contract.Check, Expression: "a > 0", Filter: "b"}) == base || id(contract.Clause{Kind: contract.Check, Expression: "a > 1"}) == base {
		t.Error("a different measurement has the same id")
	}
}

func TestAnUnreadableAnswerIsNeverAPass(t *testing.T) {
	s := suiteOf(contract.Clause{Kind: contract.NotNull, Columns: columns("a")})
	_, probe := Plan(s, Assume([]*Suite{s}, warehouse.Platform{Dialect: s.Dialect}))[1].ResultOrProbe(true)
	for _, values := range [][]any{{int64(5), nil}, {int64(5), "0"}, {int64(5), 0.5}, {int64(5)}, nil} {
		results, _ := Compile([]*Probe{probe})[0].Judge(warehouse.Answer{Rows: [][]any{values}}, time.Time{})
		if results[0].Status != StatusError {
			t.Errorf("%v gave %s", values, results[0].Status)
		}
	}
}
