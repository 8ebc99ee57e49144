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

// offlineOptions stops DuckDB from downloading extensions. Those already installed still load.
const offlineOptions = "?autoinstall_known_extensions=false"

type conn struct {
	db      *sql.DB
	path    string
	dialect *warehouse.Dialect
	// version is that of the whole file, which nobody can write while it is open here.
	version  string
	limits   warehouse.Limits
	purpose  warehouse.Purpose
	snapshot snapshot
}

func open(
	ctx context.Context, path string, limits warehouse.Limits, purpose warehouse.Purpose,
) (warehouse.Conn, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, warehouse.Errorf(warehouse.Unreachable,
			"cannot open the DuckDB file: %w; check the warehouse's path", err)
	}
	db, err := connectWhenUnlocked(ctx, path, purpose.Writes, limits.LockTimeout)
	if err != nil {
		return nil, err
	}

	// dbt writes views on files with paths relative to its project, where the database usually is too.
	_, _ = db.ExecContext(ctx, "SET GLOBAL file_search_path = "+warehouse.SingleQuote(filepath.Dir(path)))
	// Integer keys that span up to four million values are then counted in an array, which is faster than hashing.
	_, _ = db.ExecContext(ctx, "SET GLOBAL perfect_ht_threshold = 22")

	c := &conn{db: db, path: path, dialect: newDialect(), limits: limits, purpose: purpose}
	if purpose.Versions {
		c.version = fileVersion(path)
	}
	return c, nil
}

// connectWhenUnlocked keeps trying for lockTimeout while another program holds the file's lock.
func connectWhenUnlocked(ctx context.Context, path string, writes bool, lockTimeout time.Duration) (*sql.DB, error) {
	dsn := path + offlineOptions
	if !writes {
		dsn += "&access_mode=read_only"
	}

	deadline := time.After(lockTimeout)
	for {
		db, err := connect(ctx, dsn)
		if err == nil {
			return db, nil
		}
		if !strings.Contains(err.Error(), "Could not set lock") {
			return nil, warehouse.Errorf(warehouse.Unreachable, "cannot open the DuckDB file: %w", classify(err))
		}

		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return nil, warehouse.Errorf(warehouse.Unreachable,
				"another program is writing %s; raise lock_timeout to wait for it longer", path)
		}
	}
}

// fileVersion is empty if the file cannot be found or has a write-ahead log.
// It must not open the file: closing the file again would release DuckDB's lock.
func fileVersion(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	info, err := os.Stat(target)
	if err != nil || exists(path+".wal") || exists(target+".wal") {
		return ""
	}
	return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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
	db, err := connect(ctx, path+offlineOptions)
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

	answer, err := warehouse.ReadAnswer(ctx, c.db, query, convert)
	if err != nil && ctx.Err() != nil {
		return answer, ctx.Err()
	}
	if mayHoldData(err) && !c.failsToBind(ctx, query) {
		return answer, withoutData(err)
	}
	return answer, classify(err)
}

// failsToBind reports whether a query is refused before any row is read.
// The type of an error doesn't tell: a bad JSON path in a column gives a binder error.
func (c *conn) failsToBind(ctx context.Context, query string) bool {
	_, err := c.db.ExecContext(ctx, "DESCRIBE "+query)
	return mayHoldData(err) && ctx.Err() == nil
}

func convert(value any, column *sql.ColumnType) any {
	switch value := value.(type) {
	case time.Time:
		if family := newDialect().ParseType(column.DatabaseTypeName()).Family; family != warehouse.TimeOfDay {
			return warehouse.Time{Time: value.UTC(), Family: family}
		}
	case *big.Int:
		number, _ := value.Float64()
		return number
	case driver.Decimal:
		return value.Float64()
	}
	return warehouse.ToAnswerValue(value)
}

func (c *conn) Login(context.Context) (warehouse.Login, error) {
	return warehouse.Login{Identity: "the file " + c.path, Grants: func(warehouse.Path) []string { return nil }}, nil
}

// Write relies on DuckDB to refuse, unless the file was opened for writing.
func (c *conn) Write(ctx context.Context, statement string) error {
	_, err := c.db.ExecContext(ctx, statement)
	return classify(err)
}

func (c *conn) Close() error { return c.db.Close() }
