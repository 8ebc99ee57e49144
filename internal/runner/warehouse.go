package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Warehouse is a configured warehouse. Its limits hold across all runs that use it at once.
type Warehouse struct {
	Name       string
	Platform   warehouse.Platform
	CostPolicy CostPolicy

	open   warehouse.Opener
	limits warehouse.Limits
	slots  chan struct{}
	redact func(string) string
}

// NewWarehouse wraps an opener. redact removes secrets from the errors that come out of it.
func NewWarehouse(name string, platform warehouse.Platform, open warehouse.Opener, limits warehouse.Limits, redact func(string) string) *Warehouse {
	return &Warehouse{Name: name, Platform: platform, open: open, limits: limits, slots: make(chan struct{}, limits.Concurrency), redact: redact}
}

// bounded does one piece of work in one of the warehouse's slots, within its time limit.
func (w *Warehouse) bounded(ctx context.Context, work func(ctx context.Context) error) (err error) {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, w.limits.Timeout)
	defer cancel()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the driver failed: %v", r)
		}
		switch {
		case err == nil:
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			err = warehouse.Fail(warehouse.Limited, "gave up after %s; raise the warehouse's timeout if it needs longer", w.limits.Timeout)
		default:
			err = w.redacted(err)
		}
	}()
	return work(ctx)
}

func (w *Warehouse) redacted(err error) error {
	return warehouse.Fail(warehouse.CauseOf(err), "%s", w.redact(err.Error()))
}

// Session is a connection whose every call is bounded.
type Session struct {
	warehouse *Warehouse
	conn      warehouse.Conn
}

// Open connects. The caller closes the session.
func (w *Warehouse) Open(ctx context.Context, purpose warehouse.Purpose) (*Session, error) {
	s := &Session{warehouse: w}
	err := w.bounded(ctx, func(ctx context.Context) (err error) {
		s.conn, err = w.open(ctx, purpose)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("warehouse %s: %w", w.Name, err)
	}
	return s, nil
}

// Connect is Open and then Describe.
func (w *Warehouse) Connect(ctx context.Context, purpose warehouse.Purpose, suites []*checks.Suite) (*Session, checks.Catalog, error) {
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

// Close ends the session. Nothing is lost if that fails.
func (s *Session) Close() { _ = s.conn.Close() }

// Describe reads the catalog of some tables.
func (s *Session) Describe(ctx context.Context, requests []warehouse.Request) (checks.Catalog, error) {
	catalog := checks.Catalog{}
	err := s.warehouse.bounded(ctx, func(ctx context.Context) error {
		tables, err := s.conn.Describe(ctx, requests)
		for i := 0; err == nil && i < len(tables); i++ {
			if tables[i].Err != nil {
				tables[i].Err = s.warehouse.redacted(tables[i].Err)
			}
			catalog[requests[i].Table] = tables[i]
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("warehouse %s: %w", s.warehouse.Name, err)
	}
	return catalog, nil
}

// List is warehouse.Conn's.
func (s *Session) List(ctx context.Context, schema contract.Table) (names []string, err error) {
	err = s.warehouse.bounded(ctx, func(ctx context.Context) (err error) {
		names, err = s.conn.List(ctx, schema)
		return err
	})
	return names, err
}

// Query is warehouse.Conn's.
func (s *Session) Query(ctx context.Context, sql string) (row warehouse.Answer, err error) {
	err = s.warehouse.bounded(ctx, func(ctx context.Context) (err error) {
		row, err = s.conn.Query(ctx, sql)
		return err
	})
	return row, err
}

// Login is warehouse.Conn's.
func (s *Session) Login(ctx context.Context) (login warehouse.Login, err error) {
	err = s.warehouse.bounded(ctx, func(ctx context.Context) (err error) {
		login, err = s.conn.Login(ctx)
		return err
	})
	return login, err
}

// Write is warehouse.Conn's.
func (s *Session) Write(ctx context.Context, sql string) error {
	return s.warehouse.bounded(ctx, func(ctx context.Context) error { return s.conn.Write(ctx, sql) })
}
