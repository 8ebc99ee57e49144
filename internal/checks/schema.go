package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// judgeSchema compares the declared columns with the catalog.
func (p *Planned) judgeSchema() Result {
	table := p.own.table
	declared := slices.DeleteFunc(slices.Clone(p.suite.Contract.Columns), func(c contract.Column) bool { return isOpaque(p.suite.Dialect, table, c.Name) })
	differences := []string{table.Missing}
	if table.Missing == "" {
		differences = schemaDifferences(p.suite.Dialect, p.suite.Contract, table)
	}
	r := Result{Summary: p.Summary, Status: p.broken(), Evidence: Evidence{Failures: new(int64(len(differences)))}}
	const mostListed = 20
	switch {
	case len(differences) > mostListed:
		r.Message = fmt.Sprintf("%s; and %d more", strings.Join(differences[:mostListed], "; "), len(differences)-mostListed)
	case len(differences) > 0:
		r.Message = strings.Join(differences, "; ")
	case len(declared) == 0:
		r.Status, r.Message = StatusPass, "the "+cmp.Or(table.KindName, "table")+" exists"
	default:
		r.Status, r.Message = StatusPass, count(len(declared), "column")+" as declared"
	}
	if unseen := len(p.suite.Contract.Columns) - len(declared); unseen > 0 {
		r.Message += "; " + count(unseen, "nested field") + " not in the catalog, and so not compared"
	}
	if table.DatabaseMismatch != "" {
		r.Message += "; " + table.DatabaseMismatch
	}
	return r
}

func schemaDifferences(d *warehouse.Dialect, c *contract.Contract, table *warehouse.Table) []string {
	var differences []string
	declared := map[string]bool{}
	for _, column := range c.Columns {
		path := findColumn(d, table, column.Name)
		if path == nil && isOpaque(d, table, column.Name) {
			continue
		}
		if path == nil {
			differences = append(differences, "missing column "+missingColumn(table, column.Name))
			continue
		}
		declared[path[0].Name] = true
		if actual := path[len(path)-1]; !hasType(d, actual, column) {
			differences = append(differences, fmt.Sprintf("%s is %s, not %s", column.Name.Text, actual.Type.Spelling, cmp.Or(column.Type, column.Logical)))
		}
	}
	for _, column := range table.Columns {
		if c.Closed && !declared[column.Name] {
			differences = append(differences, "undeclared column "+column.Name)
		}
	}
	return differences
}

func hasType(d *warehouse.Dialect, actual warehouse.Column, declared contract.Column) bool {
	want := d.ParseType(declared.Type)
	// A physical type may be another platform's. Where this one doesn't know it, the logical type decides.
	if declared.Type == "" || declared.Logical != "" && want.Family == "" && !want.Accepts(actual.Type) {
		return isLogically(declared.Logical, actual.Type)
	}
	return want.Accepts(actual.Type) || actual.Domain != "" && want.Accepts(d.ParseType(actual.Domain))
}

// isLogically takes a type of no family, such as UUID or JSON, for any kind of text or nested value.
func isLogically(logical string, t warehouse.Type) bool {
	families, known := map[string][]warehouse.Family{
		"string":    {warehouse.Text, ""},
		"integer":   {warehouse.Integer},
		"number":    {warehouse.Integer, warehouse.Number},
		"boolean":   {warehouse.Boolean},
		"date":      {warehouse.Date, warehouse.Zoneless, warehouse.Zoned},
		"timestamp": {warehouse.Zoneless, warehouse.Zoned},
		"time":      {warehouse.Clock},
		"object":    {warehouse.Struct, ""},
		"array":     {warehouse.Array, ""},
	}[logical]
	wholeDecimal := t.Family == warehouse.Number && len(t.Args) == 2 && t.Args[1] == "0"
	return !known || slices.Contains(families, t.Family) || logical == "integer" && wholeDecimal
}
