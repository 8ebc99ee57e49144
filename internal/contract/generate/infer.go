package generate

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// hints are the promises that a column's data would keep today.
type hints struct {
	notNull, unique, notNegative bool
	values                       []string
}

// category keeps a list of values to short words, which are unlikely to be about a person.
var category = regexp.MustCompile(`^[\pL\pN_ -]{1,30}$`)

func inferHints(ctx context.Context, q profile.Querier, d *warehouse.Dialect, table *warehouse.Table) (map[string]hints, error) {
	const mostValues, rowsPerValue = 10, 10
	p, err := profile.Take(ctx, q, d, table, table.Columns, func(string) bool { return false })
	all := map[string]hints{}
	for i := 0; err == nil && p.Rows > 0 && i < len(table.Columns); i++ {
		column := table.Columns[i]
		figures := p.Columns[column.Name]
		distinct, _ := figures[profile.Distinct].(float64)
		least, isNumber := figures[profile.Min].(float64)
		canBeKey := column.Type.Family == warehouse.Integer || column.Type.Family == warehouse.Text || column.Type.Name == "uuid"
		h := hints{notNull: figures[profile.NullRate] == 0.0, unique: canBeKey && distinct == p.Rows && p.Rows > 1}
		h.notNegative = isNumber && least >= 0 && !h.unique
		if column.Type.Family == warehouse.Text && len(p.Caveats) == 0 && distinct > 0 && distinct <= min(mostValues, p.Rows/rowsPerValue) {
			h.values, err = listValues(ctx, q, d, table, column.Name)
		}
		all[column.Name] = h
	}
	return all, err
}

func listValues(ctx context.Context, q profile.Querier, d *warehouse.Dialect, table *warehouse.Table, column string) (values []string, _ error) {
	answer, err := q.Query(ctx, fmt.Sprintf("SELECT DISTINCT t.%s AS m1 %s", d.Quote(column), d.From(table, "t")))
	for _, row := range answer.Rows {
		if value, isText := row[0].(string); isText && !category.MatchString(value) {
			return nil, nil
		} else if isText {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values, err
}

// suggestions are a column's hints without those that the catalog already declares.
func (t *table) suggestions(column string) hints {
	h := t.hints[column]
	h.notNull, h.unique = h.notNull && !t.declares(contract.NotNull, column) && !slices.Contains(t.PrimaryKey(), column), h.unique && !t.declares(contract.Unique, column)
	return h
}
