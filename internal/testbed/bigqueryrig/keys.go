package bigqueryrig

import (
	"slices"

	bq "google.golang.org/api/bigquery/v2"
)

func namesAt(fields []*bq.TableFieldSchema, offsets []int64) []string {
	var names []string
	for _, offset := range offsets {
		names = append(names, fields[offset].Name)
	}
	return names
}

func (s *statement) constraints(fields []*bq.TableFieldSchema) (*bq.TableConstraints, error) {
	if !s.resolved.has("primary_key") && !s.resolved.has("foreign_key_list") {
		return nil, nil
	}
	constraints := &bq.TableConstraints{}
	if key := s.resolved.child("primary_key"); key.exists() {
		if !key.flag("unenforced") {
			return nil, invalidQuery("Enforcement of primary keys is not supported.")
		}
		columns := namesAt(fields, scalars[int64](key, "column_offset_list"))
		constraints.PrimaryKey = &bq.TableConstraintsPrimaryKey{Columns: columns}
	}
	for _, key := range s.resolved.list("foreign_key_list") {
		foreign, err := s.foreignKey(key, fields)
		if err != nil {
			return nil, err
		}
		constraints.ForeignKeys = append(constraints.ForeignKeys, foreign)
	}
	return constraints, nil
}

func (s *statement) foreignKey(key node, fields []*bq.TableFieldSchema) (*bq.TableConstraintsForeignKeys, error) {
	if key.flag("enforced") {
		return nil, invalidQuery("Enforcement of foreign keys is not supported.")
	}
	parent := s.used[key.child("referenced_table").text("name")]
	referenced := namesAt(parent.meta.Schema.Fields, scalars[int64](key, "referenced_column_offset_list"))
	if !isPrimaryKey(parent.meta.TableConstraints, referenced) {
		return nil, invalidQuery("A foreign key must reference the primary key of table %s.", parent.name)
	}

	foreign := &bq.TableConstraintsForeignKeys{
		Name: key.text("constraint_name"),
		ReferencedTable: &bq.TableConstraintsForeignKeysReferencedTable{
			ProjectId: parent.name.project,
			DatasetId: parent.name.dataset,
			TableId:   parent.name.table,
		},
	}
	for i, name := range namesAt(fields, scalars[int64](key, "referencing_column_offset_list")) {
		foreign.ColumnReferences = append(foreign.ColumnReferences, &bq.TableConstraintsForeignKeysColumnReferences{
			ReferencingColumn: name,
			ReferencedColumn:  referenced[i],
		})
	}
	return foreign, nil
}

// isPrimaryKey reports whether the columns, in any order, are the declared primary key.
func isPrimaryKey(declared *bq.TableConstraints, columns []string) bool {
	if declared == nil || declared.PrimaryKey == nil {
		return false
	}
	key := slices.Sorted(slices.Values(declared.PrimaryKey.Columns))
	return slices.Equal(key, slices.Sorted(slices.Values(columns)))
}
