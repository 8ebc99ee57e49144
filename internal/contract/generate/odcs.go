package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// notVariable is scalar for text in which ${…} must stay as it is.
func notVariable(text string) string { return scalar(strings.ReplaceAll(text, "${", "$${")) }

// ODCS writes one contract with an object for each table.
func (d *Draft) ODCS() string {
	var l lines
	l.add(0, "apiVersion: v3.1.0\nkind: DataContract\nid: %s\nname: %[1]s\nversion: 1.0.0\nstatus: draft\nschema:", scalar(d.tables[0].name))
	for _, t := range d.tables {
		l.add(1, "- name: %s", scalar(t.name))
		l.add(2, "physicalName: %s", notVariable(strings.Join(each(t.Path[max(0, len(t.Path)-2):], d.quoted), ".")))
		l.add(2, "physicalType: %s", scalar(t.KindName))
		l.add(2, "properties:")
		for _, column := range t.Columns {
			d.odcsProperty(&l, t, column)
		}
		d.odcsRules(&l, t)
	}
	return l.String()
}

func (d *Draft) odcsProperty(l *lines, t *table, column warehouse.Column) {
	name, quoted := d.spell(column.Name)
	l.add(3, "- name: %s", notVariable(name))
	if twin := d.dialect.Fold(contract.Name{Text: name}); quoted && (d.bare(name) != name || twin != name && t.hasColumn(twin)) {
		l.add(4, "physicalName: %s", notVariable(warehouse.DoubleQuote(name)))
	}
	if logical := logicalTypes()[column.Type.Family]; logical != "" {
		l.add(4, "logicalType: %s", logical)
	}
	l.add(4, "physicalType: %s", notVariable(typeOf(column)))
	h, place := t.suggestions(column.Name), slices.Index(t.PrimaryKey(), column.Name)
	for _, line := range []struct {
		applies bool
		text    string
	}{
		{place >= 0, "primaryKey: true"},
		{place >= 0, fmt.Sprint("primaryKeyPosition: ", place+1)},
		{t.declares(contract.NotNull, column.Name), "required: true"},
		{t.declares(contract.Unique, column.Name) && !slices.Equal(t.PrimaryKey(), []string{column.Name}), "unique: true"},
		{h.notNull, "# required: true"},
		{h.unique, "# unique: true"},
		{h.notNegative, "# logicalTypeOptions: {minimum: 0}"},
	} {
		if line.applies {
			l.add(4, "%s", line.text)
		}
	}
	if h.values != nil {
		l.list(4, "quality", nil, []string{"{metric: invalidValues, arguments: {validValues: " + flow(h.values, scalar) + "}, mustBe: 0}"})
	}
}

func logicalTypes() map[warehouse.Family]string {
	return map[warehouse.Family]string{
		warehouse.Text: "string", warehouse.Integer: "integer", warehouse.Number: "number", warehouse.Boolean: "boolean", warehouse.Date: "date",
		warehouse.Clock: "time", warehouse.Zoneless: "timestamp", warehouse.Zoned: "timestamp", warehouse.Array: "array", warehouse.Struct: "object",
	}
}

func (d *Draft) odcsRules(l *lines, t *table) {
	properties := func(object string, columns []string) string {
		return flow(columns, func(column string) string {
			name, _ := d.spell(column)
			return notVariable(object + name)
		})
	}
	noRows := func(description, condition string) string {
		return fmt.Sprintf("{type: sql, description: %s, query: %s, mustBe: 0}", notVariable(description), notVariable("SELECT COUNT(*) FROM {object} AS t WHERE "+condition))
	}
	var relationships, quality []string
	for _, c := range t.constraints() {
		switch parent := d.find(c.Parent); {
		case c.Kind == contract.Unique && !c.Primary && len(c.Columns) > 1:
			quality = append(quality, "{metric: duplicateValues, arguments: {properties: "+properties("", c.Columns)+"}, mustBe: 0}")
		case c.Kind == contract.NotNull:
			quality = append(quality, noRows(c.Columns[0]+" is required", "t."+d.dialect.QuotePath(strings.Split(c.Columns[0], "."))+" IS NULL"))
		case c.Kind == contract.ForeignKey:
			if parent == nil {
				// Its bare name could be taken for a table of this file's.
				parent = &table{name: d.unusedName(c.Parent.String())}
				l.add(2, "# To test the key to %s, generate this file again with that table in it.", scalar(c.Parent.String()))
			}
			relationships = append(relationships, fmt.Sprintf("{type: foreignKey, from: %s, to: %s}", properties(t.name+".", c.Columns), properties(parent.name+".", c.ParentColumns)))
		}
	}
	for _, condition := range t.Conditions {
		quality = append(quality, noRows(condition, "NOT ("+condition+")"))
	}
	l.list(2, "relationships", relationships, nil)
	l.list(2, "quality", quality, nil)
}
