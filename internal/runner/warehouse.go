package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// Warehouse is a configured warehouse. Its limits hold across all runs that use it at once.
type Warehouse struct {
	Name       string
	Platform   warehouse.Platform
	CostPolicy CostPolicy
	// SeesAllData is the user's word that no policy hides anything from the login. A policy is then only a caveat.
	SeesAllData bool

	open   warehouse.Opener
	limits warehouse.Limits
	// slots holds an item for each call that is in progress.
	slots  chan struct{}
	redact func(string) string
}

// NewWarehouse wraps an opener. redact removes secrets from the errors of the opener and its connections.
func NewWarehouse(
	name string,
	platform warehouse.Platform,
	open warehouse.Opener,
	limits warehouse.Limits,
	redact func(string) string,
) *Warehouse {
	return &Warehouse{
		Name:     name,
		Platform: platform,
		open:     open,
		limits:   limits,
		slots:    make(chan struct{}, limits.Concurrency),
		redact:   redact,
	}
}

// Concurrency is how many statements may run at once.
func (w *Warehouse) Concurrency() int { return w.limits.Concurrency }

// withinLimits does one piece of work in one of the warehouse's slots, within the warehouse's timeout.
// It turns a driver's panic into an error, and removes secrets from errors.
// The work stays on the caller's goroutine. A session's connection is what leaves a stuck driver behind.
func (w *Warehouse) withinLimits(ctx context.Context, work func(ctx context.Context) error) error {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}

	deadline := time.Now().Add(w.limits.Timeout)
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	err := recoverPanic(limited, work)
	switch {
	case err == nil:
		return nil
	// The clock decides, because the server's own time-out can arrive before the context's timer fires.
	case ctx.Err() == nil && !time.Now().Before(deadline):
		return warehouse.Timeoutf(
			"gave up after %s; raise the warehouse's timeout if it needs longer", w.limits.Timeout)
	}
	return w.redacted(err)
}

// IsTimeout reports whether a statement used up the warehouse's whole timeout.
// It is false of a lock time-out, a quota and a cap on bytes.
func IsTimeout(err error) bool { return warehouse.IsTimeout(err) }

func recoverPanic(ctx context.Context, work func(ctx context.Context) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the driver failed: %v", r)
		}
	}()
	return work(ctx)
}

func (w *Warehouse) redacted(err error) error {
	return &warehouse.Error{
		Cause:    warehouse.CauseOf(err),
		Err:      errors.New(w.redact(err.Error())),
		TimedOut: warehouse.IsTimeout(err),
	}
}

// Open connects. The caller closes the session.
func (w *Warehouse) Open(ctx context.Context, purpose warehouse.Purpose) (*Session, error) {
	purpose.Limit = w.withinLimits
	s := &Session{warehouse: w}
	err := w.withinLimits(ctx, func(ctx context.Context) (err error) {
		s.conn, err = openBounded(ctx, w.open, purpose)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("warehouse %s: %w", w.Name, err)
	}
	return s, nil
}

// Connect opens a session and describes the tables that the suites need. The caller closes the session.
func (w *Warehouse) Connect(
	ctx context.Context, purpose warehouse.Purpose, suites []*checks.Suite,
) (*Session, checks.Catalog, error) {
	s, err := w.Open(ctx, purpose)
	if err != nil {
		return nil, nil, err
	}

	catalog, err := s.Describe(ctx, checks.Requests(suites))
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return s, catalog, nil
}
