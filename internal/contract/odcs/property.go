package odcs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// path leads to a property by its names, its ids, and the names that the warehouse stores.
type path struct {
	names, ids, stored string
	// untestable is set below a property whose insides no warehouse lists.
	untestable string
	personal   bool
}

func join(parent, separator, child string) string {
	return strings.TrimPrefix(parent+separator+child, separator)
}

// keyPart is a column of the primary key.
type keyPart struct {
	position int
	column   contract.Name
}

func (o *object) read(v *document.Value) {
	var key []keyPart
	for _, property := range v.Get("properties").OneOrMany() {
		o.readProperty(property, path{}, &key)
	}
	if len(key) > 0 {
		slices.SortStableFunc(key, func(a, b keyPart) int { return a.position - b.position })
		clause := contract.Clause{Origin: contract.FromODCSPrimaryKey, Label: "primaryKey", Pos: v.Pos}
		for _, part := range key {
			clause.Columns = append(clause.Columns, part.column)
		}
		o.Clauses = append(o.Clauses, contract.PrimaryKey(clause)...)
	}
	o.readRules(v, nil, path{})
	v.WarnMisspelt("physicalType", "logicalType", "type")
}

func (o *object) readProperty(v *document.Value, parent path, key *[]keyPart) {
	name := v.Require("name", "give the property's name").Word()
	at := parent
	at.names, at.ids = join(parent.names, ".", name), join(parent.ids, "/properties/", v.Get("id").Word())
	at.stored = join(parent.stored, ".", cmp.Or(v.Get("physicalName").Word(), name))
	at.personal = at.personal || contract.Classified(v.Get("classification").Word()) || contract.SaysPersonal(v.Get("tags").Words()...) || v.Get("encryptedName").IsSet()
	for _, custom := range v.Get("customProperties").OneOrMany() {
		at.personal = at.personal || custom.IsMapping() && contract.SaysPersonal(custom.Get("property").Word()) && custom.Get("value").ToGo() != false
	}
	if strings.EqualFold(v.Get("semanticType").Word(), "measure") {
		at.untestable = "a measure is worked out when it is asked for, and is not a stored column"
	}
	column := contract.ParseName(at.stored)
	o.properties[strings.ToLower(at.names)], o.properties["/"+at.ids] = column, column
	if at.untestable == "" && name != "" {
		o.Columns = append(o.Columns, contract.Column{Name: column, Type: v.Get("physicalType").Word(), Logical: logicalType(v.Get("logicalType")), Personal: at.personal, Pos: v.Pos})
		if items := v.Get("items"); items.IsMapping() {
			o.Columns[len(o.Columns)-1].Items = strings.ToLower(cmp.Or(items.Get("logicalType").Word(), items.Get("physicalType").Word()))
		}
	}
	if flag(v, "primaryKey", "isPrimaryKey", "primary") && at.untestable == "" {
		*key = append(*key, keyPart{max(0, v.Get("primaryKeyPosition").Int(0, -1, 1<<20)), column})
	}
	o.readValue(v, column, at, key)
}

// readValue reads what a property, or the items of an array, promise.
func (o *object) readValue(v *document.Value, column contract.Name, at path, key *[]keyPart) {
	add := func(source *document.Value, origin string, clause contract.Clause) {
		clause.Label, clause.Pos, clause.Untestable = origin, source.Pos, cmp.Or(at.untestable, clause.Untestable)
		if clause.Columns == nil {
			clause.Columns = []contract.Name{column}
		}
		clause.IfParentPresent = clause.Kind == contract.NotNull && (clause.IfParentPresent || strings.Contains(at.names, "."))
		o.Clauses = append(o.Clauses, clause)
	}
	required := flag(v, "required")
	for _, old := range []string{"nullable", "isNullable"} {
		if nullable := v.Get(old); !nullable.Bool(true) {
			nullable.Warnf("%s is not in ODCS 3; it is read as required: true", old)
			required = true
		}
	}
	if required {
		add(v, "required", contract.Clause{Kind: contract.NotNull})
	}
	if flag(v, "unique", "isUnique") {
		add(v, "unique", contract.Clause{Kind: contract.Unique})
	}
	if enum := v.Get("enum"); enum.IsSet() {
		add(enum, "enum", contract.Clause{Kind: contract.AcceptedValues, Rule: &contract.Rule{Test: contract.In, Values: literals(enum)}})
	}
	options := v.Get("logicalTypeOptions")
	for _, option := range options.Entries() {
		for _, clause := range readOption(option, options, column) {
			add(option.Value, "option "+option.Key, clause)
		}
	}
	o.readRules(v, []contract.Name{column}, at)

	for _, property := range v.Get("properties").OneOrMany() {
		o.readProperty(property, at, key)
	}
	if items := v.Get("items"); items.IsMapping() {
		for _, property := range items.Get("properties").OneOrMany() {
			o.readProperty(property, at, key)
		}
		inside := at
		inside.untestable = "rules on an array's items themselves are not supported; put them on the items' properties, or use SQL"
		o.readValue(items.Keep(func(e document.Entry) bool { return !e.IsOneOf("properties") }), contract.Name{Text: at.stored + "[]"}, inside, key)
	}
	for _, side := range v.Get("map").Entries() {
		if inside := at; side.Value.IsMapping() {
			inside.stored, inside.untestable = at.stored+"."+side.Key, "rules inside a map are not supported; use SQL"
			o.readValue(side.Value, contract.Name{Text: inside.stored}, inside, key)
		}
	}
	for _, entry := range v.Entries() {
		if entry.IsOneOf("minLength", "maxLength", "pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf") {
			entry.Value.Warnf("%s is ignored here; move it under logicalTypeOptions", entry.Key)
		} else if entry.IsOneOf("validValues", "metric", "mustBe", "references") {
			entry.Value.Warnf("%s is ignored here; write it as a rule under quality, or under relationships", entry.Key)
		}
	}
	v.WarnMisspelt("name", "id", "type", "physicalType", "logicalType", "primaryKeyPosition")
}

// flag reads a boolean, also under the names of older versions.
func flag(v *document.Value, key string, older ...string) bool {
	set := v.Get(key).Bool(false)
	for _, name := range older {
		if old := v.Get(name); old.Bool(false) {
			old.Warnf("%s is not in ODCS 3; it is read as %s", name, key)
			set = true
		}
	}
	return set
}

func logicalType(v *document.Value) string {
	known := []string{"string", "date", "timestamp", "time", "number", "integer", "object", "array", "boolean", "map", "vector"}
	word := strings.ToLower(v.Word())
	if word != "" && !slices.Contains(known, word) {
		v.Warnf("unknown logicalType %q is not compared %s", v.Word(), problem.Hint(word, known))
	}
	return word
}

func literal(v *document.Value) contract.Literal {
	if v.IsMapping() {
		v = v.Get("value")
	}
	return contract.Literal{Text: v.Text(), Bare: !v.IsString()}
}

// literals leaves out nulls, which have rules of their own.
func literals(list *document.Value) (values []contract.Literal) {
	for _, item := range list.OneOrMany() {
		if item.IsSet() && (!item.IsMapping() || item.Get("value").IsSet()) {
			values = append(values, literal(item))
		}
	}
	return values
}
