package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/warehouse"
)

// transaction is one that has begun, and only reads.
type transaction struct {
	*pgx.Conn
	onStandby bool
}

// beginSQL sets everything per transaction, so that no role default, pooler or earlier statement can undo a setting.
func beginSQL(limits warehouse.Limits) string {
	return strings.Join([]string{
		// At a stricter level, a statement would not see what a standby replayed while it was waited for.
		"BEGIN READ ONLY, ISOLATION LEVEL READ COMMITTED",
		fmt.Sprintf("statement_timeout = %d", milliseconds(limits.Timeout)),
		fmt.Sprintf("lock_timeout = %d", milliseconds(limits.LockTimeout)),
		// With this off, a row policy raises an error where it would have hidden rows.
		"row_security = off",
		// Otherwise the planner skips partitions on the word of the constraints under test.
		"constraint_exclusion = off",
		"standard_conforming_strings = on",
		// Compiling a scan of many aggregates takes longer than running it.
		"jit = off",
	}, "; SET LOCAL ")
}

// milliseconds keeps a time limit within the range that the server takes. Zero would mean no limit.
func milliseconds(limit time.Duration) int64 { return min(max(1, limit.Milliseconds()), math.MaxInt32) }

// readOnly runs work in a transaction of its own, kept short because it blocks dbt's table swap.
func (c *conn) readOnly(ctx context.Context, work func(tx transaction) error) error {
	return c.transact(ctx, c.begin, work)
}

// transact may call work again, if the server cancels it in favour of another transaction.
func (c *conn) transact(ctx context.Context, begin string, work func(tx transaction) error) error {
	return warehouse.Retry(ctx, func() (bool, error) {
		err := c.transactOnce(ctx, begin, work)
		return errors.Is(err, errConflict), err
	})
}

func (c *conn) transactOnce(ctx context.Context, begin string, work func(tx transaction) error) error {
	pooled, err := c.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	defer func() {
		// If this fails, the pool closes the connection.
		_, _ = pooled.Exec(ctx, "ROLLBACK")
		pooled.Release()
	}()

	// Each transaction asks, since one address may lead to several servers. Asking here costs no round trip.
	results, err := pooled.Conn().PgConn().Exec(ctx, begin+"; SELECT pg_catalog.pg_is_in_recovery()").ReadAll()
	if err != nil {
		return classifyBegin(err)
	}
	inRecovery := results[len(results)-1].Rows[0][0]

	tx := transaction{Conn: pooled.Conn(), onStandby: string(inRecovery) == "t"}
	if tx.onStandby {
		if err := c.standby.awaitReplay(ctx, tx); err != nil {
			return err
		}
	}
	return classify(work(tx))
}
