// Package profile measures every column of a table in one scan. Only aggregates leave the warehouse.
package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

// Measure is one figure about a column.
type Measure string

// The measures. Text has lengths in place of values, which would be rows' contents and would depend on collation.
const (
	NullRate    Measure = "null_rate"
	Distinct    Measure = "distinct"
	Sum         Measure = "sum"
	Mean        Measure = "mean"
	Min         Measure = "min"
	Max         Measure = "max"
	MeanLength  Measure = "mean_length"
	TotalLength Measure = "total_length"
	TrueCount   Measure = "true_count"
	present     Measure = "present"
)

// Measures lists them in the order of reports.
func Measures() []Measure {
	return []Measure{NullRate, Distinct, Sum, Mean, Min, Max, TotalLength, MeanLength, TrueCount}
}

// Profile is a table's figures. Each is a float64, a warehouse.Time, or nil where there is no value.
type Profile struct {
	Rows    float64
	Columns map[string]map[Measure]any
	Caveats []string
}

// Querier runs a statement.
type Querier interface {
	Query(ctx context.Context, sql string) (warehouse.Answer, error)
}

// IsPlain reports whether a type's values mean the same on every warehouse.
func IsPlain(t warehouse.Type) bool {
	return t.Family != "" && t.Family != warehouse.Array && t.Family != warehouse.Struct
}

// Value reads a column of table t in a form that can be grouped: as text, unless it is plain.
func Value(d *warehouse.Dialect, column warehouse.Column) (sql string, family warehouse.Family) {
	switch sql = "t." + d.Quote(column.Name); {
	case IsPlain(column.Type):
		return sql, column.Type.Family
	case column.Type.Name == "money":
		return "CAST(" + sql + " AS " + d.DecimalType + ")", warehouse.Number
	}
	return fmt.Sprintf(d.AsText, sql), warehouse.Text
}

// IsFloat reports whether a type's sums depend on the order of the rows.
func IsFloat(t warehouse.Type) bool {
	return t.Family == warehouse.Number && !strings.Contains(t.Name, "num") && t.Name != "decimal"
}

type aggregate struct {
	column  string
	measure Measure
	sql     string
}

func aggregates(d *warehouse.Dialect, column warehouse.Column, personal bool) (all []aggregate) {
	value, family := Value(d, column)
	t := column.Type.Is(column.Type.Name, family)
	add := func(measure Measure, format string) {
		all = append(all, aggregate{column.Name, measure, fmt.Sprintf(format, value)})
	}
	add(present, "COUNT(%s)")
	add(Distinct, "COUNT(DISTINCT %s)")
	switch {
	case personal:
		return all
	case t.Family == warehouse.Text:
		add(TotalLength, "SUM(LENGTH(%s))")
	case t.Family == warehouse.Boolean:
		add(TrueCount, "COUNT(CASE WHEN %s THEN 1 END)")
	case t.Name == "int64":
		// It would overflow, where other warehouses widen the sum themselves.
		add(Sum, "SUM(CAST(%s AS "+d.DecimalType+"))")
	case t.Name == "real":
		add(Sum, "SUM(CAST(%s AS DOUBLE PRECISION))")
	case t.Family == warehouse.Integer, t.Family == warehouse.Number:
		add(Sum, "SUM(%s)")
	}
	if t.Family == warehouse.Integer || t.Family == warehouse.Number || t.Family.IsTime() {
		add(Min, "MIN(%s)")
		add(Max, "MAX(%s)")
	}
	return all
}

// Take profiles some of a table's columns. Of those that personal picks, it takes only counts.
func Take(ctx context.Context, q Querier, d *warehouse.Dialect, table *warehouse.Table, columns []warehouse.Column, personal func(name string) bool) (Profile, error) {
	// PostgreSQL allows 1,664 result columns.
	const perStatement = 1600
	p, all := Profile{Columns: map[string]map[Measure]any{}, Caveats: table.Caveats}, []aggregate{{sql: "COUNT(*)"}}
	for _, column := range columns {
		p.Columns[column.Name], all = map[Measure]any{}, append(all, aggregates(d, column, personal(column.Name))...)
	}
	for chunk := range slices.Chunk(all, perStatement) {
		selected := make([]string, len(chunk))
		for i, a := range chunk {
			selected[i] = fmt.Sprintf("%s AS m%d", a.sql, i+1)
		}
		answer, err := q.Query(ctx, "SELECT "+strings.Join(selected, ",\n  ")+"\n"+d.From(table, "t"))
		if err == nil && len(answer.Values()) != len(chunk) {
			err = errors.New("the warehouse's answer is incomplete")
		}
		if err != nil {
			return p, fmt.Errorf("%s: %w", table.Path, err)
		}
		p.Caveats = slices.Concat(p.Caveats, answer.Caveats)
		for i, value := range answer.Values() {
			if whole, isWhole := value.(int64); isWhole {
				value = float64(whole)
			}
			if chunk[i].column == "" {
				p.Rows, _ = value.(float64)
			} else {
				p.Columns[chunk[i].column][chunk[i].measure] = value
			}
		}
	}
	for _, figures := range p.Columns {
		derive(figures, p.Rows)
	}
	return p, nil
}

// derive works out rates and means here, since warehouses round them differently.
func derive(figures map[Measure]any, rows float64) {
	n, _ := figures[present].(float64)
	figures[NullRate] = (rows - n) / max(1, rows)
	for total, mean := range map[Measure]Measure{Sum: Mean, TotalLength: MeanLength} {
		if value, taken := figures[total]; taken {
			if figures[mean] = nil; value != nil {
				sum, _ := value.(float64)
				figures[mean] = sum / n
			}
		}
	}
}
