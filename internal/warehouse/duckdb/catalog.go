//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// catalogSQL describes the tables whose lower-cased names are in the JSON list $1.
const catalogSQL = `
WITH wanted AS (SELECT unnest(from_json($1::JSON, '["VARCHAR"]')) AS name),
relations AS (
  SELECT schema_name, table_name, 'table' AS kind, sql ILIKE '% GENERATED ALWAYS %' AS computed FROM duckdb_tables() WHERE database_name = current_database()
  UNION ALL
  SELECT schema_name, view_name, 'view', true FROM duckdb_views() WHERE database_name = current_database()),
columns AS (
  SELECT schema_name, table_name, list({'Name': column_name, 'Type': data_type} ORDER BY column_index) AS items
  FROM duckdb_columns() WHERE database_name = current_database() AND lower(table_name) IN (FROM wanted) GROUP BY ALL),
constraints AS (
  SELECT schema_name, table_name, list(item) AS items FROM (
    SELECT schema_name, table_name, {'Kind': constraint_type, 'Name': constraint_name, 'Columns': constraint_column_names,
      'Expression': expression, 'Parent': referenced_table, 'ParentColumns': referenced_column_names} AS item
    FROM duckdb_constraints() WHERE database_name = current_database()
    UNION ALL
    SELECT schema_name, table_name, {'Kind': 'UNIQUE', 'Name': index_name, 'Columns': TRY_CAST(expressions AS VARCHAR[]),
      'Expression': NULL, 'Parent': NULL, 'ParentColumns': NULL}
    FROM duckdb_indexes() WHERE database_name = current_database() AND is_unique)
  GROUP BY ALL)
SELECT current_database(), current_schema(), coalesce(to_json(list({'Schema': r.schema_name, 'Name': r.table_name, 'Kind': r.kind, 'Computed': r.computed,
  'Columns': columns.items, 'Constraints': constraints.items}))::VARCHAR, 'null'),
  (SELECT coalesce(to_json(list(lower(table_name)))::VARCHAR, 'null') FROM duckdb_tables() WHERE sql ILIKE '% COLLATE %')
FROM relations r JOIN columns USING (schema_name, table_name) LEFT JOIN constraints USING (schema_name, table_name)`

type relation struct {
	Schema, Name, Kind string
	// Computed means that some values are worked out as they are read, perhaps from the clock.
	Computed    bool
	Columns     []struct{ Name, Type string }
	Constraints []struct {
		Kind, Name, Expression, Parent string
		Columns, ParentColumns         []string
	}
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	names := make([]string, len(requests))
	for i, request := range requests {
		names[i] = c.dialect.Fold(request.Table.Name)
	}
	wanted, _ := json.Marshal(names)
	var database, schema string
	var described, collatedNames []byte
	if err := c.db.QueryRowContext(ctx, catalogSQL, string(wanted)).Scan(&database, &schema, &described, &collatedNames); err != nil {
		return nil, classify(err)
	}
	var relations []relation
	var collated []string
	if err := errors.Join(json.Unmarshal(described, &relations), json.Unmarshal(collatedNames, &collated)); err != nil {
		return nil, err
	}
	byName := map[string][]*warehouse.Table{}
	for _, r := range relations {
		name := strings.ToLower(r.Name)
		table := r.table(c.dialect, slices.Contains(collated, name))
		if byName[name] = append(byName[name], table); !r.Computed {
			table.Version = c.version
		}
	}
	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		tables[i] = c.dialect.Find(byName[names[i]], request.Table, database, []string{schema})
		tables[i].MatchConditions(request.Conditions, func(condition string) string { return c.parsed(ctx, condition) })
		tables[i].Path = unambiguous(tables[i].Path, database)
		for j := range tables[i].Constraints {
			tables[i].Constraints[j].Parent = unambiguous(tables[i].Constraints[j].Parent, database)
		}
	}
	return tables, nil
}

// unambiguous spells out the database where a schema has its name, as in shop.duckdb with a schema shop.
func unambiguous(path warehouse.Path, database string) warehouse.Path {
	if len(path) == 2 && strings.EqualFold(path[0], database) {
		return append(warehouse.Path{database}, path...)
	}
	return path
}

// parsed returns DuckDB's own rendering of a condition, or "" if it has none.
func (c *conn) parsed(ctx context.Context, condition string) string {
	var form string
	if err := c.db.QueryRowContext(ctx, "SELECT json_deserialize_sql(json_serialize_sql($1::VARCHAR))", "SELECT ("+condition+")").Scan(&form); err != nil {
		return ""
	}
	return c.dialect.Normalize(form)
}

func (r relation) table(d *warehouse.Dialect, collated bool) *warehouse.Table {
	table := &warehouse.Table{Path: warehouse.Path{r.Schema, r.Name}, Kind: warehouse.OrdinaryTable, KindName: r.Kind}
	if r.Kind == "view" {
		table.Kind = warehouse.View
	}
	for _, column := range r.Columns {
		table.Columns = append(table.Columns, warehouse.Column{Name: column.Name, Type: d.ParseType(column.Type)})
	}
	for _, k := range r.Constraints {
		constraint := warehouse.Constraint{Name: k.Name, Columns: k.Columns, Primary: k.Kind == "PRIMARY KEY"}
		switch k.Kind {
		case "NOT NULL":
			constraint.Kind, constraint.Name = contract.NotNull, ""
		case "PRIMARY KEY", "UNIQUE":
			constraint.Kind = contract.Unique
			if collated {
				constraint.NotEnforcedReason = "ignores the collations in this table"
			}
		case "FOREIGN KEY":
			// DuckDB has no foreign keys across schemas.
			constraint.Kind, constraint.Parent, constraint.ParentColumns = contract.ForeignKey, warehouse.Path{r.Schema, k.Parent}, k.ParentColumns
		case "CHECK":
			constraint.Kind, constraint.Condition = contract.Check, k.Expression
			// What a zoned time's hour or date is depends on the zone of the session that wrote it.
			readsZoned := slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool {
				return c.Type.Family == warehouse.Zoned && slices.Contains(k.Columns, c.Name)
			})
			if readsZoned || d.Varies(k.Expression) {
				constraint.NotEnforcedReason = warehouse.ChangeableCheck
			}
		}
		table.Constraints = append(table.Constraints, constraint)
	}
	return table
}

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, _ error) {
	query := "SELECT table_name FROM information_schema.tables WHERE table_catalog = current_database() AND lower(table_schema) = " + c.dialect.Literal(c.dialect.Fold(schema.Schema))
	err := warehouse.EachRow(ctx, c.db, query, func(values []any, _ []*sql.ColumnType) { names = append(names, fmt.Sprint(values[0])) })
	return names, classify(err)
}
