package postgres

import (
	"context"
	"errors"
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
	begin   string
	writes  bool
}

func open(ctx context.Context, config *pgxpool.Config, limits warehouse.Limits, purpose warehouse.Purpose) (warehouse.Conn, error) {
	config.MaxConns = int32(limits.Concurrency)
	// No named statements, which a transaction pooler would lose. The extended protocol still refuses a second statement.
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
	return &conn{pool: pool, dialect: newDialect(), begin: beginSQL(limits), writes: purpose.Writes}, nil
}

// beginSQL sets everything per transaction, so that no role default, pooler or earlier statement can undo it.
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
		"TimeZone = 'UTC'",
		// Compiling a scan of many aggregates takes longer than running it.
		"jit = off",
	}, "; SET LOCAL ")
}

// readOnly runs work in a transaction of its own, kept short because it blocks dbt's table swap.
func (c *conn) readOnly(ctx context.Context, work func(tx pgx.Tx) error) error {
	tx, err := c.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: c.begin})
	if err != nil {
		return classify(err)
	}
	defer func() { _ = tx.Rollback(ctx) }()
	return classify(work(tx))
}

func (c *conn) Query(ctx context.Context, sql string) (row warehouse.Answer, err error) {
	err = c.readOnly(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql)
		row.Rows, err = pgx.CollectRows(rows, readValues)
		return err
	})
	return row, err
}

func readValues(row pgx.CollectableRow) ([]any, error) {
	values, err := row.Values()
	for i, value := range values {
		family := map[uint32]warehouse.Family{
			pgtype.DateOID: warehouse.Date, pgtype.TimestampOID: warehouse.Zoneless, pgtype.TimestamptzOID: warehouse.Zoned,
		}[row.FieldDescriptions()[i].DataTypeOID]
		switch value := value.(type) {
		case time.Time:
			values[i] = warehouse.Time{Time: value.UTC(), Family: family}
		case pgtype.InfinityModifier:
			values[i] = warehouse.Time{Time: time.Date(5000+4999*int(value), 1, 1, 0, 0, 0, 0, time.UTC), Family: family}
		case pgtype.Numeric:
			number, _ := value.Float64Value()
			values[i] = number.Float64
		default:
			values[i] = warehouse.Plain(value)
		}
	}
	return values, err
}

func (c *conn) Login(ctx context.Context) (login warehouse.Login, err error) {
	var user, database string
	err = c.readOnly(ctx, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, "SELECT current_user, current_database()").Scan(&user, &database)
	})
	return warehouse.Login{Who: user + " on database " + database, Grants: func(table warehouse.Path) []string {
		return []string{
			fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s;", c.dialect.Quote(table[0]), c.dialect.Quote(user)),
			fmt.Sprintf("GRANT SELECT ON %s TO %s;", c.dialect.QuotePath(table), c.dialect.Quote(user)),
		}
	}}, err
}

func (c *conn) Write(ctx context.Context, sql string) error {
	if !c.writes {
		return warehouse.ErrReadOnly
	}
	_, err := c.pool.Exec(ctx, sql)
	return classify(err)
}

func (c *conn) Close() error {
	c.pool.Close()
	return nil
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	server, answered := errors.AsType[*pgconn.PgError](err)
	connecting, isConnect := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case isConnect && answered:
		return warehouse.Fail(warehouse.Unreachable, "PostgreSQL at %s:%d refused the login: %s; check the dsn", connecting.Config.Host, connecting.Config.Port, server.Message)
	case isConnect:
		// The driver reports each address and TLS mode on a line of its own.
		reasons := strings.Split(connecting.Unwrap().Error(), "\n")
		return warehouse.Fail(warehouse.Unreachable, "cannot reach PostgreSQL: %s; check the dsn and the server", reasons[len(reasons)-1])
	case !answered && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, pgx.ErrNoRows)):
		return err
	case !answered:
		return warehouse.Fail(warehouse.Unreachable, "lost the connection to PostgreSQL: %w", err)
	}
	switch code := server.Code; {
	case code == "57014":
		return warehouse.Fail(warehouse.Limited, "%s; raise the warehouse's timeout if the table needs longer", server.Message)
	case code == "55P03":
		return warehouse.Fail(warehouse.Limited, "another session holds a lock on the table (%s); raise lock_timeout to wait longer", server.Message)
	case code[:2] == "08", code[:2] == "57":
		return warehouse.Fail(warehouse.Unreachable, "lost the connection to PostgreSQL: %s", server.Message)
	case code[:2] == "53", code[:2] == "40":
		return warehouse.Fail(warehouse.Limited, "%s", server.Message)
	case code[:2] == "22":
		return warehouse.Fail(warehouse.Rejected, "%s", warehouse.HideValues(server.Message))
	case code == "42501" && server.Routine == "check_enable_rls":
		return warehouse.Fail(warehouse.Rejected, "%s, which could hide bad rows; give the role BYPASSRLS", server.Message)
	case code == "42501":
		return warehouse.Fail(warehouse.Denied, "%s; contractd doctor prints the grants", server.Message)
	}
	return warehouse.Fail(warehouse.Rejected, "%s", server.Message)
}
