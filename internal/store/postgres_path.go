package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// The search path is set after connecting, since PgBouncer refuses one at start-up, or is told to drop it.

// setSearchPath returns what each new connection runs first.
func setSearchPath(path string) func(ctx context.Context, conn *pgx.Conn) error {
	return func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT set_config('search_path', $1, false)`, path)
		return err
	}
}

// checkSearchPathHolds refuses a pooler that would lose the search path between transactions. Behind one, the tables
// would be made in whichever schema a session happened to have, and other clients would be handed our path.
func checkSearchPathHolds(ctx context.Context, config *pgx.ConnConfig, path string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()

	const sessionSQL = `SELECT pg_backend_pid(), reset_val FROM pg_settings WHERE name = 'search_path'`
	var serverPID uint32
	var defaultPath string
	if err := conn.QueryRow(ctx, sessionSQL).Scan(&serverPID, &defaultPath); err != nil {
		return err
	}
	if isDirect := serverPID == conn.PgConn().PID(); isDirect || defaultPath == path {
		return nil
	}

	keeps, err := keepsItsSession(ctx, conn)
	if err != nil || keeps {
		return err
	}
	return fmt.Errorf("its pooler shares sessions between clients, so the search path would be lost; "+
		"use session mode, or run ALTER ROLE %s SET search_path = %s and have the pooler reconnect",
		pgx.Identifier{config.User}.Sanitize(), path)
}

// keepsItsSession reports whether a setting stays with a connection while another client is in a transaction.
func keepsItsSession(ctx context.Context, conn *pgx.Conn) (bool, error) {
	mark := NewID()
	if _, err := conn.Exec(ctx, `SELECT set_config('contractd.mark', $1, false)`, mark); err != nil {
		return false, err
	}

	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return false, err
	}
	defer func() { _ = other.Close(ctx) }()

	const hasMarkSQL = `SELECT current_setting('contractd.mark', true) IS NOT DISTINCT FROM $1`
	var otherHasMark, hasMark bool
	err = pgx.BeginFunc(ctx, other, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, hasMarkSQL, mark).Scan(&otherHasMark); err != nil || otherHasMark {
			return err
		}
		return conn.QueryRow(ctx, hasMarkSQL, mark).Scan(&hasMark)
	})
	return hasMark, err
}
