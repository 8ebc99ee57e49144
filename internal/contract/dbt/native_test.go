package dbt

import (
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

func TestWhatDBTPastesForAValue(t *testing.T) {
	for written, want := range map[string]string{
		"true": "True", "yes": "True", "Off": "False", "'yes'": "yes", `"true"`: "true", "y": "y", "null": "None",
		"1_000": "1000", "010": "8", "08": "08", "'010'": "010", "0x1F": "31", "+5": "5", "1:30": "90", "0o7": "0o7",
		"1.50": "1.5", "2.": "2.0", "1e3": "1e3", "1.0e+3": "1000.0", "0.00001": "1e-05", "1.2.3": "1.2.3",
	} {
		file, _ := document.ParseYAML("m.yml", []byte("v: "+written), &problem.List{})
		got, _ := pythonText(file.Get("v"))
		assertPrintsAs(t, written, got, want)
	}
}

func TestWhyATestNeedsItsCompiledSQL(t *testing.T) {
	for test, want := range map[string]string{
		`accepted_values: {values: ["env_var('A')"]}`:                       "Jinja",
		`accepted_values: {values: [a], quote: "{{ quoted() }}"}`:           "Jinja",
		`accepted_values: {values: [[a]]}`:                                  "not a single value",
		`accepted_range: {max_value: "var('most')"}`:                        "Jinja",
		`expect_table_row_count_to_equal: {value: 1, warn_if: ">1"}`:        "0 or 1 rows",
		`recency: {field: k, datepart: day, interval: 1, error_if: ">1"}`:   "0 or 1 rows",
		`recency: {field: k, datepart: month, interval: 1}`:                 "fixed length",
		`not_null: {fail_calc: sum(k)}`:                                     "fail_calc",
		`not_null: {limit: all}`:                                            "whole number",
		`not_null: {where: marts.m.k > 0}`:                                  "before a column",
		`expression_is_true: {expression: "> dbt_subquery.n"}`:              "before a column",
		`dbt_expectations.expression_is_true: {expression: "count(*) > 0"}`: "more than one row",
	} {
		contracts, _ := readPropertyText("models: [{name: m, columns: [{name: k, tests: [{" + test + "}]}]}]")
		if got := contracts["m"].Clauses[0].UntestableReason; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", test, got, want)
		}
	}
}

// The thresholds of a compiled test apply to its fail_calc, whatever the test would count in the scan.
func TestACompiledTestKeepsItsLimitAndCountsItsOwnNumber(t *testing.T) {
	const manifest = `{"metadata": {"dbt_schema_version": "manifest/v12.json"}, "nodes": {
"model.p.m": {"resource_type": "model", "name": "m", "relation_name": "s.m"},
"test.p.t": {"resource_type": "test", "attached_node": "model.p.m", "compiled_code": "select 1 as n",
	"config": {"fail_calc": "sum(n)", "limit": 5, "error_if": ">2"},
	"test_metadata": {"name": "unique", "kwargs": {"column_name": "k"}}}}}`
	clause := contractsByName(ReadManifest("m.json", []byte(manifest), &problem.List{}))["m"].Clauses[0]
	assertPrintsAs(t, "the query", clause.Query, "select 1 as n\nlimit 5")
	assertPrintsAs(t, "the limit", clause.Thresholds[1], "must not be > 2")
	assertPrintsAs(t, "its unit", clause.Thresholds[1].Unit, contract.Count)
}

func TestATierThatCannotBeJudgedIsNotMergedAway(t *testing.T) {
	contracts, _ := readPropertyText(
		`models: [{name: m, tests: [{own: {error_if: ">9"}}, {own: {error_if: "in (1)"}}]}]`)
	if tiers := contracts["m"].Clauses; tiers[0].Identity == tiers[1].Identity {
		t.Error("the two tiers would be one check")
	}
}
