//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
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
	// db is the warehouse.UTCSession, and dbtDB the warehouse.DBTSession. They share one open file.
	db      *sql.DB
	dbtDB   *sql.DB
	path    string
	dialect *warehouse.Dialect
	// version is that of the whole file, which nobody can write while it is open here.
	version  string
	limits   warehouse.Limits
	purpose  warehouse.Purpose
	snapshot snapshot
}

func open(
	ctx context.Context, path, dbtSetup string, limits warehouse.Limits, purpose warehouse.Purpose,
) (warehouse.Conn, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, warehouse.Errorf(warehouse.Unreachable,
			"cannot open the DuckDB file: %w; check the warehouse's path", err)
	}
	db, err := connectWhenUnlocked(ctx, path, purpose.Writes, limits.LockTimeout)
	if err != nil {
		return nil, err
	}
	dbtDB, err := connect(ctx, dsnOf(path, purpose.Writes), dbtSetup)
	if err != nil {
		_ = db.Close()
		return nil, warehouse.Errorf(warehouse.Unreachable,
			"DuckDB refused the timezone or search_path: %w; correct it in the config or in dbt's profile", err)
	}

	// dbt writes views on files with paths relative to its project, where the database usually is too.
	_, _ = db.ExecContext(ctx, "SET GLOBAL file_search_path = "+warehouse.SingleQuote(filepath.Dir(path)))
	// Integer keys that span up to four million values are then counted in an array, which is faster than hashing.
	_, _ = db.ExecContext(ctx, "SET GLOBAL perfect_ht_threshold = 22")

	c := &conn{db: db, dbtDB: dbtDB, path: path, dialect: newDialect(), limits: limits, purpose: purpose}
	if version := fileVersion(path); purpose.Versions && version != "" {
		c.version = version + dbtSetup
	}
	return c, nil
}

func dsnOf(path string, writes bool) string {
	if writes {
		return path + offlineOptions
	}
	return path + offlineOptions + "&access_mode=read_only"
}

// connectWhenUnlocked keeps trying for lockTimeout while another program holds the file's lock.
func connectWhenUnlocked(ctx context.Context, path string, writes bool, lockTimeout time.Duration) (*sql.DB, error) {
	deadline := time.After(lockTimeout)
	for {
		db, err := connect(ctx, dsnOf(path, writes), utcSetup)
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

// connect opens a pool whose every connection first runs the script setup, unless that is empty.
func connect(ctx context.Context, dsn, setup string) (*sql.DB, error) {
	connector, err := driver.NewConnector(dsn, func(session sqldriver.ExecerContext) error {
		if setup == "" {
			return nil
		}
		_, err := session.ExecContext(context.WithoutCancel(ctx), setup, nil)
		return err
	})
	if err != nil {
		return nil, err
	}

	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Exec runs a script on a DuckDB file, creating it if need be. It is for the demo's own data.
func Exec(ctx context.Context, path, script string) error {
	db, err := connect(ctx, dsnOf(path, true), utcSetup)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

func (c *conn) Query(ctx context.Context, query string, session warehouse.SessionKind) (warehouse.Answer, error) {
	// The driver would run every statement of a script, so ours must be one.
	query, err := c.dialect.Query(query)
	if err != nil {
		return warehouse.Answer{}, err
	}

	db := c.db
	if session == warehouse.DBTSession {
		db = c.dbtDB
	}
	answer, err := warehouse.ReadAnswer(ctx, db, query, convert)
	if err != nil && ctx.Err() != nil {
		return answer, ctx.Err()
	}
	if mayHoldData(err) && !failsToBind(ctx, db, query) {
		return answer, withoutData(err)
	}
	return answer, classify(err)
}

// failsToBind reports whether a query is refused before any row is read.
// The type of an error doesn't tell: a bad JSON path in a column gives a binder error.
func failsToBind(ctx context.Context, db *sql.DB, query string) bool {
	_, err := db.ExecContext(ctx, "DESCRIBE "+query)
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

func (c *conn) Close() error { return errors.Join(c.dbtDB.Close(), c.db.Close()) }
