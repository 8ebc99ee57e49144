package checks

import (
	"testing"

	"github.com/contractd/contractd/internal/contract"
)

func TestThresholds(t *testing.T) {
	warnAbove := func(number string) contract.Threshold {
		threshold := mustBe("<=", number, contract.Count)
		threshold.Severity = contract.Warn
		return threshold
	}
	warning := notNull("a")
	warning.Severity = contract.Warn
	tiered := limited(notNull("a"), mustBe("<=", "5", contract.Count), warnAbove("2"))
	percent := limited(notNull("a"), mustBe("<", "10", contract.Percent))
	oneGroup := mustBe("<=", "1", contract.Groups)

	for _, test := range []struct {
		name   string
		clause contract.Clause
		row    []any
		want   string
	}{
		{"the clause's severity", warning, []any{20, 1}, "warn: NULL in 1 of 20 rows"},
		{"at a limit", tiered, []any{20, 2}, "pass: NULL in 2 of 20 rows, which the contract allows"},
		{"past the warning", tiered, []any{20, 3}, "warn: NULL in 3 of 20 rows; that must be <= 2"},
		{"past both", tiered, []any{20, 6}, "fail: NULL in 6 of 20 rows; that must be <= 5"},
		{"under a percentage", percent, []any{21, 2}, "pass: NULL in 2 of 21 rows, which the contract allows"},
		{"at a strict percentage", percent, []any{20, 2}, "fail: NULL in 2 of 20 rows; that must be < 10%"},
		{"a percentage of no rows", percent, []any{0, 0}, "pass: passed on zero rows"},
		{
			"groups are repeated keys",
			limited(unique("a"), oneGroup),
			[]any{20, 1, 9},
			"pass: 1 repeated key: 9 surplus rows among 20, which the contract allows",
		},
		{
			"groups are distinct bad values",
			limited(acceptedValues(), oneGroup),
			[]any{20, 9, 2},
			"fail: a value that isn't listed in 9 of 20 rows, with 2 distinct values; that must be <= 1",
		},
		{
			"groups are otherwise rows",
			limited(notNull("a"), oneGroup),
			[]any{20, 2},
			"fail: NULL in 2 of 20 rows; that must be <= 1",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantVerdict(t, mustSettle(t, newFixture(test.clause).probe(t), test.row...), test.want)
		})
	}
}

func TestDuplicatesPoolTheirThresholds(t *testing.T) {
	warning := notNull("a")
	warning.Severity = contract.Warn
	probe := newFixture(warning, limited(notNull("a"), mustBe("<=", "5", contract.Count))).probe(t)

	wantVerdict(t, mustSettle(t, probe, 20, 1), "warn: NULL in 1 of 20 rows")
	wantVerdict(t, mustSettle(t, probe, 20, 6), "fail: NULL in 6 of 20 rows; that must be <= 5")
}
