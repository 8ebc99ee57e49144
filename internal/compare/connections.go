package compare

import (
	"context"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// connections opens each warehouse, and reads its catalog, once.
type connections struct {
	pairs []Pair
	open  map[*runner.Warehouse]*connection
}

type connection struct {
	*runner.Session
	tables map[contract.Table]*warehouse.Table
	err    error
}

// build is a side as the catalog has it.
type build struct {
	*warehouse.Table
	session *runner.Session
	dialect *warehouse.Dialect
	// columns are those that both sides have, in the same order on each.
	columns []warehouse.Column
}

func (cs connections) find(ctx context.Context, side Side) (*build, error) {
	if cs.open[side.Warehouse] == nil {
		var requests []warehouse.Request
		for _, pair := range cs.pairs {
			for _, each := range []Side{pair.Base, pair.Other} {
				if each.Warehouse == side.Warehouse {
					requests = append(requests, warehouse.Request{Table: each.Table})
				}
			}
		}
		c := &connection{}
		if c.Session, c.err = side.Warehouse.Open(ctx, warehouse.Purpose{RunID: "compare"}); c.err == nil {
			c.tables, c.err = c.Describe(ctx, requests)
		}
		cs.open[side.Warehouse] = c
	}
	c := cs.open[side.Warehouse]
	if c.err != nil {
		return nil, c.err
	}
	return &build{Table: c.tables[side.Table], session: c.Session, dialect: side.Warehouse.Platform.Dialect}, c.tables[side.Table].ReadError()
}

func (cs connections) close() {
	for _, c := range cs.open {
		if c.Session != nil {
			c.Close()
		}
	}
}
