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

// catalogSQL describes the tables whose lower-cased names are in the JSON list $1. Its one row holds the current
// database, the current schema, the relations as JSON, and the names of the tables that use collations as JSON.
const catalogSQL = `
WITH wanted AS (SELECT unnest(from_json($1::JSON, '["VARCHAR"]')) AS name),
relations AS (
  SELECT schema_name, table_name, 'table' AS kind, sql ILIKE '% GENERATED ALWAYS %' AS computed
  FROM duckdb_tables() WHERE database_name = current_database()
  UNION ALL
  SELECT schema_name, view_name, 'view', true FROM duckdb_views() WHERE database_name = current_database()),
columns AS (
  SELECT schema_name, table_name, list({'Name': column_name, 'Type': data_type} ORDER BY column_index) AS items
  FROM duckdb_columns() WHERE database_name = current_database() AND lower(table_name) IN (FROM wanted) GROUP BY ALL),
constraints AS (
  SELECT schema_name, table_name, list(item) AS items FROM (
    SELECT schema_name, table_name,
      {'Kind': constraint_type, 'Name': constraint_name, 'Columns': constraint_column_names,
        'Expression': expression, 'Parent': referenced_table, 'ParentColumns': referenced_column_names} AS item
    FROM duckdb_constraints() WHERE database_name = current_database()
    UNION ALL
    SELECT schema_name, table_name,
      {'Kind': 'UNIQUE', 'Name': index_name, 'Columns': TRY_CAST(expressions AS VARCHAR[]),
        'Expression': NULL, 'Parent': NULL, 'ParentColumns': NULL}
    FROM duckdb_indexes() WHERE database_name = current_database() AND is_unique)
  GROUP BY ALL)
SELECT current_database(), current_schema(),
  coalesce(to_json(list({'Schema': r.schema_name, 'Name': r.table_name, 'Kind': r.kind, 'Computed': r.computed,
    'Columns': columns.items, 'Constraints': constraints.items}))::VARCHAR, 'null'),
  (SELECT coalesce(to_json(list(lower(table_name)))::VARCHAR, 'null')
    FROM duckdb_tables() WHERE sql ILIKE '% COLLATE %')
FROM relations r JOIN columns USING (schema_name, table_name) LEFT JOIN constraints USING (schema_name, table_name)`

// catalog is the decoded answer to catalogSQL.
type catalog struct {
	database       string
	defaultSchema  string
	relations      []relation
	collatedTables []string
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	names := make([]string, len(requests))
	for i, request := range requests {
		names[i] = c.dialect.Fold(request.Table.Name)
	}
	found, err := c.readCatalog(ctx, names)
	if err != nil {
		return nil, err
	}

	byName := map[string][]*warehouse.Table{}
	for _, r := range found.relations {
		name := strings.ToLower(r.Name)
		table := r.table(c.dialect, slices.Contains(found.collatedTables, name))
		if !r.Computed {
			table.Version = c.version
		}
		byName[name] = append(byName[name], table)
	}

	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		table := c.dialect.Find(byName[names[i]], request.Table, found.database, []string{found.defaultSchema})
		table.MatchConditions(request.Conditions, func(condition string) string { return c.normalForm(ctx, condition) })
		table.Path = unambiguousPath(table.Path, found.database)
		for j, constraint := range table.Constraints {
			table.Constraints[j].Parent = unambiguousPath(constraint.Parent, found.database)
		}
		if len(table.Path) < 3 {
			table.Database = found.database
		}
		tables[i] = table
	}
	return tables, nil
}

func (c *conn) readCatalog(ctx context.Context, names []string) (catalog, error) {
	namesJSON, _ := json.Marshal(names)
	row := c.db.QueryRowContext(ctx, catalogSQL, string(namesJSON))

	var found catalog
	var relationsJSON, collatedJSON []byte
	if err := row.Scan(&found.database, &found.defaultSchema, &relationsJSON, &collatedJSON); err != nil {
		return catalog{}, classify(err)
	}
	err := errors.Join(
		json.Unmarshal(relationsJSON, &found.relations),
		json.Unmarshal(collatedJSON, &found.collatedTables),
	)
	return found, err
}

// unambiguousPath spells out the database where a schema has the same name, as in shop.duckdb with a schema shop.
func unambiguousPath(path warehouse.Path, database string) warehouse.Path {
	if len(path) == 2 && strings.EqualFold(path[0], database) {
		return append(warehouse.Path{database}, path...)
	}
	return path
}

// normalForm returns DuckDB's own rendering of a condition, or "" if there is none.
func (c *conn) normalForm(ctx context.Context, condition string) string {
	const query = "SELECT json_deserialize_sql(json_serialize_sql($1::VARCHAR))"
	var form string
	if err := c.db.QueryRowContext(ctx, query, "SELECT ("+condition+")").Scan(&form); err != nil {
		return ""
	}
	return c.dialect.Normalize(form)
}

func (c *conn) List(ctx context.Context, schema contract.Table) ([]string, error) {
	query := "SELECT table_name FROM information_schema.tables WHERE table_catalog = current_database() " +
		"AND lower(table_schema) = " + c.dialect.Literal(c.dialect.Fold(schema.Schema))

	var names []string
	err := warehouse.EachRow(ctx, c.db, query, func(values []any, _ []*sql.ColumnType) {
		names = append(names, fmt.Sprint(values[0]))
	})
	return names, classify(err)
}
