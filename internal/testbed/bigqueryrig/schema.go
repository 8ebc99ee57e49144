package bigqueryrig

import (
	"fmt"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
)

// legacyTypes pairs the ZetaSQL types that the REST API calls something else with those names.
var legacyTypes = [][2]string{{"INT64", "INTEGER"}, {"DOUBLE", "FLOAT"}, {"BOOL", "BOOLEAN"}, {"STRUCT", "RECORD"}}

// fieldOf describes a ZetaSQL type as the REST API does. Only a column definition has annotations.
func fieldOf(name string, typ, annotations node) (*bq.TableFieldSchema, error) {
	return describeField(name, typ, annotations, annotations.child("type_parameters"))
}

func describeField(name string, typ, annotations, parameters node) (*bq.TableFieldSchema, error) {
	nested := func(name string, typ node, i int) (*bq.TableFieldSchema, error) {
		own := nth(annotations.list("child_list"), i)
		if own.has("type_parameters") {
			return fieldOf(name, typ, own)
		}
		return describeField(name, typ, own, nth(parameters.list("child_list"), i))
	}
	if typ.has("array_type") {
		if annotations.flag("not_null") {
			return nil, invalidQuery("NOT NULL cannot be applied to ARRAY field '%s'", name)
		}
		field, err := nested(name, typ.child("array_type").child("element_type"), 0)
		if err != nil {
			return nil, err
		}
		field.Mode = "REPEATED"
		return field, nil
	}
	field := &bq.TableFieldSchema{
		Name:      name,
		Mode:      "NULLABLE",
		Type:      strings.TrimPrefix(typ.enum("type_kind"), "TYPE_"),
		MaxLength: parameters.child("string_type_parameters").number("max_length"),
		Precision: parameters.child("numeric_type_parameters").number("precision"),
		Scale:     parameters.child("numeric_type_parameters").number("scale"),
	}
	for _, names := range legacyTypes {
		if field.Type == names[0] {
			field.Type = names[1]
		}
	}
	if annotations.flag("not_null") {
		field.Mode = "REQUIRED"
	}
	for i, member := range typ.child("struct_type").list("field") {
		name := member.text("field_name")
		if name == "" {
			name = fmt.Sprintf("_field_%d", i+1)
		}
		inner, err := nested(name, member.child("field_type"), i)
		if err != nil {
			return nil, err
		}
		field.Fields = append(field.Fields, inner)
	}
	return field, nil
}

func nth(nodes []node, i int) node {
	if i < len(nodes) {
		return nodes[i]
	}
	return node{}
}

func zetaType(field *bq.TableFieldSchema) object {
	kind := field.Type
	for _, names := range legacyTypes {
		if kind == names[1] {
			kind = names[0]
		}
	}
	typ := object{"type_kind": "TYPE_" + kind}
	if kind == "STRUCT" {
		var members []any
		for _, member := range field.Fields {
			members = append(members, object{"field_name": member.Name, "field_type": zetaType(member)})
		}
		typ["struct_type"] = object{"field": members}
	}
	if field.Mode == "REPEATED" {
		return object{"type_kind": "TYPE_ARRAY", "array_type": object{"element_type": typ}}
	}
	return typ
}

func resultSchema(outputs []node) (*bq.TableSchema, error) {
	schema := &bq.TableSchema{}
	seen := map[string]bool{}
	unnamed := 0
	for _, output := range outputs {
		name := output.text("name")
		if strings.HasPrefix(name, "$") {
			name = fmt.Sprintf("f%d_", unnamed)
			unnamed++
		}
		if seen[strings.ToLower(name)] {
			return nil, invalidQuery("Duplicate column names in the result are not supported. "+
				"Found duplicate(s): %s", name)
		}
		if strings.HasPrefix(strings.ToUpper(name), "_PARTITION") {
			return nil, invalidQuery("Invalid field name %q. "+
				"Field names are not allowed to start with _PARTITION.", name)
		}
		seen[strings.ToLower(name)] = true
		field, err := fieldOf(name, output.child("column").child("type"), node{})
		if err != nil {
			return nil, err
		}
		schema.Fields = append(schema.Fields, field)
	}
	return schema, nil
}
