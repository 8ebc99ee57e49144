package store

import (
	"context"
	"strconv"
	"strings"
)

// maxArguments keeps statements short, as the SQLite driver's time to bind arguments is quadratic in their number.
const maxArguments = 140

// batch inserts many rows with few statements. After an error it inserts no more, and flushAll returns the error.
type batch struct {
	tx *Tx
	// insert is the SQL before the VALUES list, and suffix is the SQL after it.
	insert string
	suffix string

	rows []string
	args []any
	err  error
}

func newBatch(tx *Tx, insert, suffix string) *batch {
	return &batch{tx: tx, insert: insert, suffix: suffix}
}

func (b *batch) add(ctx context.Context, values ...any) {
	placeholders := make([]string, len(values))
	for i := range values {
		placeholders[i] = "$" + strconv.Itoa(len(b.args)+i+1)
	}
	b.rows = append(b.rows, "("+strings.Join(placeholders, ", ")+")")
	b.args = append(b.args, values...)

	if len(b.args) >= maxArguments {
		b.flush(ctx)
	}
}

func (b *batch) flush(ctx context.Context) {
	if b.err == nil && len(b.rows) > 0 {
		b.err = b.tx.exec(ctx, b.insert+" VALUES "+strings.Join(b.rows, ", ")+" "+b.suffix, b.args...)
	}
	b.rows = b.rows[:0]
	b.args = b.args[:0]
}

func flushAll(ctx context.Context, batches ...*batch) error {
	for _, b := range batches {
		b.flush(ctx)
		if b.err != nil {
			return b.err
		}
	}
	return nil
}
