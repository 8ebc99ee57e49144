package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// cleanupGrace bounds the wait for an abort or a logout. The driver's own
// CleanupTimeout is no use: it sends the abort in the background, where an exit would lose it.
const cleanupGrace = 5 * time.Second

type conn struct {
	db      *sql.DB
	dialect *warehouse.Dialect
	limits  warehouse.Limits
	purpose warehouse.Purpose
	// asked is the warehouse in the config, and session what Snowflake made of the login.
	asked   string
	session struct{ user, role, warehouse, database, schema string }
}

// quietDriver stops the driver from probing cloud metadata addresses, unpacking
// a native library and logging on its own. The user's environment still wins.
var quietDriver = sync.OnceFunc(func() {
	for _, name := range []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "SF_DISABLE_MINICORE"} {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, "true")
		}
	}
	gosnowflake.GetLogger().SetOutput(io.Discard)
})

func open(ctx context.Context, config gosnowflake.Config, limits warehouse.Limits, purpose warehouse.Purpose) (warehouse.Conn, error) {
	quietDriver()
	c := &conn{db: sql.OpenDB(gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, config)), dialect: newDialect(), limits: limits, purpose: purpose, asked: config.Warehouse}
	c.db.SetMaxIdleConns(limits.Concurrency)
	// A session's token lasts an hour.
	c.db.SetConnMaxLifetime(50 * time.Minute)
	row, err := c.Query(ctx, "SELECT CURRENT_USER(), CURRENT_ROLE(), CURRENT_WAREHOUSE(), CURRENT_DATABASE(), CURRENT_SCHEMA()")
	if err != nil {
		_ = c.Close()
		return nil, &warehouse.Error{Cause: warehouse.Unreachable, Err: err}
	}
	for i, field := range []*string{&c.session.user, &c.session.role, &c.session.warehouse, &c.session.database, &c.session.schema} {
		*field, _ = row.Values()[i].(string)
	}
	c.session.database = cmp.Or(c.session.database, fold(contract.ParseName(config.Database)))
	c.session.schema = cmp.Or(c.session.schema, fold(contract.ParseName(config.Schema)))
	return c, nil
}

// answer is what a statement gave, or as much as is known of one that failed.
type answer[T any] struct {
	value T
	id    string
	err   error
}

// execute runs work on a session, with a new one if that has expired, and again after a transient failure.
func execute[T any](ctx context.Context, c *conn, work func(ctx context.Context, session *sql.Conn) (T, error)) answer[T] {
	var last answer[T]
	last.err = warehouse.Retry(ctx, func() (bool, error) {
		done, ids := make(chan answer[T], 1), make(chan string, 1)
		go func() {
			var a answer[T]
			defer func() { done <- a }()
			session, err := c.db.Conn(ctx)
			if a.err = err; err != nil {
				return
			}
			a.value, a.err = work(gosnowflake.WithQueryIDChan(gosnowflake.WithQueryTag(ctx, "contractd run="+c.purpose.RunID), ids), session)
			if isSessionLost(a.err) {
				// The driver has no way to tell the pool, and the idle sessions are as old.
				_ = session.Raw(func(any) error { return driver.ErrBadConn })
				c.db.SetMaxIdleConns(0)
				c.db.SetMaxIdleConns(c.limits.Concurrency)
			}
			_ = session.Close()
		}()
		select {
		case last = <-done:
		case <-ctx.Done():
			select {
			case <-done:
			case <-time.After(cleanupGrace):
			}
			last = answer[T]{err: ctx.Err()}
		}
		select {
		case last.id = <-ids:
		default:
		}
		return isTransient(last.err), last.err
	})
	last.err = classify(last.err)
	return last
}

func (c *conn) Query(ctx context.Context, query string) (warehouse.Answer, error) {
	a := execute(ctx, c, func(ctx context.Context, session *sql.Conn) (warehouse.Answer, error) {
		return warehouse.ReadAnswer(ctx, session, query, convert)
	})
	a.value.ID = a.id
	return a.value, a.err
}

func convert(value any, column *sql.ColumnType) any {
	kind := column.DatabaseTypeName()
	switch value := value.(type) {
	case time.Time:
		if family := newDialect().ParseType(kind).Family; family != warehouse.Clock {
			return warehouse.Time{Time: value.UTC(), Family: family}
		}
	case string:
		if kind == "BOOLEAN" {
			return value == "1" || strings.EqualFold(value, "true")
		}
		if whole, err := strconv.ParseInt(value, 10, 64); err == nil && kind == "FIXED" {
			return whole
		}
		if number, err := strconv.ParseFloat(value, 64); err == nil && (kind == "FIXED" || kind == "REAL") {
			return number
		}
	}
	return warehouse.Plain(value)
}

func (c *conn) Login(context.Context) (warehouse.Login, error) {
	s, role := c.session, c.dialect.Quote(c.session.role)
	login := warehouse.Login{Who: fmt.Sprintf("%s with role %s on warehouse %s", s.user, s.role, s.warehouse)}
	login.Grants = func(table warehouse.Path) []string {
		return []string{
			fmt.Sprintf("GRANT USAGE ON DATABASE %s TO ROLE %s;", c.dialect.Quote(table[0]), role),
			fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO ROLE %s;", c.dialect.QuotePath(table[:2]), role),
			fmt.Sprintf("GRANT SELECT ON TABLE %s TO ROLE %s;", c.dialect.QuotePath(table), role),
		}
	}
	if s.warehouse == "" {
		login.Who, login.Lacks = s.user+" with role "+s.role, "the session has no warehouse; name one in the config, and let the role use it"
		if c.asked != "" {
			login.Remedy = []string{fmt.Sprintf("GRANT USAGE ON WAREHOUSE %s TO ROLE %s;", c.asked, role)}
		}
	}
	return login, nil
}

func (c *conn) Write(ctx context.Context, statement string) error {
	if !c.purpose.Writes {
		return warehouse.ErrReadOnly
	}
	return execute(ctx, c, func(ctx context.Context, session *sql.Conn) (sql.Result, error) {
		return session.ExecContext(ctx, statement)
	}).err
}

func (c *conn) Close() error {
	closed := make(chan error, 1)
	go func() { closed <- c.db.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(cleanupGrace):
		return errors.New("the logout got no answer")
	}
}
