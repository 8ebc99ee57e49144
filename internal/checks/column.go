package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// findColumn returns the path to a name: one column, or the steps to a field that is named with dots.
// The path is nil if the table has no such column.
func findColumn(d *warehouse.Dialect, table *warehouse.Table, name contract.Name) []warehouse.Column {
	closest := func(columns []warehouse.Column, name contract.Name) int {
		return warehouse.BestMatch(columns, func(c warehouse.Column) int { return d.MatchScore(name, c.Name) })
	}
	if i := closest(table.Columns, name); i >= 0 {
		return table.Columns[i : i+1]
	}
	if d.Unnest == nil {
		return nil
	}

	var path []warehouse.Column
	columns := table.Columns
	for step := range strings.SplitSeq(name.Text, ".") {
		i := closest(columns, contract.ParseName(step))
		if i < 0 {
			return nil
		}
		path = append(path, columns[i])
		columns = elementType(columns[i].Type).Fields
	}
	return path
}

// findReadableColumn is findColumn that also finds a pseudo-column, which SELECT * leaves out.
func findReadableColumn(d *warehouse.Dialect, table *warehouse.Table, name contract.Name) []warehouse.Column {
	if path := findColumn(d, table, name); path != nil {
		return path
	}
	return findColumn(d, &warehouse.Table{Columns: table.PseudoColumns}, name)
}

// indexOfColumn finds a name in any letter case, or returns -1.
func indexOfColumn(columns []warehouse.Column, name string) int {
	return slices.IndexFunc(columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, name) })
}

// storedName writes a path as the catalog spells it, such as "address.city".
func storedName(path []warehouse.Column) string {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = step.Name
	}
	return strings.Join(steps, ".")
}

// elementType returns the type of an array's elements, where that is known. Any other type is returned as it is.
func elementType(t warehouse.Type) warehouse.Type {
	if t.Family == warehouse.Array && len(t.Fields) == 1 {
		return t.Fields[0].Type
	}
	return t
}

// isOpaque reports whether a dotted name reaches into a column, such as JSON, whose fields the catalog doesn't list.
func isOpaque(d *warehouse.Dialect, table *warehouse.Table, name contract.Name) bool {
	dot := strings.LastIndex(name.Text, ".")
	if table == nil || name.SQL || dot < 0 || findColumn(d, table, name) != nil {
		return false
	}

	container := contract.Name{Text: name.Text[:dot]}
	path := findColumn(d, table, container)
	if path == nil {
		return isOpaque(d, table, container)
	}

	t := elementType(path[len(path)-1].Type)
	mayHaveFields := t.Family == "" || t.Family == warehouse.Struct || t.Family == warehouse.Array
	return mayHaveFields && len(t.Fields) == 0
}

// nameWithHint writes a missing column's name, with the table's closest column if one is close.
func nameWithHint(table *warehouse.Table, name contract.Name) string {
	stored := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		stored[i] = column.Name
	}
	if closest := problem.Closest(name.Text, stored); closest != "" {
		return fmt.Sprintf("%s (did you mean %q?)", name.Text, closest)
	}
	return name.Text
}
