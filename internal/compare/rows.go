package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Rows counts what differs when rows are matched by key.
type Rows struct {
	Key     []string `json:"key"`
	Added   int64    `json:"added"`
	Removed int64    `json:"removed"`
	Changed int64    `json:"changed"`
	Differs bool     `json:"differs"`
}

// rowsSQL groups over UNION ALL, where a join would multiply repeated keys, drop NULL ones, and let the optimizer trust a broken one.
const rowsSQL = `SELECT COALESCE(SUM(CASE WHEN k.in_base = 0 THEN k.in_other ELSE 0 END), 0) AS m1,
  COALESCE(SUM(CASE WHEN k.in_other = 0 THEN k.in_base ELSE 0 END), 0) AS m2,
  COALESCE(SUM(CASE WHEN k.in_base > 0 AND k.in_other > 0 AND k.unmatched > 0 THEN 1 ELSE 0 END), 0) AS m3
FROM (
  SELECT SUM(r.n_base) AS in_base, SUM(r.n_other) AS in_other, SUM(CASE WHEN r.n_base <> r.n_other%[7]s THEN 1 ELSE 0 END) AS unmatched
  FROM (
    SELECT %[1]s, SUM(u.is_base) AS n_base, SUM(1 - u.is_base) AS n_other%[8]s
    FROM (SELECT %[3]s, 1 AS is_base %[4]s UNION ALL SELECT %[5]s, 0 %[6]s) AS u
    GROUP BY %[2]s
  ) AS r
  GROUP BY %[1]s
) AS k`

func (c *comparison) compareRows(ctx context.Context, baseRows float64) error {
	rows := &Rows{Key: contract.Texts(c.Key)}
	var all, keys, base, other, skipped []string
	var floatTests, floatSums string
	for i, column := range c.base.columns {
		twin, name := c.other.columns[i], fmt.Sprint("c", i+1)
		was, _ := profile.Value(c.base.dialect, column)
		is, _ := profile.Value(c.other.dialect, twin)
		switch {
		case !areAlike(column.Type, twin.Type):
			skipped = append(skipped, column.Name)
			continue
		case slices.ContainsFunc(c.Key, func(key contract.Name) bool { return find(c.base.columns, key.Text) == i }):
			keys = append(keys, name)
		case profile.IsFloat(column.Type) || profile.IsFloat(twin.Type):
			// Only whether it is NULL is grouped. The values may differ by rounding, so they are set side by side.
			base, other = append(base, was+" AS f"+name), append(other, is)
			was, is = "CASE WHEN "+was+" IS NULL THEN 1 END", "CASE WHEN "+is+" IS NULL THEN 1 END"
			floatSums += fmt.Sprintf(", SUM(CASE WHEN u.is_base = 1 THEN u.f%s END) AS b%[1]s, SUM(CASE WHEN u.is_base = 0 THEN u.f%[1]s END) AS o%[1]s", name)
			floatTests += fmt.Sprintf(" OR r.b%s <> r.o%[1]s AND ABS(r.b%[1]s - r.o%[1]s) >= 1e-12 * ABS(r.b%[1]s)", name)
		}
		all, base, other = append(all, name), append(base, was+" AS "+name), append(other, is)
	}
	if len(keys) != len(c.Key) {
		return fmt.Errorf("the key (%s) is not among the columns that both builds have alike; give another with --key", strings.Join(rows.Key, ", "))
	}
	if len(skipped) > 0 {
		c.notef("a row counts as changed without regard to %s", strings.Join(skipped, ", "))
	}
	d, list := c.base.dialect, func(items []string) string { return strings.Join(items, ", ") }
	answer, err := c.base.session.Query(ctx, fmt.Sprintf(rowsSQL, list(keys), list(all), list(base), d.From(c.base.Table, "t"), list(other), d.From(c.other.Table, "t"), floatTests, floatSums))
	if err != nil {
		return err
	}
	for i, count := range []*int64{&rows.Added, &rows.Removed, &rows.Changed} {
		ok := len(answer.Values()) == 3
		if ok {
			*count, ok = warehouse.Count(answer.Values()[i])
		}
		if !ok {
			return errors.New("the warehouse's answer holds no count")
		}
	}
	rows.Differs, c.result.Rows = float64(rows.Added+rows.Removed+rows.Changed) > c.Relative*baseRows, rows
	return nil
}

// KeyOf returns a contract's primary key, or else its first unique key, or nil.
func KeyOf(c *contract.Contract) (key []contract.Name) {
	for _, clause := range c.Clauses {
		if clause.Kind != contract.Unique || clause.Filter != "" || len(contract.Texts(clause.Columns)) < len(clause.Columns) ||
			slices.ContainsFunc(clause.Columns, func(n contract.Name) bool { return strings.Contains(n.Text, ".") }) {
			continue
		}
		if clause.Origin.IsPrimaryKey() {
			return clause.Columns
		}
		if key == nil {
			key = clause.Columns
		}
	}
	return key
}
