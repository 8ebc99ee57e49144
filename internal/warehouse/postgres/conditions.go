package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// checksSQL takes a schema and a table. It locks the table, as explainSQL does.
const checksSQL = `SELECT coalesce(json_object_agg(k.conname, pg_get_expr(k.conbin, k.conrelid)), '{}')
	FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE n.nspname = $1 AND c.relname = $2 AND k.contype = 'c'`

// explainSQL takes a condition and a table. OFFSET 0 keeps the planner from folding the NULL row into the condition.
const explainSQL = "EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) " +
	"SELECT (%s), 1 FROM (SELECT (CAST(NULL AS %s)).* OFFSET 0) AS t"

// noLockWait keeps one table's lock from holding up the tables that are described with it.
const noLockWait = "; SET LOCAL lock_timeout = 1"

// readConditions fills in a table's check constraints, and matches them with the requested conditions.
// A locked table is left with none. Its conditions are then tested, and that statement waits for the lock.
func (c *conn) readConditions(
	ctx context.Context, reader *warehouse.CatalogReader, table *warehouse.Table, conditions []string,
) error {
	isCheck := func(k warehouse.Constraint) bool { return k.Kind == contract.Check }
	if !slices.ContainsFunc(table.Constraints, isCheck) {
		return nil
	}

	var expressions map[string]string
	var err error
	if len(conditions) > 0 || c.purpose.Conditions {
		expressions, err = readOfTable[map[string]string](ctx, c, reader, checksSQL, table.Path[0], table.Path[1])
	}

	// The slice is shared by all requests for this table.
	var constraints []warehouse.Constraint
	for _, constraint := range table.Constraints {
		if isCheck(constraint) {
			constraint.Condition = expressions[constraint.Name]
		}
		if !isCheck(constraint) || constraint.Condition != "" {
			constraints = append(constraints, constraint)
		}
	}
	table.Constraints = constraints

	table.MatchConditions(conditions, func(condition string) (form string) {
		if err == nil {
			form, err = c.normalForm(ctx, reader, table, condition)
		}
		return form
	})
	return err
}

// normalForm returns the server's own rendering of a condition on the table's row
// type, or "" if there is none. No row is read.
func (c *conn) normalForm(
	ctx context.Context, reader *warehouse.CatalogReader, table *warehouse.Table, condition string,
) (string, error) {
	type plan struct{ Plan struct{ Output []string } }
	explain := fmt.Sprintf(explainSQL, condition, c.dialect.QuotePath(table.Path))
	plans, err := readOfTable[[]plan](ctx, c, reader, explain)
	if warehouse.IsFatal(err) || warehouse.IsTimeout(err) {
		return "", err
	}
	if len(plans) != 1 || len(plans[0].Plan.Output) != 2 {
		return "", nil
	}
	return plans[0].Plan.Output[0], nil
}

// readOfTable reads one value with a statement that locks a table. If another session has the
// table locked, the value is zero, unless the connection's purpose needs every condition.
func readOfTable[T any](
	ctx context.Context, c *conn, reader *warehouse.CatalogReader, sql string, args ...any,
) (T, error) {
	begin := c.begin + indexesOnly
	if !c.purpose.Conditions {
		begin += noLockWait
	}
	return warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (value T, err error) {
		err = c.transact(ctx, begin, func(tx transaction) error { return tx.QueryRow(ctx, sql, args...).Scan(&value) })
		if errors.Is(err, errLocked) && !c.purpose.Conditions {
			return value, nil
		}
		return value, err
	})
}
