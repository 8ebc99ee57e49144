package bigquery

import (
	"fmt"
	"strings"

	"cloud.google.com/go/bigquery"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func (c *conn) columns(schema bigquery.Schema) []warehouse.Column {
	columns := make([]warehouse.Column, len(schema))
	for i, field := range schema {
		columns[i] = warehouse.Column{Name: field.Name, Type: c.fieldType(field)}
	}
	return columns
}

func (c *conn) fieldType(field *bigquery.FieldSchema) warehouse.Type {
	spelling := strings.ToUpper(c.dialect.ParseType(string(field.Type)).Name)
	if field.MaxLength > 0 {
		spelling += fmt.Sprintf("(%d)", field.MaxLength)
	} else if field.Precision > 0 {
		spelling += fmt.Sprintf("(%d,%d)", field.Precision, field.Scale)
	}

	t := c.dialect.ParseType(spelling)
	t.Fields = c.columns(field.Schema)
	if len(t.Fields) > 0 {
		members := make([]string, len(t.Fields))
		for i, member := range t.Fields {
			members[i] = member.Name + " " + member.Type.Spelling
		}
		t.Spelling += "<" + strings.Join(members, ", ") + ">"
	}

	if !field.Repeated {
		return t
	}
	return warehouse.Type{
		Spelling: "ARRAY<" + t.Spelling + ">",
		Name:     "array",
		Family:   warehouse.Array,
		Fields:   []warehouse.Column{{Type: t}},
	}
}

// notNullConstraints covers the REQUIRED fields whose ancestors are all REQUIRED: a field of a NULL record is NULL.
func notNullConstraints(schema bigquery.Schema, prefix string) []warehouse.Constraint {
	var constraints []warehouse.Constraint
	for _, field := range schema {
		if field.Required {
			name := prefix + field.Name
			constraints = append(constraints, warehouse.Constraint{Kind: contract.NotNull, Columns: []string{name}})
			constraints = append(constraints, notNullConstraints(field.Schema, name+".")...)
		}
	}
	return constraints
}

func keyConstraints(declared *bigquery.TableConstraints) []warehouse.Constraint {
	const reason = "is declared, but BigQuery enforces no key"
	var constraints []warehouse.Constraint
	if key := declared.PrimaryKey; key != nil {
		constraints = append(constraints, warehouse.Constraint{
			Kind:              contract.Unique,
			Primary:           true,
			Columns:           key.Columns,
			NotEnforcedReason: reason,
			Trusted:           true,
		})
	}

	for _, key := range declared.ForeignKeys {
		parent := key.ReferencedTable
		constraint := warehouse.Constraint{
			Kind:              contract.ForeignKey,
			Name:              key.Name,
			Parent:            warehouse.Path{parent.ProjectID, parent.DatasetID, parent.TableID},
			NotEnforcedReason: reason,
			Trusted:           true,
		}
		for _, pair := range key.ColumnReferences {
			constraint.Columns = append(constraint.Columns, pair.ReferencingColumn)
			constraint.ParentColumns = append(constraint.ParentColumns, pair.ReferencedColumn)
		}
		constraints = append(constraints, constraint)
	}
	return constraints
}

func hasPolicyTags(schema bigquery.Schema) bool {
	for _, field := range schema {
		isTagged := field.PolicyTags != nil && len(field.PolicyTags.Names) > 0
		if isTagged || hasPolicyTags(field.Schema) {
			return true
		}
	}
	return false
}
