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
	// err is the failure to connect or to read the catalog. Every pair on the warehouse reports it.
	err error
}

// build is a side as the catalog describes it.
type build struct {
	*warehouse.Table
	session *runner.Session
	dialect *warehouse.Dialect
	// sharedColumns are the columns that both sides have, in the same order on each.
	sharedColumns []warehouse.Column
}

func (cs connections) findBuild(ctx context.Context, side Side) (*build, error) {
	c := cs.open[side.Warehouse]
	if c == nil {
		c = cs.connect(ctx, side.Warehouse)
		cs.open[side.Warehouse] = c
	}
	if c.err != nil {
		return nil, c.err
	}

	table := c.tables[side.Table]
	if err := table.ReadError(); err != nil {
		return nil, err
	}
	return &build{Table: table, session: c.Session, dialect: side.Warehouse.Platform.Dialect}, nil
}

// connect opens a warehouse and describes every table that any pair has there.
func (cs connections) connect(ctx context.Context, w *runner.Warehouse) *connection {
	var requests []warehouse.Request
	for _, pair := range cs.pairs {
		for _, side := range []Side{pair.Base, pair.Other} {
			if side.Warehouse == w {
				requests = append(requests, warehouse.Request{Table: side.Table})
			}
		}
	}

	session, err := w.Open(ctx, warehouse.Purpose{RunID: "compare"})
	if err != nil {
		return &connection{Session: session, err: err}
	}
	tables, err := session.Describe(ctx, requests)
	return &connection{Session: session, tables: tables, err: err}
}

func (cs connections) close() {
	for _, c := range cs.open {
		if c.Session != nil {
			c.Close()
		}
	}
}
