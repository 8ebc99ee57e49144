package checks

import (
	"slices"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

var (
	testNow   = time.Date(2026, 3, 10, 12, 34, 56, 0, time.UTC)
	orders    = contract.Table{Name: contract.Name{Text: "m"}}
	customers = contract.Table{Name: contract.Name{Text: "customers"}}
)

// testDialect is standard SQL with no case folding, and none of a dialect's optional features.
func testDialect() *warehouse.Dialect {
	return &warehouse.Dialect{
		Fold:        func(name contract.Name) string { return name.Text },
		Quote:       warehouse.DoubleQuote,
		Literal:     warehouse.SingleQuote,
		TimeLiteral: warehouse.StandardTime,
		TextType:    "text",
		Search:      "%s ~ %s",
		Canonical:   func(t warehouse.Type) warehouse.Type { return t },
	}
}

func column(name, typeName string, family warehouse.Family) warehouse.Column {
	return warehouse.Column{Name: name, Type: warehouse.Type{Spelling: typeName, Name: typeName, Family: family}}
}

// fixture is a contract and a catalog, which a test may change before it makes a plan.
type fixture struct {
	dialect  *warehouse.Dialect
	contract *contract.Contract
	table    *warehouse.Table
	parent   *warehouse.Table
}

func newFixture(clauses ...contract.Clause) *fixture {
	return &fixture{
		dialect:  testDialect(),
		contract: &contract.Contract{Name: "m", Table: orders, Clauses: clauses},
		table: &warehouse.Table{
			Path:     warehouse.Path{"m"},
			Kind:     warehouse.OrdinaryTable,
			KindName: "table",
			Columns: []warehouse.Column{
				column("a", "int", warehouse.Integer),
				column("b", "int", warehouse.Integer),
				column("status", "text", warehouse.Text),
				column("at", "timestamptz", warehouse.Zoned),
				column("local_at", "timestamp", warehouse.Zoneless),
				column("payload", "json", ""),
			},
		},
		parent: &warehouse.Table{
			Path: warehouse.Path{"customers"},
			Columns: []warehouse.Column{
				column("x", "int", warehouse.Integer),
				column("y", "int", warehouse.Integer),
			},
			Constraints: []warehouse.Constraint{{Kind: contract.Unique, Columns: []string{"x"}, Primary: true}},
		},
	}
}

func (f *fixture) suite() *Suite { return NewSuite(f.contract, "w", f.dialect) }

// planned returns the last check: that of the last clause, or the schema check if there is no clause.
func (f *fixture) planned() *Planned {
	plan := Plan(f.suite(), Catalog{orders: f.table, customers: f.parent})
	return plan[len(plan)-1]
}

func (f *fixture) probe(t *testing.T) *Probe {
	t.Helper()
	result, probe := f.planned().ResultOrProbe(true)
	if probe == nil {
		t.Fatalf("no probe: %s: %s", result.Status, result.Message)
	}
	return probe
}

func statementOf(p *Probe) Statement { return Compile([]*Probe{p})[0] }

// answerWith gives a probe's statement one row. An int stands for the int64 that a warehouse would return.
func answerWith(p *Probe, values ...any) ([]Result, []*Probe) {
	row := slices.Clone(values)
	for i, value := range row {
		if n, isInt := value.(int); isInt {
			row[i] = int64(n)
		}
	}
	return statementOf(p).Judge(warehouse.Answer{Rows: [][]any{row}}, testNow)
}

func mustSettle(t *testing.T, p *Probe, values ...any) Result {
	t.Helper()
	results, again := answerWith(p, values...)
	if len(results) != 1 || len(again) != 0 {
		t.Fatalf("got %d results and %d probes, want one result", len(results), len(again))
	}
	return results[0]
}

func mustProbeAgain(t *testing.T, p *Probe, values ...any) *Probe {
	t.Helper()
	results, again := answerWith(p, values...)
	if len(results) != 0 || len(again) != 1 {
		t.Fatalf("got %d results and %d probes, want one probe", len(results), len(again))
	}
	return again[0]
}

// wantVerdict compares a result with text such as "pass: 5 rows checked".
func wantVerdict(t *testing.T, r Result, want string) {
	t.Helper()
	if got := string(r.Status) + ": " + r.Message; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// ago is a timestamp from the warehouse, a length of time before testNow.
func ago(d time.Duration) warehouse.Time {
	return warehouse.Time{Time: testNow.Add(-d), Family: warehouse.Zoned}
}

func columns(texts ...string) (names []contract.Name) {
	for _, text := range texts {
		names = append(names, contract.Name{Text: text})
	}
	return names
}

func notNull(name string) contract.Clause {
	return contract.Clause{Kind: contract.NotNull, Columns: columns(name)}
}

func unique(names ...string) contract.Clause {
	return contract.Clause{Kind: contract.Unique, Columns: columns(names...)}
}

func foreignKey(from, to []contract.Name) contract.Clause {
	parent := &contract.Parent{Table: customers, Columns: to}
	return contract.Clause{Kind: contract.ForeignKey, Columns: from, Parent: parent}
}

func expression(sql string) contract.Clause {
	return contract.Clause{Kind: contract.Check, Expression: sql}
}

func acceptedValues() contract.Clause {
	rule := &contract.Rule{Test: contract.In, Values: []contract.Literal{{Text: "open"}}}
	return contract.Clause{Kind: contract.AcceptedValues, Columns: columns("status"), Rule: rule}
}

func rowCount() contract.Clause {
	return limited(contract.Clause{Kind: contract.RowCount}, mustBe(">", "0", contract.Count))
}

func valueQuery() contract.Clause { return contract.Clause{Kind: contract.SQL, Query: "SELECT 1"} }

func freshness(name string, limits contract.Freshness) contract.Clause {
	return contract.Clause{Kind: contract.Fresh, Columns: columns(name), Freshness: &limits}
}

func mustBe(op, number string, unit contract.Unit) contract.Threshold {
	bound := contract.Bound{Op: op, Value: contract.Literal{Text: number}}
	return contract.Threshold{Bounds: []contract.Bound{bound}, Unit: unit}
}

func limited(clause contract.Clause, thresholds ...contract.Threshold) contract.Clause {
	clause.Thresholds = thresholds
	return clause
}
