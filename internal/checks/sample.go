package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// A sample's bounds.
const (
	sampleColumns   = 12
	sampleValueSize = 100
)

// Sample is a few of the rows that failed.
type Sample struct {
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
}

// SampleQuery returns the query for a failure's sample and its columns, or "" if none may be taken.
// Only columns that the contract names are read, since nobody has said whether the others are personal.
func (p *Planned) SampleQuery(r Result) (sql string, columns []string) {
	d, c, table := p.suite.Dialect, p.suite.Contract, p.own.table
	if c.Samples == 0 || c.Personal || !r.Status.Broken() || r.Query == "" || p.Clause.Query != "" || p.Kind == contract.RowCount || slices.Contains(r.Caveats, warehouse.MaskingPolicy) {
		return "", nil
	}
	names, personal := slices.Clone(p.Clause.Columns), map[string]bool{}
	for _, column := range c.Columns {
		names = append(names, column.Name)
		top, _, _ := strings.Cut(column.Name.Text, ".")
		for _, name := range []string{top, column.Name.Text} {
			personal[strings.ToLower(name)] = personal[strings.ToLower(name)] || column.Personal
		}
	}
	var values []string
	for _, name := range names {
		path := findColumn(d, table, name)
		if len(path) != 1 || personal[strings.ToLower(path[0].Name)] || slices.Contains(columns, path[0].Name) || len(columns) == sampleColumns {
			continue
		}
		value := "s." + d.Quote(path[0].Name)
		// JSON, arrays and structs can hold anything.
		switch family := path[0].Type.Family; {
		case family == warehouse.Text, path[0].Type.Name == "uuid":
			value = fmt.Sprintf("SUBSTR(CAST(%s AS %s), 1, %d)", value, d.TextType, sampleValueSize)
		case family == warehouse.Integer, family == warehouse.Number:
			value = "CAST(" + value + " AS " + d.TextType + ")"
		case family == "", family == warehouse.Array, family == warehouse.Struct, family == warehouse.Clock:
			continue
		}
		columns, values = append(columns, path[0].Name), append(values, fmt.Sprintf("%s AS m%d", value, len(values)+1))
	}
	if len(values) == 0 {
		return "", nil
	}
	return fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(values, ", "), subquery(r.Query, "s"), c.Samples), columns
}

// NewSample writes the rows of a SampleQuery as text.
func NewSample(columns []string, rows [][]any) *Sample {
	s := &Sample{Columns: columns, Rows: [][]*string{}}
	for _, row := range rows {
		texts := make([]*string, len(row))
		for i, value := range row {
			if value != nil {
				texts[i] = new(fmt.Sprint(value))
			}
		}
		s.Rows = append(s.Rows, texts)
	}
	return s
}
