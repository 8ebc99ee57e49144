package store

import (
	"context"
	"strconv"
	"strings"
)

// mostArguments keeps statements short, as the SQLite driver's cost to bind grows with the square of their number.
const mostArguments = 140

// batch inserts many rows with few statements. The first error stops it, and flushAll returns that.
type batch struct {
	tx             *Tx
	insert, suffix string
	rows           []string
	args           []any
	err            error
}

func newBatch(tx *Tx, insert, suffix string) *batch {
	return &batch{tx: tx, insert: insert, suffix: suffix}
}

func (b *batch) add(ctx context.Context, values ...any) {
	places := make([]string, len(values))
	for i := range values {
		places[i] = "$" + strconv.Itoa(len(b.args)+i+1)
	}
	b.rows, b.args = append(b.rows, "("+strings.Join(places, ", ")+")"), append(b.args, values...)
	if len(b.args) >= mostArguments {
		b.flush(ctx)
	}
}

func (b *batch) flush(ctx context.Context) {
	if b.err == nil && len(b.rows) > 0 {
		b.err = b.tx.exec(ctx, b.insert+" VALUES "+strings.Join(b.rows, ", ")+" "+b.suffix, b.args...)
	}
	b.rows, b.args = b.rows[:0], b.args[:0]
}

func flushAll(ctx context.Context, batches ...*batch) error {
	for _, b := range batches {
		if b.flush(ctx); b.err != nil {
			return b.err
		}
	}
	return nil
}
