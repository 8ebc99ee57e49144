package checks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// judgeSchema compares the declared columns with the catalog.
func (p *Planned) judgeSchema() Result {
	table, declared := p.own.table, p.suite.Contract.Columns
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
		r.Status, r.Message = StatusPass, "the "+cmp.Or(table.Kind, "table")+" exists"
	default:
		r.Status, r.Message = StatusPass, count(len(declared), "column")+" as declared"
	}
	if table.Elsewhere != "" {
		r.Message += "; " + table.Elsewhere
	}
	return r
}

func schemaDifferences(d *warehouse.Dialect, c *contract.Contract, table *warehouse.Table) []string {
	var differences []string
	declared := map[string]bool{}
	for _, column := range c.Columns {
		path := findColumn(d, table, column.Name)
		if path == nil {
			differences = append(differences, "missing column "+missingColumn(table, column.Name))
			continue
		}
		declared[path[0].Name] = true
		if actual := path[len(path)-1]; !hasType(d, actual, column) {
			differences = append(differences, fmt.Sprintf("%s is %s, not %s", column.Name.Text, actual.Type.Spelling, column.Type))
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
	if declared.Type == "" {
		return true
	}
	want := d.ParseType(declared.Type)
	return want.Accepts(actual.Type) || actual.Domain != "" && want.Accepts(d.ParseType(actual.Domain))
}
