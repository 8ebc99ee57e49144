package runner

import (
	"context"
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Session is a connection whose every call keeps to the warehouse's limits.
type Session struct {
	warehouse *Warehouse
	conn      warehouse.Conn
}

// Close ends the session. Nothing is lost if that fails.
func (s *Session) Close() { _ = s.conn.Close() }

// Describe reads the catalog of some tables. Each of its statements has a slot and a timeout of its own.
func (s *Session) Describe(ctx context.Context, requests []warehouse.Request) (checks.Catalog, error) {
	tables, err := s.conn.Describe(ctx, requests)
	if err != nil {
		return nil, fmt.Errorf("warehouse %s: %w", s.warehouse.Name, s.warehouse.redacted(err))
	}

	catalog := checks.Catalog{}
	for i, table := range tables {
		if table.Err != nil {
			table.Err = s.warehouse.redacted(table.Err)
		}
		s.waivePolicies(&table.Visibility)
		catalog[requests[i].Table] = table
	}
	return catalog, nil
}

// List calls warehouse.Conn.List within the warehouse's limits.
func (s *Session) List(ctx context.Context, schema contract.Table) (names []string, err error) {
	err = s.warehouse.withinLimits(ctx, func(ctx context.Context) (err error) {
		names, err = s.conn.List(ctx, schema)
		return err
	})
	return names, err
}

// Query calls warehouse.Conn.Query in UTC, within the warehouse's limits.
func (s *Session) Query(ctx context.Context, sql string) (answer warehouse.Answer, err error) {
	err = s.warehouse.withinLimits(ctx, func(ctx context.Context) (err error) {
		answer, err = s.query(ctx, sql, warehouse.UTCSession)
		return err
	})
	return answer, err
}

func (s *Session) query(ctx context.Context, sql string, kind warehouse.SessionKind) (warehouse.Answer, error) {
	answer, err := s.conn.Query(ctx, sql, kind)
	s.waivePolicies(&answer.Visibility)
	return answer, err
}

func (s *Session) waivePolicies(v *warehouse.Visibility) {
	if s.warehouse.SeesAllData {
		v.Exempt()
	}
}

// Login calls warehouse.Conn.Login within the warehouse's limits.
func (s *Session) Login(ctx context.Context) (login warehouse.Login, err error) {
	err = s.warehouse.withinLimits(ctx, func(ctx context.Context) (err error) {
		login, err = s.conn.Login(ctx)
		return err
	})
	return login, err
}

// Write calls warehouse.Conn.Write within the warehouse's limits.
func (s *Session) Write(ctx context.Context, sql string) error {
	return s.warehouse.withinLimits(ctx, func(ctx context.Context) error { return s.conn.Write(ctx, sql) })
}
