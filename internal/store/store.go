// Package store keeps runs, results, incidents and the outbox, on SQLite or
// PostgreSQL. One set of queries serves both; only the DDL and the locking differ.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/contractd/contractd/migrations"
)

// ErrNotFound is returned for an id that the store doesn't have.
var ErrNotFound = errors.New("not found")

// Store is an open store. It is safe for concurrent use.
type Store struct {
	queries
	// writer is apart from the readers so that on SQLite, which takes one writer at a time, writes queue up in Go.
	writer, reader *sql.DB
	// path is the SQLite file. It is empty on PostgreSQL.
	path string
	// leadership is set on the store that Lead returned.
	leadership *leadership
}

// Tx is a write in progress. It can also read.
type Tx struct{ queries }

// queries are the reads that work both in and out of a transaction.
type queries struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	}
}

// Open opens the store at location, an SQLite file or a PostgreSQL URL, creating and migrating it as needed.
func Open(ctx context.Context, location string) (*Store, error) {
	open, name := openSQLite, location
	if IsPostgres(location) {
		// The URL may hold a password.
		open, name = openPostgres, "on PostgreSQL"
	}
	s, err := open(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", name, err)
	}
	s.db = s.reader
	return s, nil
}

// Ping reports whether the store answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, append(options, goose.WithTableName("contractd_migrations"))...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("it has format %d, but this contractd knows only up to %d; upgrade contractd", stored, known)
	}
	return err
}

// Close releases the store.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// Write runs work in one transaction: all of it is stored, or none. Writes take turns, across processes too.
func (s *Store) Write(ctx context.Context, work func(tx *Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := s.takeTurn(ctx, tx); err != nil {
		return err
	}
	if err := work(&Tx{queries{tx}}); err != nil {
		return err
	}
	return tx.Commit()
}

// NewID returns a random id that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

func (q queries) exec(ctx context.Context, query string, args ...any) error {
	_, err := q.db.ExecContext(ctx, query, storable(args)...)
	return err
}

// storable replaces what PostgreSQL refuses in text, since one odd name must not keep a whole run out.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
		}
	}
	return args
}

// collect runs a query and reads each row into a T, whose fields targets lists.
func collect[T any](ctx context.Context, q queries, targets func(item *T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.db.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	items := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(targets(&item)...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// collectByKey is collect for rows that start with a key.
func collectByKey[T any](ctx context.Context, q queries, targets func(item *T) []any, query string, args ...any) (map[string]T, error) {
	type keyed struct {
		key  string
		item T
	}
	rows, err := collect(ctx, q, func(k *keyed) []any { return append([]any{&k.key}, targets(&k.item)...) }, query, args...)
	items := make(map[string]T, len(rows))
	for _, row := range rows {
		items[row.key] = row.item
	}
	return items, err
}

// whole is the targets of a row that is one value.
func whole[T any](item *T) []any { return []any{item} }

// wholeJSON is the targets of a row that is one JSON document.
func wholeJSON[T any](item *T) []any { return []any{fromJSON{item}} }

// first narrows collect's results to one.
func first[T any](items []T, err error) (item T, _ error) {
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, ErrNotFound
	}
	return items[0], nil
}

// fromJSON scans a text column into a value.
type fromJSON struct{ into any }

func (j fromJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.into)
}

// toJSON encodes one of our own types, none of which can fail to.
func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// nullMillis is a time as a column, NULL if it is zero.
func nullMillis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}

// fromMillis scans a time column. NULL leaves the zero time.
type fromMillis struct{ into *time.Time }

func (m fromMillis) Scan(column any) error {
	if millis, ok := column.(int64); ok {
		*m.into = time.UnixMilli(millis).UTC()
	}
	return nil
}

// among returns a condition that column is one of values, whose placeholders follow args. No values means any.
func among(column string, values []string, args ...any) (string, []any) {
	if len(values) == 0 {
		return "1 = 1", args
	}
	places := make([]string, len(values))
	for i, value := range values {
		args = append(args, value)
		places[i] = fmt.Sprintf("$%d", len(args))
	}
	return column + " IN (" + strings.Join(places, ", ") + ")", args
}
