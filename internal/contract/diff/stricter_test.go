package diff_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/contract/odcs"
	"github.com/contractd/contractd/internal/testbed"
)

// withProperty returns an ODCS contract whose one property has the given keys.
func withProperty(t *testing.T, keys string) *contract.Contract {
	t.Helper()
	problems := &problem.List{}
	text := "kind: DataContract\napiVersion: v3.1.0\nschema: [{name: t, properties: [{name: v, " + keys + "}]}]"
	contracts := odcs.Read(odcs.Parse("c.yml", []byte(text), problems), odcs.Options{})
	testbed.Must(t, problems.Err())
	return contracts[0]
}

// ordering says how the second of two contracts stands to the first.
type ordering string

const (
	stricter  ordering = "stricter"
	same      ordering = "same"
	unrelated ordering = "unrelated"
)

// wantOrdering compares two contracts in both directions, with the old one as the daemon stores it.
func wantOrdering(t *testing.T, first, second *contract.Contract, want ordering) {
	t.Helper()
	compare := func(old, current *contract.Contract, wantBreaking bool) {
		stored, err := json.Marshal(diff.Shapes(setOf(old).Items))
		testbed.Must(t, err)
		var shapes []diff.Shape
		testbed.Must(t, json.Unmarshal(stored, &shapes))

		changes := diff.Diff(shapes, setOf(current), now)
		if slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Breaking }) != wantBreaking {
			t.Errorf("breaking should be %t: %v", wantBreaking, changes)
		}
	}
	compare(first, second, want == unrelated)
	compare(second, first, want != same)
}

func TestStricterRules(t *testing.T) {
	options := func(text string) string { return "logicalTypeOptions: {" + text + "}" }
	nulls := func(text string) string { return "quality: [{metric: nullValues, " + text + "}]" }
	rows := func(text string) string { return "quality: [{metric: rowCount, " + text + "}]" }
	query := func(text string) string { return "quality: [{query: select 1, " + text + "}]" }
	valid := func(values, limit string) string {
		return "quality: [{metric: invalidValues, arguments: {validValues: [" + values + "]}, " + limit + "}]"
	}
	missing := func(values string) string {
		return "quality: [{metric: missingValues, arguments: {missingValues: [" + values + "]}, mustBe: 0}]"
	}

	for _, test := range []struct {
		first, second string
		want          ordering
	}{
		{options("minimum: 0, maximum: 100"), options("maximum: 99.5, minimum: 1"), stricter},
		{options("minimum: 0, maximum: 100"), options("minimum: 1, maximum: 101"), unrelated},
		{options("minimum: 9"), options("minimum: 10"), stricter},
		{options("minimum: '9'"), options("minimum: '10'"), unrelated},
		{options("minimum: 0"), options("exclusiveMinimum: 0"), stricter},
		{options("minimum: 1"), options("minimum: 1.0"), same},
		{options("minimum: 5"), options("maximum: 5"), unrelated},
		{options("minimum: 0, exclusiveMinimum: 3"), options("exclusiveMinimum: 3"), same},
		{options("maxLength: 10"), options("maxLength: 8"), stricter},
		{options("maxLength: 10"), options("maximum: 8"), unrelated},
		{options("format: i64"), options("format: i32"), stricter},
		{options("format: i8"), options("minimum: 0, maximum: 9"), stricter},
		{options("multipleOf: 0.01"), options("multipleOf: 0.05"), stricter},
		{options("multipleOf: 2"), options("multipleOf: 3"), unrelated},
		{options("minimum: 2020-01-01"), options("minimum: 2021-01-01"), stricter},
		{options("pattern: ^a"), options("pattern: ^b"), unrelated},
		{"enum: [a, b, c]", "enum: [c, a]", stricter},
		{"enum: [a, b]", "enum: [a, c]", unrelated},
		{missing("n/a"), missing("n/a, '-'"), stricter},
		{"required: true", missing("n/a"), stricter},
		{valid("a, b", "mustBeLessThan: 9"), valid("a", "mustBeLessThan: 5"), stricter},
		{valid("a, b", "mustBe: 0"), valid("a", "mustBeLessThan: 5"), unrelated},
		{valid("a, b", "mustBe: 0"), valid("a", "mustBe: 0, severity: warn"), unrelated},
		{valid("a, b", "mustBe: 3"), valid("a", "mustBe: 3"), unrelated},
		{nulls("mustBeLessThan: 10"), nulls("mustBeLessThan: 5"), stricter},
		{nulls("mustBeLessThan: 10"), nulls("mustBeLessOrEqualTo: 9"), same},
		{nulls("mustBeLessThan: 1%"), nulls("mustBeLessThan: 0.5%"), stricter},
		{nulls("mustBeLessThan: 10"), nulls("mustBeLessThan: 5%"), unrelated},
		{nulls("mustBeLessThan: 5%"), nulls("mustBeLessThan: 1"), stricter},
		{nulls("mustBeLessThan: 5, severity: warn"), nulls("mustBeLessThan: 5"), stricter},
		{nulls("mustBeGreaterThan: 5"), nulls("mustBe: 0"), unrelated},
		{rows("mustBeGreaterThan: 10"), rows("mustBeBetween: [100, 200]"), stricter},
		{rows("mustNotBeBetween: [3, 6]"), rows("mustNotBeBetween: [2, 9]"), stricter},
		{query("mustBeLessThan: 10"), query("mustBeLessOrEqualTo: 9"), stricter},
		{query("mustBeLessThan: 1"), query("mustBe: 0"), stricter},
		{query("mustBeGreaterThan: 0.9"), query("mustBeGreaterThan: 0.95"), stricter},
		{query("mustBe: 1"), query("mustBe: 0"), unrelated},
	} {
		t.Run(test.first+" to "+test.second, func(t *testing.T) {
			wantOrdering(t, withProperty(t, test.first), withProperty(t, test.second), test.want)
		})
	}
}

func TestStricterConditions(t *testing.T) {
	// Each text is a condition, and then perhaps a filter.
	withCondition := func(text string) *contract.Contract {
		condition, filter, _ := strings.Cut(text, " where ")
		c := orders()
		c.Clauses = []contract.Clause{{Kind: contract.Check, Expression: condition, Filter: filter}}
		return c
	}

	for _, test := range []struct {
		first, second string
		want          ordering
	}{
		{"a >= 0", "A > 0", stricter},
		{"a >= -5", "(a >= -1) and b <> 2", stricter},
		{"a between 0 and 9", "a >= 1 and a < 9", stricter},
		{"a between 0 and 9", "a <= 9 and a >= 0", same},
		{"a in ('x', 'y')", "a in ('y')", stricter},
		{"a not in (1)", "a not in (1, 2)", stricter},
		{"length(a) <= 10", "length(a) = 8", stricter},
		{"a >= date '2020-01-01'", "a >= '2021-01-01'", stricter},
		{"a > 0", "a > 1 or b and c", unrelated},
		{"a > 0", "b or c and a > 1", unrelated},
		{"a > 0", "case when b and a > 1 and c then d end", unrelated},
		{"a > 0", "a > 1 - b", unrelated},
		{"not (a > 0)", "not (a > 1)", unrelated},
		{"a not between 0 and 9", "a not between 1 and 8", unrelated},
		{"a <> 1", "a <> 2", unrelated},
		{"a > 0 where b = 1", "a > 0", stricter},
		{"a > 0 where b > 5 and c", "a > 1 where b > 3", stricter},
		{"a > 0 where b = 1", "a > 0 where b = 2", unrelated},
	} {
		t.Run(test.first+" to "+test.second, func(t *testing.T) {
			wantOrdering(t, withCondition(test.first), withCondition(test.second), test.want)
		})
	}
}

func TestKeyOfFewerColumnsIsStricter(t *testing.T) {
	pair := orders()
	pair.Clauses = []contract.Clause{{Kind: contract.Unique, Columns: []contract.Name{{Text: "id"}, {Text: "status"}}}}
	single := orders()
	single.Clauses = []contract.Clause{clause(contract.Unique, "id")}
	wantOrdering(t, pair, single, stricter)

	// The shorter key ignores rows with no id, which the longer one now counts.
	pair.Clauses[0].NullIsValue = true
	wantOrdering(t, pair, single, unrelated)
	single.Clauses[0].NullIsValue = true
	wantOrdering(t, pair, single, stricter)

	plain := orders()
	plain.Clauses = []contract.Clause{clause(contract.Unique, "id")}
	wantOrdering(t, plain, single, stricter)
}

func TestWarningThatBecomesAnErrorIsStricter(t *testing.T) {
	warns := orders()
	warns.Clauses = []contract.Clause{freshness(0, 6)}
	warns.Clauses[0].Severity = contract.Warn
	fails := orders()
	fails.Clauses = []contract.Clause{freshness(6, 24)}
	wantOrdering(t, warns, fails, stricter)
}
