package dbt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/problem"
)

func TestWhichMacrosTakeATestOutOfTheScan(t *testing.T) {
	const manifest = `{
"metadata": {"dbt_schema_version": "manifest/v12.json", "project_name": "p", "adapter_type": "redshift"},
"nodes": {
	"model.p.m": {"resource_type": "model", "name": "m", "relation_name": "s.m"},
	"test.p.t": {"resource_type": "test", "attached_node": "model.p.m", "compiled_code": "select 1",
		"test_metadata": {"namespace": %q, "name": %q, "kwargs": {"column_name": "k"}}}
},
"macros": {"macro.%s": {}, "macro.dbt.test_unique": {"depends_on": {"macros": ["macro.%s"]}}}}`
	const stock = "dbt.default__test_unique"

	for _, c := range []struct{ test, macro, dispatched, want string }{
		{".unique", "p.test_unique", stock, "sql"},
		{".unique", "other.test_unique", stock, "sql"},
		{".unique", "p.default__test_unique", stock, "sql"},
		{".unique", "p.redshift__test_unique", stock, "sql"},
		{".unique", "p.postgres__test_unique", stock, "sql"},
		{".unique", "p.get_where_subquery", stock, "sql"},
		{".unique", "p.default__get_where_subquery", stock, "sql"},
		{".unique", "shim.default__test_unique", "shim.default__test_unique", "sql"},
		{"dbt_utils.not_empty_string", "p.default__test_not_empty_string", stock, "sql"},
		{".not_empty_string", "p.test_not_empty_string", stock, "sql"},
		{"dbt_expectations.expect_column_values_to_not_be_null", "p.default__truth_expression", stock, "sql"},

		{".unique", "shim.default__test_unique", stock, "unique"},
		{".unique", "p.snowflake__test_unique", stock, "unique"},
		{".unique", "p.test_not_null", stock, "unique"},
		{".unique", "dbt_redshift.redshift__test_unique", "dbt_redshift.redshift__test_unique", "unique"},
		{"dbt_utils.not_empty_string", "p.test_not_empty_string", stock, "check"},
		{".not_empty_string", "dbt_utils.test_not_empty_string", stock, "check"},
	} {
		pkg, name, _ := strings.Cut(c.test, ".")
		text := fmt.Sprintf(manifest, pkg, name, c.macro, c.dispatched)
		contracts := contractsByName(ReadManifest("m.json", []byte(text), &problem.List{}))
		assertPrintsAs(t, fmt.Sprint(c), contracts["m"].Clauses[0].Kind, c.want)
	}
}
