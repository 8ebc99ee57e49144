// Package store keeps runs, results, incidents and the outbox, on SQLite or
// PostgreSQL. One set of queries serves both; only the DDL and the locking differ.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/contractd/contractd/migrations"
)

// ErrNotFound is returned for an id that the store doesn't have.
var ErrNotFound = errors.New("not found")

// Store is an open store. It is safe for concurrent use.
type Store struct {
	queries
	writer *sql.DB
	reader *sql.DB
	// writeTurn holds an item during a write. Writes wait here in order, and so tie up no connection.
	writeTurn chan struct{}
	// lastWrite is when this process last called Write.
	lastWrite *atomic.Pointer[time.Time]
	// path is the SQLite file. It is empty on PostgreSQL.
	path string
	// leadership is nil except on the store that AcquireLease returned.
	leadership *leadership
}

// Tx is a write in progress. It can also read.
type Tx struct{ queries }

// queries are the reads that work both in and out of a transaction.
type queries struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	isPostgres bool
	// waiting holds the rows that a transaction has yet to insert. It is nil outside a transaction.
	waiting *[]*batch
}

// Open opens the store at location, an SQLite file or a PostgreSQL URL, creating and migrating it as needed.
func Open(ctx context.Context, location string) (*Store, error) {
	open := openSQLite
	name := location
	if IsPostgres(location) {
		open = openPostgres
		// The URL may hold a password.
		name = "on PostgreSQL"
	}

	s, err := open(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", name, err)
	}
	s.queries = queries{db: s.reader, isPostgres: IsPostgres(location)}
	s.writeTurn = make(chan struct{}, 1)
	s.lastWrite = new(atomic.Pointer[time.Time])
	s.lastWrite.Store(new(time.Now()))
	return s, nil
}

func (s *Store) isSQLite() bool { return !s.isPostgres }

// Ping reports whether the store answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

// migrate applies the migrations in a folder of migrations.Files. It refuses a store that a newer contractd wrote.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) error {
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName("contractd_migrations"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}

	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, but this contractd knows only up to %d; upgrade contractd", stored, known)
	}
	return nil
}

// Close releases the store.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// Write runs work in one transaction: all of it is stored, or none. Writes take turns, across processes too.
func (s *Store) Write(ctx context.Context, work func(tx *Tx) error) error {
	defer func() { s.lastWrite.Store(new(time.Now())) }()
	return s.transact(ctx, work)
}

// LastWrite returns when this process last wrote more than a sign of life.
func (s *Store) LastWrite() time.Time { return *s.lastWrite.Load() }

func (s *Store) transact(ctx context.Context, work func(tx *Tx) error) error {
	select {
	case s.writeTurn <- struct{}{}:
		defer func() { <-s.writeTurn }()
	case <-ctx.Done():
		return ctx.Err()
	}

	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }()
	if err := s.lockForWrite(ctx, sqlTx); err != nil {
		return err
	}

	tx := &Tx{queries{db: sqlTx, isPostgres: s.isPostgres, waiting: new([]*batch)}}
	if err := work(tx); err != nil {
		return err
	}
	if err := tx.flush(ctx); err != nil {
		return err
	}
	return sqlTx.Commit()
}

// NewID returns a random id that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }
