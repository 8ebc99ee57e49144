package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// deafConn ignores every context. Each of its statements takes as long as the statement function does.
type deafConn struct {
	warehouse.Conn
	reader    func() *warehouse.CatalogReader
	statement func()
}

func (c deafConn) Query(context.Context, string, warehouse.SessionKind) (warehouse.Answer, error) {
	c.statement()
	return warehouse.Answer{}, nil
}

func (c deafConn) Close() error {
	c.statement()
	return nil
}

func (c deafConn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	var tables []*warehouse.Table
	for range requests {
		tables = append(tables, &warehouse.Table{})
	}
	reader := c.reader()
	return tables, reader.EachTable(ctx, tables, func(ctx context.Context, _ int) error {
		_, err := warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (warehouse.Answer, error) {
			return c.Query(ctx, "", warehouse.UTCSession)
		})
		return err
	})
}

func openDeaf(t *testing.T, statement func()) *Session {
	limits := warehouse.Limits{Timeout: time.Minute, Concurrency: 2}
	open := func(_ context.Context, purpose warehouse.Purpose) (warehouse.Conn, error) {
		reader := func() *warehouse.CatalogReader { return warehouse.NewCatalogReader(purpose, limits) }
		return deafConn{reader: reader, statement: statement}, nil
	}
	w := NewWarehouse("main", warehouse.Platform{}, open, limits, strings.Clone)
	session, err := w.Open(t.Context(), warehouse.Purpose{})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func manyRequests() (requests []warehouse.Request) {
	for i := range 100 {
		requests = append(requests, warehouse.Request{Table: contract.Table{Name: contract.Name{Text: fmt.Sprint(i)}}})
	}
	return requests
}

func TestStuckDriverIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		var statements atomic.Int64
		session := openDeaf(t, func() {
			statements.Add(1)
			<-stuck
		})

		if _, err := session.Describe(t.Context(), manyRequests()); !IsTimeout(err) || statements.Load() > 6 {
			t.Errorf("got %v after %d statements, want a time-out after three rounds", err, statements.Load())
		}
		if _, err := session.Query(t.Context(), ""); !IsTimeout(fmt.Errorf("wrapped: %w", err)) {
			t.Errorf("got %v, want a time-out", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := session.Query(ctx, ""); err == nil || IsTimeout(err) {
			t.Errorf("got %v for the caller's own deadline", err)
		}
		session.Close()
	})
}

func TestDescribeKeepsToLimitsByStatement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		session := openDeaf(t, func() {
			if running.Add(1) > 2 {
				t.Error("more statements ran at once than the concurrency allows")
			}
			time.Sleep(50 * time.Second)
			running.Add(-1)
		})

		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				catalog, err := session.Describe(t.Context(), manyRequests())
				if err != nil {
					t.Error(err)
				}
				for _, table := range catalog {
					if table.Err != nil {
						t.Error(table.Err)
					}
				}
			})
		}
		group.Wait()
	})
}
