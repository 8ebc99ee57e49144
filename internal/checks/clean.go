package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// The placeholders are kept as plain words, so that the SQL around them can be read before the catalog says what they stand for.
const tableWord, columnWord, schemaWord, databaseWord = "this_table_", "this_column_", "this_schema_", "this_database_"

var asWords = strings.NewReplacer(contract.ThisTable, tableWord, contract.ThisColumn, columnWord, contract.ThisSchema, schemaWord, contract.ThisDatabase, databaseWord)

// cleanSQL proves that each fragment keeps to its place, and strips its comments.
func (c *Check) cleanSQL(d *warehouse.Dialect) {
	if c.Clause.Untestable != "" {
		return
	}
	clean := func(what string, sql *string, parse func(string) (string, error)) {
		if *sql == "" {
			return
		}
		cleaned, err := parse(asWords.Replace(*sql))
		if err != nil {
			c.Fault = fmt.Sprintf("the %s cannot be run: %v", what, err)
			return
		}
		*sql = cleaned
	}
	clean("expression", &c.Clause.Expression, d.Expression)
	clean("filter", &c.Clause.Filter, d.Expression)
	clean("query", &c.Clause.Query, d.Query)
	clean("fail_calc", &c.Clause.Measure, d.Expression)
	cleanNames := func(names []contract.Name) []contract.Name {
		names = slices.Clone(names)
		for i := range names {
			if names[i].SQL {
				clean("column expression", &names[i].Text, d.Expression)
			}
		}
		return names
	}
	if c.Clause.Columns = cleanNames(c.Clause.Columns); c.Clause.Parent != nil {
		c.Clause.Parent = &contract.Parent{Table: c.Clause.Parent.Table, Columns: cleanNames(c.Clause.Parent.Columns)}
	}
	if c.Clause.Rule != nil {
		var err error
		if c.Clause.Rule, c.pattern, err = preparedRule(d, *c.Clause.Rule); err != nil {
			c.Clause.Untestable = err.Error()
		}
		for i := range c.Clause.Rule.Values {
			if value := &c.Clause.Rule.Values[i]; value.SQL {
				clean("value", &value.Text, d.Expression)
			}
		}
		for i := range c.Clause.Rule.Bounds {
			if value := &c.Clause.Rule.Bounds[i].Value; value.SQL {
				clean("bound", &value.Text, d.Expression)
			}
		}
	}
	if parent := c.Clause.Parent; parent != nil && len(parent.Columns) > 0 && len(parent.Columns) != len(c.Clause.Columns) {
		c.Fault = fmt.Sprintf("the key has %s but its target has %d; list as many in both", count(len(c.Clause.Columns), "column"), len(parent.Columns))
	}
	if c.Kind == contract.Check && c.Clause.Expression == "" && c.Clause.Rule == nil {
		c.Fault = "the expression is empty"
	}
}
