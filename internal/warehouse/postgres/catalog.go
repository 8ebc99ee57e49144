package postgres

import (
	"context"
	_ "embed"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

//go:embed catalog.sql
var catalogSQL string

const listSQL = `SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition`

// indexesOnly keeps the cost of a catalog query in step with the tables that it asks about. After many
// tables are made, the catalog's statistics are out of date, and the planner would scan all of it.
const indexesOnly = "; SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; " +
	"SET LOCAL enable_mergejoin = off; SET LOCAL enable_material = off"

// catalog is what the server says of some tables.
type catalog struct {
	database   string
	searchPath []string
	relations  []relation
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	reader := warehouse.NewCatalogReader(c.purpose, c.limits)
	found, err := warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (catalog, error) {
		return c.readCatalog(ctx, requests)
	})
	if err != nil {
		return nil, err
	}

	byName := map[string][]*warehouse.Table{}
	for _, r := range found.relations {
		name := strings.ToLower(r.Name)
		byName[name] = append(byName[name], r.table(c.dialect))
	}

	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		candidates := byName[strings.ToLower(c.dialect.Fold(request.Table.Name))]
		tables[i] = c.dialect.Find(candidates, request.Table, found.database, found.searchPath)
		if len(tables[i].Path) < 3 {
			tables[i].Database = found.database
		}
	}

	err = reader.EachTable(ctx, tables, func(ctx context.Context, i int) error {
		return c.readConditions(ctx, reader, tables[i], requests[i].Conditions)
	})
	return tables, err
}

func (c *conn) readCatalog(ctx context.Context, requests []warehouse.Request) (found catalog, err error) {
	var names, schemas []string
	for _, request := range requests {
		names = append(names, c.dialect.Fold(request.Table.Name))
		schemas = append(schemas, c.dialect.Fold(request.Table.Schema))
	}

	err = c.transact(ctx, c.begin+indexesOnly, func(tx transaction) (err error) {
		session := tx.QueryRow(ctx, "SELECT current_database(), current_schemas(false)::text[]")
		if err := session.Scan(&found.database, &found.searchPath); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, catalogSQL, names, append(schemas, found.searchPath...))
		found.relations, err = pgx.CollectRows(rows, pgx.RowToStructByPos[relation])
		return err
	})
	return found, err
}

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, err error) {
	err = c.readOnly(ctx, func(tx transaction) error {
		rows, _ := tx.Query(ctx, listSQL, c.dialect.Fold(schema.Schema))
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return names, err
}
