//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// offline stops DuckDB from downloading extensions. Those already installed still load.
const offline = "?autoinstall_known_extensions=false"

type conn struct {
	db      *sql.DB
	path    string
	dialect *warehouse.Dialect
	// version is that of the whole file, which nobody can write while it is open here.
	version string
}

func open(ctx context.Context, path string, limits warehouse.Limits, purpose warehouse.Purpose) (warehouse.Conn, error) {
	dsn := path + offline
	if !purpose.Writes {
		dsn += "&access_mode=read_only"
	}
	if _, err := os.Stat(path); err != nil {
		return nil, warehouse.Fail(warehouse.Unreachable, "cannot open the DuckDB file: %w; check the warehouse's path", err)
	}
	for giveUp := time.After(limits.LockTimeout); ; {
		db, err := connect(ctx, dsn)
		if err == nil {
			// dbt writes views on files with paths relative to its project, where the database usually is too.
			_, _ = db.ExecContext(ctx, "SET GLOBAL file_search_path = "+warehouse.SingleQuote(filepath.Dir(path)))
			// Integer keys that span up to four million values are then counted in an array, which is faster than hashing them.
			_, _ = db.ExecContext(ctx, "SET GLOBAL perfect_ht_threshold = 22")
			c := &conn{db: db, path: path, dialect: newDialect()}
			if purpose.Versions {
				c.version = fileVersion(path)
			}
			return c, nil
		}
		if !strings.Contains(err.Error(), "Could not set lock") {
			return nil, warehouse.Fail(warehouse.Unreachable, "cannot open the DuckDB file: %w", classify(err))
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			return nil, warehouse.Fail(warehouse.Unreachable, "another program is writing %s; raise lock_timeout to wait for it longer", path)
		}
	}
}

// fileVersion must not open the file: closing it again would release DuckDB's lock.
func fileVersion(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	info, err := os.Stat(target)
	for _, log := range []string{path + ".wal", target + ".wal"} {
		if _, logErr := os.Stat(log); err != nil || logErr == nil {
			return ""
		}
	}
	return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano())
}

func connect(ctx context.Context, dsn string) (*sql.DB, error) {
	db, err := sql.Open("duckdb", dsn)
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, "SET GLOBAL TimeZone = 'UTC'"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Exec runs a script on a DuckDB file, creating it if need be. It is for the demo's own data.
func Exec(ctx context.Context, path, script string) error {
	db, err := connect(ctx, path+offline)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

func (c *conn) Query(ctx context.Context, query string) (warehouse.Answer, error) {
	// The driver would run every statement of a script, so ours must be one.
	query, err := c.dialect.Query(query)
	if err != nil {
		return warehouse.Answer{}, err
	}
	row, err := warehouse.ReadAnswer(ctx, c.db, query, convert)
	if err != nil && ctx.Err() != nil {
		return row, ctx.Err()
	}
	return row, classify(err)
}

func convert(value any, column *sql.ColumnType) any {
	switch value := value.(type) {
	case time.Time:
		if family := newDialect().ParseType(column.DatabaseTypeName()).Family; family != warehouse.Clock {
			return warehouse.Time{Time: value.UTC(), Family: family}
		}
	case *big.Int:
		number, _ := value.Float64()
		return number
	case driver.Decimal:
		return value.Float64()
	}
	return warehouse.Plain(value)
}

func (c *conn) Login(context.Context) (warehouse.Login, error) {
	return warehouse.Login{Who: "the file " + c.path, Grants: func(warehouse.Path) []string { return nil }}, nil
}

// Write relies on DuckDB to refuse, unless the file was opened for it.
func (c *conn) Write(ctx context.Context, statement string) error {
	_, err := c.db.ExecContext(ctx, statement)
	return classify(err)
}

func (c *conn) Close() error { return c.db.Close() }

func classify(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	// Later lines quote the statement.
	message, _, _ := strings.Cut(failure.Msg, "\n")
	cause := warehouse.Rejected
	switch failure.Type {
	case driver.ErrorTypeConversion, driver.ErrorTypeInvalidInput, driver.ErrorTypeOutOfRange:
		message, _, _ = strings.Cut(warehouse.HideValues(strings.Split(failure.Msg, "\n\nLINE ")[0]), "\n")
	case driver.ErrorTypeOutOfMemory, driver.ErrorTypeInterrupt:
		cause = warehouse.Limited
	}
	return &warehouse.Error{Cause: cause, Err: errors.New(message)}
}
