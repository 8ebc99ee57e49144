package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/contractd/contractd/internal/warehouse"
)

type conn struct {
	pool    *pgxpool.Pool
	dialect *warehouse.Dialect
	// begin starts a transaction in UTC, and beginAsDBT one in the login's own time zone.
	begin      string
	beginAsDBT string
	limits     warehouse.Limits
	purpose    warehouse.Purpose
}

func open(
	ctx context.Context, config *pgxpool.Config, limits warehouse.Limits, purpose warehouse.Purpose,
) (warehouse.Conn, error) {
	config.MaxConns = int32(limits.Concurrency)
	// No named statements, which a transaction pooler would lose.
	// The extended protocol still refuses a second statement.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	config.ConnConfig.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: c, DeadlineDelay: 3 * time.Second}
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "contractd"
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, classify(err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, &warehouse.Error{Cause: warehouse.Unreachable, Err: classify(err)}
	}
	return &conn{
		pool:       pool,
		dialect:    newDialect(),
		begin:      beginSQL(limits) + "; SET LOCAL TimeZone = 'UTC'",
		beginAsDBT: beginSQL(limits),
		limits:     limits,
		purpose:    purpose,
	}, nil
}

// beginSQL sets everything per transaction, so that no role default, pooler or earlier statement can undo a setting.
func beginSQL(limits warehouse.Limits) string {
	return strings.Join([]string{
		"BEGIN READ ONLY",
		fmt.Sprintf("statement_timeout = %d", max(1, limits.Timeout.Milliseconds())),
		fmt.Sprintf("lock_timeout = %d", max(1, limits.LockTimeout.Milliseconds())),
		// With this off, a row policy raises an error where it would have hidden rows.
		"row_security = off",
		// Otherwise the planner skips partitions on the word of the constraints under test.
		"constraint_exclusion = off",
		"standard_conforming_strings = on",
		// Compiling a scan of many aggregates takes longer than running it.
		"jit = off",
	}, "; SET LOCAL ")
}

// readOnly runs work in a transaction of its own, kept short because it blocks dbt's table swap.
func (c *conn) readOnly(ctx context.Context, work func(tx pgx.Tx) error) error {
	return c.transact(ctx, c.begin, work)
}

func (c *conn) transact(ctx context.Context, begin string, work func(tx pgx.Tx) error) error {
	tx, err := c.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return classify(err)
	}
	defer func() { _ = tx.Rollback(ctx) }()
	return classify(work(tx))
}

func (c *conn) Query(
	ctx context.Context, sql string, session warehouse.SessionKind,
) (answer warehouse.Answer, err error) {
	begin := c.begin
	if session == warehouse.DBTSession {
		begin = c.beginAsDBT
	}

	err = c.transact(ctx, begin, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql)
		defer rows.Close()
		for len(answer.Rows) < warehouse.MaxRows && rows.Next() {
			values, err := readValues(rows)
			if err != nil {
				return err
			}
			answer.Rows = append(answer.Rows, values)
		}
		// Closing skips the other rows, and finds any error among them.
		rows.Close()
		return rows.Err()
	})
	return answer, err
}

// timeFamilies is keyed by a type's OID.
var timeFamilies = map[uint32]warehouse.Family{
	pgtype.DateOID:        warehouse.Date,
	pgtype.TimestampOID:   warehouse.Zoneless,
	pgtype.TimestamptzOID: warehouse.Zoned,
}

func readValues(row pgx.CollectableRow) ([]any, error) {
	values, err := row.Values()
	for i, value := range values {
		values[i] = convert(value, row.FieldDescriptions()[i].DataTypeOID)
	}
	return values, err
}

func convert(value any, typeOID uint32) any {
	switch value := value.(type) {
	case time.Time:
		return warehouse.Time{Time: value.UTC(), Family: timeFamilies[typeOID]}
	case pgtype.InfinityModifier:
		// -infinity becomes the year 1, and infinity the year 9999.
		year := 5000 + 4999*int(value)
		return warehouse.Time{Time: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), Family: timeFamilies[typeOID]}
	case pgtype.Numeric:
		number, _ := value.Float64Value()
		return number.Float64
	}
	return warehouse.ToAnswerValue(value)
}

func (c *conn) Write(ctx context.Context, sql string) error {
	if !c.purpose.Writes {
		return warehouse.ErrReadOnly
	}
	_, err := c.pool.Exec(ctx, sql)
	return classify(err)
}

func (c *conn) Close() error {
	c.pool.Close()
	return nil
}
