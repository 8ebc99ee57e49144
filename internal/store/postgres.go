package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// IsPostgres reports whether a store's location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func openPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || strings.LastIndex(config.Host, "@") > 0 {
		// The parser's message can quote the password.
		return nil, errors.New("its URL is not valid; write it like postgres://user:password@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// Batches differ in length, so preparing each would add a round trip and save nothing.
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
	}
	// A separate schema keeps contractd's tables apart from the others in the database.
	ownSchema := config.RuntimeParams["search_path"] == ""
	path := cmp.Or(config.RuntimeParams["search_path"], "contractd")
	delete(config.RuntimeParams, "search_path")
	if err := checkSearchPathHolds(ctx, config, path); err != nil {
		return nil, err
	}

	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(setSearchPath(path)))
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(4)
	s := &Store{writer: db, reader: db}
	if err := s.setUpPostgres(ctx, ownSchema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// setUpPostgres creates the schema and migrates it. It holds a lock throughout, since replicas start together.
func (s *Store) setUpPostgres(ctx context.Context, ownSchema bool) error {
	lock, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Rollback() }()
	if _, err := lock.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('contractd migrations'))`); err != nil {
		return err
	}

	var schemaExists bool
	if err := s.writer.QueryRowContext(ctx, `SELECT current_schema() IS NOT NULL`).Scan(&schemaExists); err != nil {
		return err
	}
	if ownSchema && !schemaExists {
		if _, err := s.writer.ExecContext(ctx, `CREATE SCHEMA contractd`); err != nil {
			return err
		}
	}
	return migrate(ctx, s.writer, goose.DialectPostgres, "postgres")
}
