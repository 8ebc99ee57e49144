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

// rowsSQL counts the rows added, removed and changed. It groups over UNION ALL, because a join would multiply repeated
// keys, drop NULL keys, and let the optimizer trust a broken key. rowsQuery.sql fills it in.
const rowsSQL = `SELECT COALESCE(SUM(CASE WHEN k.in_base = 0 THEN k.in_other ELSE 0 END), 0) AS m1,
  COALESCE(SUM(CASE WHEN k.in_other = 0 THEN k.in_base ELSE 0 END), 0) AS m2,
  COALESCE(SUM(CASE WHEN k.in_base > 0 AND k.in_other > 0 AND k.unmatched > 0 THEN 1 ELSE 0 END), 0) AS m3
FROM (
  SELECT SUM(r.n_base) AS in_base, SUM(r.n_other) AS in_other, ` +
	`SUM(CASE WHEN r.n_base <> r.n_other%[7]s THEN 1 ELSE 0 END) AS unmatched
  FROM (
    SELECT %[1]s, SUM(u.is_base) AS n_base, SUM(1 - u.is_base) AS n_other%[8]s
    FROM (SELECT %[3]s, 1 AS is_base %[4]s UNION ALL SELECT %[5]s, 0 %[6]s) AS u
    GROUP BY %[2]s
  ) AS r
  GROUP BY %[1]s
) AS k`

// rowsQuery collects the parts of rowsSQL.
type rowsQuery struct {
	// keys and grouped are aliases: those of the key's columns, and those of all columns.
	keys, grouped []string
	// baseValues and otherValues are the select lists of the two builds.
	baseValues, otherValues []string
	// floatSums total each float column on both sides, and floatTests compare the totals.
	floatSums, floatTests string
}

// addExact adds a column whose values must be equal. base and other are the column's SQL in each build.
func (q *rowsQuery) addExact(alias, base, other string) {
	q.grouped = append(q.grouped, alias)
	q.baseValues = append(q.baseValues, base+" AS "+alias)
	q.otherValues = append(q.otherValues, other)
}

// addFloat adds a column whose values may differ by rounding. Rows are grouped only by whether the value is NULL,
// and the values are then compared side by side.
func (q *rowsQuery) addFloat(alias, base, other string) {
	q.baseValues = append(q.baseValues, base+" AS f"+alias)
	q.otherValues = append(q.otherValues, other)
	q.addExact(alias, "CASE WHEN "+base+" IS NULL THEN 1 END", "CASE WHEN "+other+" IS NULL THEN 1 END")

	q.floatSums += fmt.Sprintf(", SUM(CASE WHEN u.is_base = 1 THEN u.f%s END) AS b%[1]s", alias)
	q.floatSums += fmt.Sprintf(", SUM(CASE WHEN u.is_base = 0 THEN u.f%s END) AS o%[1]s", alias)
	q.floatTests += fmt.Sprintf(" OR r.b%s <> r.o%[1]s AND ABS(r.b%[1]s - r.o%[1]s) >= 1e-12 * ABS(r.b%[1]s)", alias)
}

func (q *rowsQuery) sql(fromBase, fromOther string) string {
	return fmt.Sprintf(rowsSQL,
		strings.Join(q.keys, ", "),
		strings.Join(q.grouped, ", "),
		strings.Join(q.baseValues, ", "),
		fromBase,
		strings.Join(q.otherValues, ", "),
		fromOther,
		q.floatTests,
		q.floatSums,
	)
}

// compareRows matches the rows of two builds on one warehouse by key.
func (c *comparison) compareRows(ctx context.Context, baseRows float64) error {
	rows := &Rows{Key: contract.Texts(c.Key)}
	query, skipped := c.newRowsQuery()
	if len(query.keys) != len(c.Key) {
		return fmt.Errorf("the key (%s) is not among the columns that both builds have alike; give another with --key",
			strings.Join(rows.Key, ", "))
	}
	if len(skipped) > 0 {
		c.notef("a row counts as changed without regard to %s", strings.Join(skipped, ", "))
	}

	d := c.base.dialect
	answer, err := c.base.session.Query(ctx, query.sql(d.From(c.base.Table, "t"), d.From(c.other.Table, "t")))
	if err != nil {
		return err
	}
	if err := readCounts(answer.Values(), &rows.Added, &rows.Removed, &rows.Changed); err != nil {
		return err
	}

	rows.Differs = float64(rows.Added+rows.Removed+rows.Changed) > c.Relative*baseRows
	c.result.Rows = rows
	return nil
}

// newRowsQuery covers the shared columns. skipped names those whose types are too unlike to compare.
func (c *comparison) newRowsQuery() (query *rowsQuery, skipped []string) {
	query = &rowsQuery{}
	for i, base := range c.base.sharedColumns {
		other := c.other.sharedColumns[i]
		if !typesAreAlike(base.Type, other.Type) {
			skipped = append(skipped, base.Name)
			continue
		}

		alias := fmt.Sprint("c", i+1)
		baseSQL, _ := profile.Value(c.base.dialect, base)
		otherSQL, _ := profile.Value(c.other.dialect, other)
		baseSQL = c.base.dialect.ForUnion(baseSQL, base.Type, other.Type)
		otherSQL = c.other.dialect.ForUnion(otherSQL, other.Type, base.Type)
		isKey := slices.ContainsFunc(c.Key, func(key contract.Name) bool {
			return findColumn(c.base.sharedColumns, key.Text) == i
		})
		switch {
		case isKey:
			query.keys = append(query.keys, alias)
			query.addExact(alias, baseSQL, otherSQL)
		case profile.IsFloat(base.Type), profile.IsFloat(other.Type):
			query.addFloat(alias, baseSQL, otherSQL)
		default:
			query.addExact(alias, baseSQL, otherSQL)
		}
	}
	return query, skipped
}

var errNoCount = errors.New("the warehouse's answer holds no count")

func readCounts(values []any, counts ...*int64) error {
	if len(values) != len(counts) {
		return errNoCount
	}
	for i, value := range values {
		count, ok := warehouse.AsInt64(value)
		if !ok {
			return errNoCount
		}
		*counts[i] = count
	}
	return nil
}

// KeyOf returns a contract's primary key, or else its first unique key, or nil.
func KeyOf(c *contract.Contract) []contract.Name {
	var firstUnique []contract.Name
	for _, clause := range c.Clauses {
		if !identifiesRows(clause) {
			continue
		}
		if clause.Origin.IsPrimaryKey() {
			return clause.Columns
		}
		if firstUnique == nil {
			firstUnique = clause.Columns
		}
	}
	return firstUnique
}

// identifiesRows reports whether a clause is a unique key over all rows, with no expressions or nested fields.
func identifiesRows(clause contract.Clause) bool {
	if clause.Kind != contract.Unique || clause.Filter != "" {
		return false
	}
	return !slices.ContainsFunc(clause.Columns, func(name contract.Name) bool {
		return name.SQL || strings.Contains(name.Text, ".")
	})
}
