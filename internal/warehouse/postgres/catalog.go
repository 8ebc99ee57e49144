package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

//go:embed catalog.sql
var catalogSQL string

const listSQL = `SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition`

// explainSQL takes a condition and a table. OFFSET 0 keeps the planner from folding the NULL row into the condition.
const explainSQL = "EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) " +
	"SELECT (%s), 1 FROM (SELECT (CAST(NULL AS %s)).* OFFSET 0) AS t"

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	var names []string
	for _, request := range requests {
		name := request.Table.Name
		names = append(names, c.dialect.Fold(name), name.Text, strings.ToLower(name.Text))
	}

	var database string
	var searchPath []string
	var relations []relation
	err := c.readOnly(ctx, func(tx pgx.Tx) (err error) {
		session := tx.QueryRow(ctx, "SELECT current_database(), current_schemas(false)::text[]")
		if err := session.Scan(&database, &searchPath); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, catalogSQL, names)
		relations, err = pgx.CollectRows(rows, pgx.RowToStructByPos[relation])
		return err
	})
	if err != nil {
		return nil, err
	}

	byName := map[string][]*warehouse.Table{}
	for _, r := range relations {
		name := strings.ToLower(r.Name)
		byName[name] = append(byName[name], r.table(c.dialect))
	}

	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		candidates := byName[strings.ToLower(c.dialect.Fold(request.Table.Name))]
		table := c.dialect.Find(candidates, request.Table, database, searchPath)
		table.MatchConditions(request.Conditions, func(condition string) string {
			return c.normalForm(ctx, table, condition)
		})
		if len(table.Path) < 3 {
			table.Database = database
		}
		tables[i] = table
	}
	return tables, nil
}

// normalForm returns the server's own rendering of a condition on the table's row
// type, or "" if there is none. No row is read.
func (c *conn) normalForm(ctx context.Context, table *warehouse.Table, condition string) string {
	explain := fmt.Sprintf(explainSQL, condition, c.dialect.QuotePath(table.Path))
	var plans []struct{ Plan struct{ Output []string } }
	err := c.readOnly(ctx, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, explain).Scan(&plans)
	})
	if err != nil || len(plans) != 1 || len(plans[0].Plan.Output) != 2 {
		return ""
	}
	return plans[0].Plan.Output[0]
}

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, err error) {
	err = c.readOnly(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, listSQL, c.dialect.Fold(schema.Schema))
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return names, err
}
