package checks

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// selection is some columns of a table, resolved in the catalog and written as SQL.
type selection struct {
	dialect *warehouse.Dialect
	table   *warehouse.Table
	alias   string
	// unnests are the FROM items that reach fields inside arrays, outermost first.
	unnests []string
	// names are the stored spellings, and values the qualified SQL.
	names, values []string
	// holder is the struct that the last value is a field of, or the row.
	holder string
	types  []warehouse.Type
}

func selectColumns(d *warehouse.Dialect, table *warehouse.Table, names []contract.Name, alias string) (selection, error) {
	s := selection{dialect: d, table: table}
	switch {
	case table == nil:
		return s, errors.New("the catalog was not read")
	case table.ReadError() != nil:
		return s, table.ReadError()
	}
	s.alias = s.unusedName(alias)
	for _, name := range names {
		if err := s.add(name); err != nil {
			return s, err
		}
	}
	return s, nil
}

// unusedName avoids the table's column names, which would otherwise change what a contract's own SQL means.
func (s *selection) unusedName(name string) string {
	for slices.ContainsFunc(s.table.Columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, name) }) {
		name += "_"
	}
	return name
}

func (s *selection) add(name contract.Name) error {
	if name.SQL {
		s.names, s.values, s.types = append(s.names, enclosed(name.Text)), append(s.values, enclosed(name.Text)), append(s.types, warehouse.Type{})
		return nil
	}
	path := findColumn(s.dialect, s.table, name)
	if path == nil {
		return fmt.Errorf("%s has no column %s", s.table.Path, missingColumn(s.table, name))
	}
	value, depth := s.alias, 0
	var stored []string
	for i, step := range path {
		s.holder = value
		value += "." + s.dialect.Quote(step.Name)
		stored = append(stored, step.Name)
		if i == len(path)-1 || step.Type.Family != warehouse.Array {
			continue
		}
		var from string
		from, value = s.dialect.Unnest(value, s.unusedName(s.alias+strconv.Itoa(depth+1)))
		if depth == len(s.unnests) {
			s.unnests = append(s.unnests, from)
		}
		if s.unnests[depth] != from {
			return errors.New("its columns are in different arrays, so they don't form rows")
		}
		depth++
	}
	s.names = append(s.names, strings.Join(stored, "."))
	s.values = append(s.values, value)
	s.types = append(s.types, path[len(path)-1].Type)
	return nil
}

// findColumn returns a column, or the steps to a field that is named with dots. It is nil if there is none.
func findColumn(d *warehouse.Dialect, table *warehouse.Table, name contract.Name) []warehouse.Column {
	find := func(columns []warehouse.Column, name contract.Name) int {
		return warehouse.Resolve(columns, func(c warehouse.Column) int { return d.Closeness(name, c.Name) })
	}
	if i := find(table.Columns, name); i >= 0 {
		return table.Columns[i : i+1]
	}
	if d.Unnest == nil {
		return nil
	}
	var path []warehouse.Column
	columns := table.Columns
	for step := range strings.SplitSeq(name.Text, ".") {
		i := find(columns, contract.ParseName(step))
		if i < 0 {
			return nil
		}
		path = append(path, columns[i])
		t := columns[i].Type
		if t.Family == warehouse.Array && len(t.Fields) == 1 {
			t = t.Fields[0].Type
		}
		columns = t.Fields
	}
	return path
}

// isOpaque reports whether a dotted name reaches into a column, such as JSON, whose fields the catalog doesn't list.
func isOpaque(d *warehouse.Dialect, table *warehouse.Table, name contract.Name) bool {
	dot := strings.LastIndex(name.Text, ".")
	if table == nil || name.SQL || dot < 0 || findColumn(d, table, name) != nil {
		return false
	}
	holder := contract.Name{Text: name.Text[:dot]}
	path := findColumn(d, table, holder)
	if path == nil {
		return isOpaque(d, table, holder)
	}
	t := path[len(path)-1].Type
	if t.Family == warehouse.Array && len(t.Fields) == 1 {
		t = t.Fields[0].Type
	}
	return len(t.Fields) == 0 && slices.Contains([]warehouse.Family{"", warehouse.Struct, warehouse.Array}, t.Family)
}

func missingColumn(table *warehouse.Table, name contract.Name) string {
	stored := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		stored[i] = column.Name
	}
	if closest := problem.Closest(name.Text, stored); closest != "" {
		return fmt.Sprintf("%s (did you mean %q?)", name.Text, closest)
	}
	return name.Text
}

// from returns the FROM clause, limited to the rows that meet each condition that isn't empty.
func (s *selection) from(conditions ...string) string {
	return s.fromJoined("", conditions...)
}

func (s *selection) fromJoined(join string, conditions ...string) string {
	sql := "FROM " + strings.Join(append([]string{s.dialect.QuotePath(s.table.Path) + " AS " + s.alias}, s.unnests...), " CROSS JOIN ")
	if join != "" {
		sql += "\n" + join
	}
	if s.table.RequiredFilter != nil {
		conditions = append([]string{s.table.RequiredFilter(s.alias)}, conditions...)
	}
	if where := and(conditions...); where != "" {
		sql += "\nWHERE " + where
	}
	return sql
}

// complete is the condition that no selected value is NULL.
func (s *selection) complete() string {
	return eachJoined(s.values, " AND ", func(_ int, value string) string { return value + " IS NOT NULL" })
}

func and(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" }), " AND ")
}

func eachJoined(items []string, separator string, write func(i int, item string) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(i, item)
	}
	return strings.Join(written, separator)
}

// enclosed puts a contract's SQL in parentheses, unless it is empty.
func enclosed(sql string) string {
	if sql == "" {
		return ""
	}
	return "(" + sql + ")"
}

func subquery(sql, alias string) string { return "(\n" + sql + "\n) AS " + alias }

// ReadTest returns a statement that needs the right to read a table, and reads none of it.
func ReadTest(d *warehouse.Dialect, table *warehouse.Table) (string, error) {
	s, err := selectColumns(d, table, nil, "t")
	if err != nil {
		return "", err
	}
	return "SELECT COUNT(*) AS m1 FROM " + subquery("SELECT "+s.alias+".* "+s.from()+" LIMIT 0", "nothing_read"), nil
}
