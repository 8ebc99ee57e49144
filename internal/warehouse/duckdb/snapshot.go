//go:build cgo

package duckdb

import (
	"context"
	"sync"

	"github.com/contractd/contractd/internal/warehouse"
)

// snapshot is the whole catalog of a file that is open read-only, which nobody can write meanwhile.
// DuckDB walks its whole catalog whatever is asked of it, so asking again for each piece would be quadratic.
type snapshot struct {
	mu    sync.Mutex
	reads int
	whole *catalog
}

// catalogOf returns a catalog that holds at least the tables with these names.
// The first call asks for no more than those, since most connections make only one.
func (c *conn) catalogOf(ctx context.Context, reader *warehouse.CatalogReader, names []string) (*catalog, error) {
	read := func(names []string) (*catalog, error) {
		return warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (*catalog, error) {
			return c.readCatalog(ctx, names)
		})
	}

	s := &c.snapshot
	s.mu.Lock()
	s.reads++
	if s.reads == 2 && !c.purpose.Writes {
		// If the whole is too much to read, each piece is read by itself.
		s.whole, _ = read(nil)
	}
	whole := s.whole
	s.mu.Unlock()

	if whole != nil {
		return whole, nil
	}
	return read(names)
}
