package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrNotLeader is returned to a replica that doesn't hold the lease, or no longer does.
var ErrNotLeader = errors.New("another replica leads")

// ErrInUse is returned to a second daemon on an SQLite store.
var ErrInUse = errors.New("another contractd serve is using the store")

// leadership is one period as the leader.
type leadership struct {
	// epoch and length describe the lease on PostgreSQL. Each takeover increments the epoch.
	epoch  int64
	length time.Duration
	// locks take the place of the lease on SQLite.
	locks fileLocks
}

// AcquireLease tries to become the one process that schedules. It returns a store
// whose every write fails with ErrNotLeader once another has taken over.
//
// On SQLite this is a file lock, which dies with its process, so a restart takes over at once.
// On PostgreSQL it is a lease by the server's clock, which each write renews.
func (s *Store) AcquireLease(ctx context.Context, holder string, length time.Duration) (*Store, error) {
	leader := *s
	leader.leadership = &leadership{length: length}

	if s.isSQLite() {
		locks, err := lockSQLite(s.path)
		if err != nil {
			return nil, err
		}
		leader.leadership.locks = locks
		return &leader, nil
	}

	const takeLease = `UPDATE lease
		SET epoch = epoch + 1, holder = $1, expires_at = clock_timestamp() + make_interval(secs => $2)
		WHERE expires_at < clock_timestamp() RETURNING epoch`
	err := s.writer.QueryRowContext(ctx, takeLease, holder, length.Seconds()).Scan(&leader.leadership.epoch)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrNotLeader
	}
	return &leader, err
}

// unfenced returns a store whose writes don't need the lease. What has been sent or spent must be recorded even if
// another replica has taken over since.
func (s *Store) unfenced() *Store {
	unfenced := *s
	unfenced.leadership = nil
	return &unfenced
}

// RenewLease extends the lease.
func (s *Store) RenewLease(ctx context.Context) error {
	if s.isSQLite() {
		return nil
	}
	return s.transact(ctx, func(*Tx) error { return nil })
}

// ReleaseLease gives up the lead, so that a standby needn't wait for the lease to run out.
func (s *Store) ReleaseLease(ctx context.Context) error {
	if s.isSQLite() {
		return s.leadership.locks.unlock()
	}
	return s.exec(ctx, `UPDATE lease SET expires_at = '-infinity' WHERE epoch = $1`, s.leadership.epoch)
}

// lockForWrite starts a write on PostgreSQL by locking the lease's row. That orders
// all writes as SQLite does, and no takeover can come between a leader's check of its epoch and its commit.
func (s *Store) lockForWrite(ctx context.Context, tx *sql.Tx) error {
	if s.isSQLite() {
		return nil
	}

	// A process that is paused inside a write would hold that lock for ever, so the server must end its session.
	const limitIdling = `set_config('idle_in_transaction_session_timeout', '8s', true)`
	if s.leadership == nil {
		_, err := tx.ExecContext(ctx, `SELECT `+limitIdling+` FROM lease FOR UPDATE`)
		return err
	}

	const renewLease = `UPDATE lease SET expires_at = clock_timestamp() + make_interval(secs => $2)
		WHERE epoch = $1 RETURNING ` + limitIdling
	err := tx.QueryRowContext(ctx, renewLease, s.leadership.epoch, s.leadership.length.Seconds()).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotLeader
	}
	return err
}
