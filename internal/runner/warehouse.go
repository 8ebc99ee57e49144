package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// Warehouse is a configured warehouse. Its limits hold across all runs that use it at once.
type Warehouse struct {
	Name     string
	Platform warehouse.Platform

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
			err = &warehouse.Error{Cause: warehouse.Limited, Err: fmt.Errorf("gave up after %s; raise the warehouse's timeout if it needs longer", w.limits.Timeout)}
		default:
			err = &warehouse.Error{Cause: warehouse.CauseOf(err), Err: errors.New(w.redact(err.Error()))}
		}
	}()
	return work(ctx)
}

// Session is a connection that has read the catalog.
type Session struct {
	Conn    warehouse.Conn
	Catalog checks.Catalog
}

// Connect opens the warehouse and describes the tables of suites. The caller closes Conn.
func (w *Warehouse) Connect(ctx context.Context, suites []*checks.Suite) (*Session, error) {
	s := &Session{Catalog: checks.Catalog{}}
	err := w.bounded(ctx, func(ctx context.Context) (err error) {
		if s.Conn, err = w.open(ctx); err != nil {
			return err
		}
		requests := checks.Requests(suites)
		tables, err := s.Conn.Describe(ctx, requests)
		if err != nil {
			_ = s.Conn.Close()
			return fmt.Errorf("cannot read the catalog: %w", err)
		}
		for i, table := range tables {
			if table.Err != nil {
				table.Err = errors.New(w.redact(table.Err.Error()))
			}
			s.Catalog[requests[i].Table] = table
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("warehouse %s: %w", w.Name, err)
	}
	return s, nil
}
