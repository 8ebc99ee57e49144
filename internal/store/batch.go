package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// The most arguments in one statement. The SQLite driver's time to bind them is quadratic in their number.
// On PostgreSQL, each statement is a round trip.
const (
	maxSQLiteArguments   = 140
	maxPostgresArguments = 10_000
)

// insertion is an INSERT statement without its VALUES list.
type insertion struct {
	// into is the table and its columns, such as "streaks (subject_key, body)".
	into string
	// onConflict, if set, makes the statement an upsert.
	onConflict string
}

// batch is the rows that wait for one insertion.
type batch struct {
	insertion
	rows [][]any
	// places has each upserted row's index, by its key.
	places map[string]int
}

// insert adds a row later: before the transaction's next read or other statement, or at its commit. The rows of a
// table thus take few statements. Tables are written in the order of their first rows.
func (tx *Tx) insert(statement insertion, values ...any) {
	b := tx.batchFor(statement)
	b.rows = append(b.rows, values)
}

// upsert is insert for a row that replaces any waiting row with the same key.
// PostgreSQL refuses a statement that changes a row twice.
func (tx *Tx) upsert(statement insertion, key string, values ...any) {
	b := tx.batchFor(statement)
	if place, isWaiting := b.places[key]; isWaiting {
		b.rows[place] = values
		return
	}
	b.places[key] = len(b.rows)
	b.rows = append(b.rows, values)
}

func (tx *Tx) batchFor(statement insertion) *batch {
	for _, b := range *tx.waiting {
		if b.insertion == statement {
			return b
		}
	}
	b := &batch{insertion: statement, places: map[string]int{}}
	*tx.waiting = append(*tx.waiting, b)
	return b
}

// flush writes the rows that are waiting.
func (q queries) flush(ctx context.Context) error {
	if q.waiting == nil {
		return nil
	}
	batches := *q.waiting
	*q.waiting = nil

	maxArguments := maxSQLiteArguments
	if q.isPostgres {
		maxArguments = maxPostgresArguments
	}
	for _, b := range batches {
		for rows := range slices.Chunk(b.rows, maxArguments/len(b.rows[0])) {
			if _, err := q.db.ExecContext(ctx, b.sql(rows), storable(slices.Concat(rows...))...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i insertion) sql(rows [][]any) string {
	tuples := make([]string, len(rows))
	for r, row := range rows {
		placeholders := make([]string, len(row))
		for c := range row {
			placeholders[c] = "$" + strconv.Itoa(r*len(row)+c+1)
		}
		tuples[r] = "(" + strings.Join(placeholders, ", ") + ")"
	}
	return "INSERT INTO " + i.into + " VALUES " + strings.Join(tuples, ", ") + " " + i.onConflict
}
