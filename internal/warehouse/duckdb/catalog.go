//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// catalogSQL describes the tables whose lower-cased names are in the JSON list $1, or all tables if $2 is true.
// Its one row holds the current database, the current schema, and the relations as JSON.
const catalogSQL = `
WITH wanted AS (SELECT unnest(from_json($1::JSON, '["VARCHAR"]')) AS name),
relations AS (
  SELECT schema_name, table_name, 'table' AS kind, sql ILIKE '% GENERATED ALWAYS %' AS computed,
    sql ILIKE '% COLLATE %' AS collated
  FROM duckdb_tables() WHERE database_name = current_database()
  UNION ALL
  SELECT schema_name, view_name, 'view', true, false FROM duckdb_views() WHERE database_name = current_database()),
columns AS (
  SELECT schema_name, table_name, list({'Name': column_name, 'Type': data_type} ORDER BY column_index) AS items
  FROM duckdb_columns() WHERE database_name = current_database() AND ($2 OR lower(table_name) IN (FROM wanted))
  GROUP BY ALL),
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
    'Collated': r.collated, 'Columns': columns.items, 'Constraints': constraints.items}))::VARCHAR, 'null')
FROM relations r JOIN columns USING (schema_name, table_name) LEFT JOIN constraints USING (schema_name, table_name)`

// catalog is the decoded answer to catalogSQL.
type catalog struct {
	database      string
	defaultSchema string
	// relations is keyed by the lower-cased name.
	relations map[string][]relation
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	names := make([]string, len(requests))
	for i, request := range requests {
		names[i] = c.dialect.Fold(request.Table.Name)
	}
	reader := warehouse.NewCatalogReader(c.purpose, c.limits)
	found, err := c.catalogOf(ctx, reader, names)
	if err != nil {
		return nil, err
	}

	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		tables[i] = c.find(found, request.Table)
	}
	err = reader.EachTable(ctx, tables, func(ctx context.Context, i int) (err error) {
		tables[i].MatchConditions(requests[i].Conditions, func(condition string) (form string) {
			if err == nil {
				form, err = c.normalForm(ctx, reader, condition)
			}
			return form
		})
		return err
	})
	return tables, err
}

func (c *conn) find(found *catalog, wanted contract.Table) *warehouse.Table {
	var candidates []*warehouse.Table
	for _, r := range found.relations[c.dialect.Fold(wanted.Name)] {
		if wanted.Schema.Text != "" && c.dialect.MatchScore(wanted.Schema, r.Schema) == 0 {
			continue
		}
		candidate := r.table(c.dialect)
		if !r.Computed {
			candidate.Version = c.version
		}
		candidates = append(candidates, candidate)
	}

	table := c.dialect.Find(candidates, wanted, found.database, []string{found.defaultSchema})
	table.Path = unambiguousPath(table.Path, found.database)
	for i, constraint := range table.Constraints {
		table.Constraints[i].Parent = unambiguousPath(constraint.Parent, found.database)
	}
	if len(table.Path) < 3 {
		table.Database = found.database
	}
	return table
}

// readCatalog reads all tables if names is nil.
func (c *conn) readCatalog(ctx context.Context, names []string) (*catalog, error) {
	namesJSON, _ := json.Marshal(names)
	row := c.db.QueryRowContext(ctx, catalogSQL, string(namesJSON), names == nil)

	found := &catalog{relations: map[string][]relation{}}
	var relationsJSON []byte
	if err := row.Scan(&found.database, &found.defaultSchema, &relationsJSON); err != nil {
		return nil, classify(err)
	}
	var relations []relation
	if err := json.Unmarshal(relationsJSON, &relations); err != nil {
		return nil, err
	}
	for _, r := range relations {
		name := strings.ToLower(r.Name)
		found.relations[name] = append(found.relations[name], r)
	}
	return found, nil
}

// unambiguousPath spells out the database where a schema has the same name, as in shop.duckdb with a schema shop.
func unambiguousPath(path warehouse.Path, database string) warehouse.Path {
	if len(path) == 2 && strings.EqualFold(path[0], database) {
		return append(warehouse.Path{database}, path...)
	}
	return path
}

// normalForm returns DuckDB's own rendering of a condition, or "" if there is none.
func (c *conn) normalForm(ctx context.Context, reader *warehouse.CatalogReader, condition string) (string, error) {
	const query = "SELECT json_deserialize_sql(json_serialize_sql($1::VARCHAR))"
	return warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (string, error) {
		var form string
		if err := c.db.QueryRowContext(ctx, query, "SELECT ("+condition+")").Scan(&form); err != nil {
			return "", ctx.Err()
		}
		return c.dialect.Normalize(form), nil
	})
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
