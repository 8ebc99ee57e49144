package odcs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// propertyPath locates a property, and carries what the property inherits from those above it.
type propertyPath struct {
	// names, ids and stored spell the path in names, in ids, and in the names that the warehouse stores.
	names  string
	ids    string
	stored string
	// untestable says why no rule can be tested here, as below a property whose contents no warehouse lists.
	untestable string
	personal   bool
}

func joinPath(parent, separator, child string) string {
	return strings.TrimPrefix(parent+separator+child, separator)
}

// keyPart is a column of the primary key.
type keyPart struct {
	position int
	column   contract.Name
}

// read adds the columns and clauses of the object's schema entry.
func (o *object) read(v *document.Value) {
	var key []keyPart
	for _, property := range v.Get("properties").OneOrMany() {
		o.readProperty(property, propertyPath{}, &key)
	}

	if len(key) > 0 {
		slices.SortStableFunc(key, func(a, b keyPart) int { return a.position - b.position })
		clause := contract.Clause{Origin: contract.FromODCSPrimaryKey, Label: "primaryKey", Pos: v.Pos}
		for _, part := range key {
			clause.Columns = append(clause.Columns, part.column)
		}
		o.Clauses = append(o.Clauses, contract.PrimaryKey(clause)...)
	}

	o.readRules(v, nil, propertyPath{})
	v.WarnMisspelt("physicalType", "logicalType", "type")
}

// readProperty adds a property's column and clauses, and appends the column to key if it is part of the primary key.
func (o *object) readProperty(v *document.Value, parent propertyPath, key *[]keyPart) {
	name := v.Require("name", "give the property's name").Word()
	at := propertyPath{
		names:      joinPath(parent.names, ".", name),
		ids:        joinPath(parent.ids, "/properties/", v.Get("id").Word()),
		stored:     joinPath(parent.stored, ".", cmp.Or(v.Get("physicalName").Word(), name)),
		untestable: parent.untestable,
		personal:   parent.personal || isMarkedPersonal(v),
	}
	for _, custom := range v.Get("customProperties").OneOrMany() {
		at.personal = at.personal || customPropertySaysPersonal(custom)
	}
	if strings.EqualFold(v.Get("semanticType").Word(), "measure") {
		at.untestable = "a measure is worked out when it is asked for, and is not a stored column"
	}

	column := contract.ParseName(at.stored)
	o.properties[strings.ToLower(at.names)] = column
	o.properties["/"+at.ids] = column
	if at.untestable == "" && name != "" {
		o.Columns = append(o.Columns, contract.Column{
			Name:     column,
			Type:     contract.ReadType(v.Get("physicalType")),
			Logical:  logicalType(v.Get("logicalType")),
			Items:    itemsType(v.Get("items")),
			Personal: at.personal,
			Pos:      v.Pos,
		})
	}

	if readFlag(v, "primaryKey", "isPrimaryKey", "primary") && at.untestable == "" {
		position := max(0, v.Get("primaryKeyPosition").Int(0, -1, 1<<20))
		*key = append(*key, keyPart{position: position, column: column})
	}
	o.readValue(v, column, at, key)
}

func isMarkedPersonal(property *document.Value) bool {
	return contract.Classified(property.Get("classification").Word()) ||
		contract.SaysPersonal(property.Get("tags").Words()...) ||
		property.Get("encryptedName").IsSet()
}

func customPropertySaysPersonal(custom *document.Value) bool {
	return custom.IsMapping() &&
		contract.SaysPersonal(custom.Get("property").Word()) &&
		custom.Get("value").ToGo() != false
}

// itemsType returns the type of an array's items, or "" if none is stated.
func itemsType(items *document.Value) string {
	if !items.IsMapping() {
		return ""
	}
	return strings.ToLower(cmp.Or(items.Get("logicalType").Word(), items.Get("physicalType").Word()))
}

// readValue reads what a property, or the items of an array, promise.
func (o *object) readValue(v *document.Value, column contract.Name, at propertyPath, key *[]keyPart) {
	o.readConstraints(v, column, at)
	o.readRules(v, []contract.Name{column}, at)
	o.readNested(v, at, key)
	warnOfMisplacedKeys(v)
	v.WarnMisspelt("name", "id", "type", "physicalType", "logicalType", "primaryKeyPosition")
}

// readConstraints reads required, unique, enum and logicalTypeOptions.
func (o *object) readConstraints(v *document.Value, column contract.Name, at propertyPath) {
	isNested := strings.Contains(at.names, ".")
	add := func(source *document.Value, label string, clause contract.Clause) {
		clause.Label = label
		clause.Pos = source.Pos
		clause.UntestableReason = cmp.Or(at.untestable, clause.UntestableReason)
		if clause.Columns == nil {
			clause.Columns = []contract.Name{column}
		}
		clause.IfParentPresent = clause.Kind == contract.NotNull && (clause.IfParentPresent || isNested)
		o.Clauses = append(o.Clauses, clause)
	}

	if readRequired(v) {
		add(v, "required", contract.Clause{Kind: contract.NotNull})
	}
	if readFlag(v, "unique", "isUnique") {
		add(v, "unique", contract.Clause{Kind: contract.Unique})
	}
	if enum := v.Get("enum"); enum.IsSet() {
		rule := &contract.Rule{Test: contract.In, Values: literals(enum)}
		add(enum, "enum", contract.Clause{Kind: contract.AcceptedValues, Rule: rule})
	}

	for _, option := range v.Get("logicalTypeOptions").Entries() {
		for _, clause := range readOption(option, v, column) {
			add(option.Value, "option "+option.Key, clause)
		}
	}
}

// readNested reads the fields of a struct, the items of an array, and the keys and values of a map.
func (o *object) readNested(v *document.Value, at propertyPath, key *[]keyPart) {
	for _, property := range v.Get("properties").OneOrMany() {
		o.readProperty(property, at, key)
	}

	if items := v.Get("items"); items.IsMapping() {
		for _, property := range items.Get("properties").OneOrMany() {
			o.readProperty(property, at, key)
		}
		inside := at
		inside.untestable = "rules on an array's items themselves are not supported; " +
			"put them on the items' properties, or use SQL"
		ownRules := items.Keep(func(e document.Entry) bool { return !e.IsOneOf("properties") })
		o.readValue(ownRules, contract.Name{Text: at.stored + "[]"}, inside, key)
	}

	for _, side := range v.Get("map").Entries() {
		if !side.Value.IsMapping() {
			continue
		}
		inside := at
		inside.stored = at.stored + "." + side.Key
		inside.untestable = "rules inside a map are not supported; use SQL"
		o.readValue(side.Value, contract.Name{Text: inside.stored}, inside, key)
	}
}

func warnOfMisplacedKeys(property *document.Value) {
	for _, entry := range property.Entries() {
		switch {
		case entry.IsOneOf(testedOptions...):
			entry.Value.Warnf("%s is ignored here; move it under logicalTypeOptions", entry.Key)
		case entry.IsOneOf("validValues", "metric", "mustBe", "references"):
			entry.Value.Warnf("%s is ignored here; write it as a rule under quality, or under relationships", entry.Key)
		}
	}
}

// readRequired reads required, or its opposite under the names of older versions.
func readRequired(v *document.Value) bool {
	required := readFlag(v, "required")
	for _, old := range []string{"nullable", "isNullable"} {
		if nullable := v.Get(old); !nullable.Bool(true) {
			nullable.Warnf("%s is not in ODCS 3; it is read as required: true", old)
			required = true
		}
	}
	return required
}

// readFlag reads a boolean, also under the names of older versions.
func readFlag(v *document.Value, key string, older ...string) bool {
	set := v.Get(key).Bool(false)
	for _, name := range older {
		if old := v.Get(name); old.Bool(false) {
			old.Warnf("%s is not in ODCS 3; it is read as %s", name, key)
			set = true
		}
	}
	return set
}

var logicalTypes = []string{
	"string", "date", "timestamp", "time", "number", "integer", "object", "array", "boolean", "map", "vector",
}

func logicalType(v *document.Value) string {
	word := strings.ToLower(v.Word())
	if word != "" && !slices.Contains(logicalTypes, word) {
		v.Warnf("unknown logicalType %q is not compared %s", v.Word(), problem.Hint(word, logicalTypes))
	}
	return word
}

func literal(v *document.Value) contract.Literal {
	if v.IsMapping() {
		v = v.Get("value")
	}
	return contract.Literal{Text: v.Text(), Bare: !v.IsString()}
}

// literals reads a list of values. It leaves out nulls, which have rules of their own.
func literals(list *document.Value) (values []contract.Literal) {
	for _, item := range list.OneOrMany() {
		if item.IsSet() && (!item.IsMapping() || item.Get("value").IsSet()) {
			values = append(values, literal(item))
		}
	}
	return values
}
