package generate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

var jinjaStart = regexp.MustCompile(`\{[{%#]`)

// notJinja is scalar for text that dbt must not render.
func notJinja(text string) string { return scalar(jinjaStart.ReplaceAllString(text, `{{ '$0' }}`)) }

// DBT writes a property file. It names no schema, which is the dbt project's or the config's to give.
func (d *Draft) DBT() (string, error) {
	schema := d.tables[0].Path[:len(d.tables[0].Path)-1]
	var l lines
	l.add(0, "# The tables are in %s.\nversion: 2\n\nmodels:", scalar(schema.String()))
	for _, t := range d.tables {
		if !slices.Equal(t.Path[:len(t.Path)-1], schema) {
			return "", fmt.Errorf("a dbt file names no schema, so %s needs a file apart from %s; generate one schema at a time", t.Path, schema)
		}
		l.add(1, "- name: %s", scalar(t.name))
		l.add(2, "config:")
		if alias := d.bare(t.stored()); alias != t.name {
			l.add(3, "alias: %s", notJinja(alias))
		}
		l.add(3, "contract: {enforced: true}")
		l.list(2, "constraints", d.dbtConstraints(t), nil)
		l.add(2, "columns:")
		for _, column := range t.Columns {
			d.dbtColumn(&l, t, column)
		}
	}
	return l.String(), nil
}

func (d *Draft) dbtConstraints(t *table) (items []string) {
	names := func(columns []string) string { return flow(each(columns, d.quoted), notJinja) }
	for _, c := range t.constraints() {
		switch parent := d.find(c.Parent); {
		case c.Primary:
			items = append(items, "{type: primary_key, columns: "+names(c.Columns)+"}")
		case c.Kind == contract.NotNull:
			items = append(items, "{type: not_null, columns: "+flow(c.Columns, notJinja)+"}")
		case c.Kind == contract.Unique:
			items = append(items, "{type: unique, columns: "+names(c.Columns)+"}")
		case parent != nil:
			items = append(items, fmt.Sprintf(`{type: foreign_key, columns: %s, to: "ref('%s')", to_columns: %s}`, names(c.Columns), parent.name, names(c.ParentColumns)))
		case c.Kind == contract.ForeignKey:
			target := strings.Join(each(c.Parent, d.quoted), ".") + " (" + strings.Join(each(c.ParentColumns, d.quoted), ", ") + ")"
			items = append(items, fmt.Sprintf("{type: foreign_key, columns: %s, expression: %s}", names(c.Columns), notJinja(target)))
		}
	}
	for _, condition := range t.Conditions {
		items = append(items, "{type: check, expression: "+notJinja(condition)+"}")
	}
	return items
}

func (d *Draft) dbtColumn(l *lines, t *table, column warehouse.Column) {
	l.add(3, "- name: %s", notJinja(d.bare(column.Name)))
	if _, quoted := d.spell(column.Name); quoted {
		l.add(4, "quote: true")
	}
	l.add(4, "data_type: %s", notJinja(typeOf(column)))
	var declared, suggested []string
	if t.declares(contract.NotNull, column.Name) {
		declared = []string{"type: not_null"}
	}
	h := t.suggestions(column.Name)
	if h.notNull {
		suggested = append(suggested, "type: not_null")
	}
	if h.unique {
		suggested = append(suggested, "type: unique")
	}
	if h.notNegative {
		suggested = append(suggested, "{type: check, expression: "+notJinja(d.quoted(column.Name)+" >= 0")+"}")
	}
	if l.list(4, "constraints", declared, suggested); h.values != nil {
		l.list(4, "data_tests", nil, []string{"accepted_values: {arguments: {values: " + flow(h.values, scalar) + "}}"})
	}
}
