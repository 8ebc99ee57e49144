package checks

import (
	"slices"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func TestJudgeEachKind(t *testing.T) {
	key := foreignKey(columns("a"), nil)
	dbtTest := contract.Clause{Kind: contract.SQL, Query: "SELECT 1", Measure: "count(*)"}
	fresh := freshness("at", contract.Freshness{WarnAfter: time.Hour, ErrorAfter: 3 * time.Hour})
	mayBeEmpty := freshness("at", contract.Freshness{ErrorAfter: time.Hour, AllowEmpty: true})
	retention := freshness("at", contract.Freshness{ErrorAfter: time.Hour, Oldest: true})
	date := warehouse.Time{Time: testNow.Truncate(24 * time.Hour), Family: warehouse.Date}

	// A row starts with the number of rows, unless the check is a query.
	for _, test := range []struct {
		clause contract.Clause
		row    []any
		want   string
	}{
		{notNull("a"), []any{1200, 0}, "pass: 1,200 rows checked"},
		{notNull("a"), []any{0, 0}, "pass: passed on zero rows"},
		{notNull("a"), []any{5, 2}, "fail: NULL in 2 of 5 rows"},

		{unique("a"), []any{5, 0, 0}, "pass: 5 rows checked"},
		{unique("a"), []any{5, 1, 2}, "fail: 1 repeated key: 2 surplus rows among 5"},

		{key, []any{5, 0}, "pass: 5 rows checked"},
		{key, []any{5, 1}, "fail: no parent for 1 of 5 rows"},

		{expression("a > 0"), []any{1, 0}, "pass: 1 row checked"},
		{expression("a > 0"), []any{1, 1}, "fail: false for 1 of 1 row"},

		{acceptedValues(), []any{5, 0}, "pass: 5 rows checked"},
		{acceptedValues(), []any{5, 3}, "fail: a value that isn't listed in 3 of 5 rows"},

		{rowCount(), []any{5}, "pass: 5 rows"},
		{rowCount(), []any{0}, "fail: 0 rows; it must be > 0"},

		{valueQuery(), []any{false}, "pass: the value is 0"},
		{valueQuery(), []any{0.5}, "fail: the value is 0.5; it must be = 0"},
		{valueQuery(), []any{nil}, "error: the query gave NULL or no row, where a number is needed"},
		{valueQuery(), []any{"0"}, "error: the query must give one number or boolean"},
		{dbtTest, []any{0}, "pass: the test counts 0 failures"},
		{dbtTest, []any{2}, "fail: the test counts 2 failures"},

		{fresh, []any{5, ago(time.Hour)}, "pass: the newest value is 1h old; the limit is 1h"},
		{fresh, []any{5, ago(-time.Minute)}, "pass: the newest value is 0s old; the limit is 1h"},
		{fresh, []any{5, ago(2 * time.Hour)}, "warn: the newest value is 2h old; the limit is 1h"},
		{fresh, []any{5, ago(28 * time.Hour)}, "fail: the newest value is 1d 4h old; the limit is 3h"},
		{
			fresh,
			[]any{5, date},
			"fail: the newest value is 12h 34m old; the limit is 3h; a date counts from its midnight in UTC",
		},
		{fresh, []any{0, nil}, "fail: no data"},
		{
			fresh,
			[]any{5, "today"},
			"error: freshness needs a date or timestamp, and this is neither; cast it in the contract",
		},
		{mayBeEmpty, []any{0, nil}, "pass: passed on zero rows, which the contract allows"},
		{mayBeEmpty, []any{5, nil}, "fail: no data"},
		{retention, []any{5, ago(2 * time.Hour)}, "fail: the oldest value is 2h old; the limit is 1h"},
	} {
		t.Run(string(test.clause.Kind), func(t *testing.T) {
			result := mustSettle(t, newFixture(test.clause).probe(t), test.row...)
			wantVerdict(t, result, test.want)
			if hasQuery := result.Query != ""; hasQuery != result.Status.Broken() {
				t.Errorf("a result of %s has the query %q", result.Status, result.Query)
			}
		})
	}
}

func TestJudgeSchema(t *testing.T) {
	declare := func(name, physical, logical string) []contract.Column {
		return []contract.Column{{Name: contract.Name{Text: name}, Type: physical, Logical: logical}}
	}
	for _, test := range []struct {
		columns []contract.Column
		closed  bool
		missing string
		want    string
	}{
		{want: "pass: the table exists"},
		{missing: "no such table", want: "fail: no such table"},
		{columns: declare("a", "int", ""), want: "pass: 1 column as declared"},
		{columns: declare("a", "NUMBER", "number"), want: "pass: 1 column as declared"},
		{columns: declare("a", "text", ""), want: "fail: a is int, not text"},
		{columns: declare("a", "", "string"), want: "fail: a is int, not string"},
		{columns: declare("missing", "int", ""), want: "fail: missing column missing"},
		{columns: declare("a", "int", ""), closed: true, want: "fail: undeclared column b"},
	} {
		f := newFixture()
		f.contract.Columns = test.columns
		f.contract.Closed = test.closed
		f.table.Columns = f.table.Columns[:2]
		f.table.MissingReason = test.missing

		result, _ := f.planned().ResultOrProbe(true)
		wantVerdict(t, result, test.want)
	}
}

func TestJudgeOther(t *testing.T) {
	f := newFixture(contract.Clause{Kind: contract.Other, UntestableReason: "it is prose"})
	result, _ := f.planned().ResultOrProbe(true)
	wantVerdict(t, result, "untestable: it is prose")
}

func TestAnUnreadableAnswerIsNeverAPass(t *testing.T) {
	probe := newFixture(notNull("a")).probe(t)
	for _, row := range [][]any{{5, nil}, {5, "0"}, {5, 0.5}, {5}, nil} {
		if result := mustSettle(t, probe, row...); result.Status != StatusError {
			t.Errorf("%v gave %s", row, result.Status)
		}
	}
}

func TestAHashScreenCanPassAKeyButNotFailIt(t *testing.T) {
	f := newFixture(unique("a"))
	f.dialect.KeyHash = func(values []string, _ []warehouse.Type) (string, bool) { return values[0], true }
	screen := f.probe(t)

	// A screen gives the rows, the keys with no NULL part, and the distinct hashes.
	wantVerdict(t, mustSettle(t, screen, 5, 4, 4), "pass: 5 rows checked")

	exact := mustProbeAgain(t, screen, 5, 4, 3)
	wantVerdict(t, mustSettle(t, exact, 0, 0), "pass: 5 rows checked")
	wantVerdict(t, mustSettle(t, exact, 1, 1), "fail: 1 repeated key: 1 surplus row among 5")
}

func TestATimeInTheFutureCannotHideStaleData(t *testing.T) {
	probe := newFixture(freshness("at", contract.Freshness{ErrorAfter: time.Hour})).probe(t)

	upToNow := mustProbeAgain(t, probe, 5, ago(-time.Hour))
	wantVerdict(t, mustSettle(t, upToNow, 5, ago(2*time.Hour), 1),
		"fail: the newest value is 2h old; the limit is 1h; ignored 1 row dated in the future")
}

func TestCaveatsEndTheMessage(t *testing.T) {
	f := newFixture(unique("a"))
	f.table.Caveats = []string{warehouse.RowPolicy}
	f.table.Constraints = []warehouse.Constraint{{Kind: contract.Unique, Columns: []string{"a"}, Trusted: true}}

	wantVerdict(t, mustSettle(t, f.probe(t), 5, 0, 0), "pass: 5 rows checked; "+warehouse.RowPolicy)
	wantVerdict(t, mustSettle(t, f.probe(t), 5, 1, 1),
		"fail: 1 repeated key: 1 surplus row among 5; "+warehouse.RowPolicy+"; "+TrustedKeyBroken)
}

func TestSamplesHoldOnlyNamedColumnsThatAreNotPersonal(t *testing.T) {
	for _, test := range []struct {
		clause contract.Clause
		row    []any
		want   []string
	}{
		{notNull("a"), []any{5, 1}, []string{"a", "b"}},
		{notNull("a"), []any{5, 0}, nil},
		{acceptedValues(), []any{5, 1}, []string{"b"}},
		{rowCount(), []any{0}, nil},
		{valueQuery(), []any{1}, nil},
	} {
		f := newFixture(test.clause)
		f.contract.Samples = 3
		f.contract.Columns = []contract.Column{
			{Name: contract.Name{Text: "b"}},
			{Name: contract.Name{Text: "status"}, Personal: true},
			{Name: contract.Name{Text: "payload"}},
		}

		probe := f.probe(t)
		if _, got := probe.SampleQuery(mustSettle(t, probe, test.row...)); !slices.Equal(got, test.want) {
			t.Errorf("%s with %v: got %q, want %q", probe.Description, test.row, got, test.want)
		}
	}
}
