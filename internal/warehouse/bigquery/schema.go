package bigquery

import (
	"fmt"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// fieldsOf allows for a table that has no schema.
func fieldsOf(metadata *rest.Table) []*rest.TableFieldSchema {
	if metadata.Schema == nil {
		return nil
	}
	return metadata.Schema.Fields
}

func (c *conn) columns(schema []*rest.TableFieldSchema) []warehouse.Column {
	columns := make([]warehouse.Column, len(schema))
	for i, field := range schema {
		columns[i] = warehouse.Column{Name: field.Name, Type: c.fieldType(field)}
	}
	return columns
}

func (c *conn) fieldType(field *rest.TableFieldSchema) warehouse.Type {
	spelling := strings.ToUpper(c.dialect.ParseType(field.Type).Name)
	if field.MaxLength > 0 {
		spelling += fmt.Sprintf("(%d)", field.MaxLength)
	} else if field.Precision > 0 {
		spelling += fmt.Sprintf("(%d,%d)", field.Precision, field.Scale)
	}

	t := c.dialect.ParseType(spelling)
	t.Fields = c.columns(field.Fields)
	if len(t.Fields) > 0 {
		members := make([]string, len(t.Fields))
		for i, member := range t.Fields {
			members[i] = member.Name + " " + member.Type.Spelling
		}
		t.Spelling += "<" + strings.Join(members, ", ") + ">"
	}

	if field.Mode != "REPEATED" {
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
func notNullConstraints(schema []*rest.TableFieldSchema, prefix string) []warehouse.Constraint {
	var constraints []warehouse.Constraint
	for _, field := range schema {
		if field.Mode == "REQUIRED" {
			name := prefix + field.Name
			constraints = append(constraints, warehouse.Constraint{Kind: contract.NotNull, Columns: []string{name}})
			constraints = append(constraints, notNullConstraints(field.Fields, name+".")...)
		}
	}
	return constraints
}

func keyConstraints(declared *rest.TableConstraints) []warehouse.Constraint {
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
			Parent:            warehouse.Path{parent.ProjectId, parent.DatasetId, parent.TableId},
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
