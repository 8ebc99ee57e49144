package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

//go:embed catalog.sql
var catalogSQL string

// relation is a row of catalog.sql.
type relation struct {
	Schema, Name, Kind      string
	Inherited, ForeignParts bool
	Columns                 []struct {
		Name, Type, Domain string
		NotNull, NotValid  bool
	}
	Keys []struct {
		Name                                     string
		Columns                                  []string
		Primary, Invalid, Partial, OtherEquality bool
	}
	Constraints []struct {
		Name, Expression                               string
		Parent, Columns, ParentColumns                 []string
		NotValid, NotEnforced, Changeable, TriggersOff bool
	}
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	var names, searchPath []string
	for _, request := range requests {
		names = append(names, c.dialect.Fold(request.Table.Name), request.Table.Name.Text, strings.ToLower(request.Table.Name.Text))
	}
	var database string
	var relations []relation
	err := c.readOnly(ctx, func(tx pgx.Tx) (err error) {
		if err := tx.QueryRow(ctx, "SELECT current_database(), current_schemas(false)::text[]").Scan(&database, &searchPath); err != nil {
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
		byName[strings.ToLower(r.Name)] = append(byName[strings.ToLower(r.Name)], r.table(c.dialect))
	}
	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		tables[i] = c.dialect.Find(byName[strings.ToLower(c.dialect.Fold(request.Table.Name))], request.Table, database, searchPath)
		tables[i].MatchConditions(request.Conditions, func(condition string) string { return c.parsed(ctx, tables[i], condition) })
	}
	return tables, nil
}

// parsed returns the server's own rendering of a condition on the table's row
// type, or "" if it has none. No row is read.
func (c *conn) parsed(ctx context.Context, table *warehouse.Table, condition string) string {
	var plans []struct{ Plan struct{ Output []string } }
	err := c.readOnly(ctx, func(tx pgx.Tx) error {
		// OFFSET 0 keeps the planner from folding the NULL row into the condition.
		return tx.QueryRow(ctx, fmt.Sprintf("EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) SELECT (%s), 1 FROM (SELECT (CAST(NULL AS %s)).* OFFSET 0) AS t",
			condition, c.dialect.QuotePath(table.Path))).Scan(&plans)
	})
	if err != nil || len(plans) != 1 || len(plans[0].Plan.Output) != 2 {
		return ""
	}
	return plans[0].Plan.Output[0]
}

func (r relation) table(d *warehouse.Dialect) *warehouse.Table {
	table := &warehouse.Table{
		Path:     warehouse.Path{r.Schema, r.Name},
		Kind:     map[string]warehouse.TableKind{"r": warehouse.OrdinaryTable, "v": warehouse.View, "m": warehouse.View}[r.Kind],
		KindName: map[string]string{"r": "table", "p": "partitioned table", "v": "view", "m": "materialized view", "f": "foreign table"}[r.Kind],
	}
	tableDoubt := cmp.Or(
		when(r.Kind == "f", "is on a foreign table, where PostgreSQL only assumes it"),
		when(r.ForeignParts, "does not cover the table's foreign partitions"),
		when(r.Inherited, "need not hold in the tables that inherit from this one"))
	add := func(constraint warehouse.Constraint, doubts ...string) {
		constraint.NotEnforcedReason = cmp.Or(slices.Insert(doubts, 0, tableDoubt)...)
		table.Constraints = append(table.Constraints, constraint)
	}
	const notValid = "is NOT VALID, so older rows were never checked"
	for _, column := range r.Columns {
		table.Columns = append(table.Columns, warehouse.Column{Name: column.Name, Type: d.ParseType(column.Type), Domain: column.Domain})
		if column.NotNull {
			add(warehouse.Constraint{Kind: contract.NotNull, Columns: []string{column.Name}}, when(column.NotValid, notValid))
		}
	}
	for _, key := range r.Keys {
		add(warehouse.Constraint{Kind: contract.Unique, Name: key.Name, Columns: key.Columns, Primary: key.Primary, Partial: key.Partial},
			when(key.Invalid, "has an invalid index"),
			when(key.Partial, "is a partial index, which covers only some rows"),
			when(key.OtherEquality, "compares values differently from the column"))
	}
	for _, k := range r.Constraints {
		constraint := warehouse.Constraint{Kind: contract.Check, Name: k.Name, Condition: k.Expression}
		if k.Parent != nil {
			constraint = warehouse.Constraint{Kind: contract.ForeignKey, Name: k.Name, Columns: k.Columns, Parent: k.Parent, ParentColumns: k.ParentColumns}
		}
		add(constraint,
			when(k.NotEnforced, "is NOT ENFORCED"),
			when(k.NotValid, notValid),
			when(k.TriggersOff, "has its triggers disabled"),
			when(k.Changeable, warehouse.ChangeableCheck))
	}
	return table
}

func when(applies bool, doubt string) string {
	if applies {
		return doubt
	}
	return ""
}

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, err error) {
	err = c.readOnly(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition`, c.dialect.Fold(schema.Schema))
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return names, err
}
