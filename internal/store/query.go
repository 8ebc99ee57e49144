package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

func (q queries) exec(ctx context.Context, query string, args ...any) error {
	if err := q.flush(ctx); err != nil {
		return err
	}
	_, err := q.db.ExecContext(ctx, query, storable(args)...)
	return err
}

// storable replaces the bytes that PostgreSQL refuses in text, since one odd name must not keep a whole run out.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = storableText(text)
		}
	}
	return args
}

func storableText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}

// scanTargets returns the destinations in item that a row's columns are scanned into.
type scanTargets[T any] func(item *T) []any

// collect runs a query and reads each row into a T.
func collect[T any](ctx context.Context, q queries, targets scanTargets[T], query string, args ...any) ([]T, error) {
	if err := q.flush(ctx); err != nil {
		return nil, err
	}
	rows, err := q.db.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()

	items := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(targets(&item)...); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// collectByKey is collect for rows whose first column is a key.
func collectByKey[T any](
	ctx context.Context, q queries, targets scanTargets[T], query string, args ...any,
) (map[string]T, error) {
	type keyed struct {
		key  string
		item T
	}
	keyedTargets := func(row *keyed) []any { return append([]any{&row.key}, targets(&row.item)...) }

	rows, err := collect(ctx, q, keyedTargets, query, args...)
	items := make(map[string]T, len(rows))
	for _, row := range rows {
		items[row.key] = row.item
	}
	return items, err
}

// oneColumn scans a row that is a single value.
func oneColumn[T any](item *T) []any { return []any{item} }

// jsonColumn scans a row that is a single JSON document.
func jsonColumn[T any](item *T) []any { return []any{fromJSON{item}} }

// first returns the first of collect's results, or ErrNotFound if there are none.
func first[T any](items []T, err error) (T, error) {
	var zero T
	if err != nil {
		return zero, err
	}
	if len(items) == 0 {
		return zero, ErrNotFound
	}
	return items[0], nil
}

// fromJSON scans a text column into a value.
type fromJSON struct{ into any }

func (j fromJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.into)
}

// toJSON encodes one of contractd's own types, for which encoding cannot fail.
func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// nullMillis returns a time as a column value. The zero time is NULL.
func nullMillis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}

// fromMillis scans a time column. NULL leaves the zero time.
type fromMillis struct{ into *time.Time }

func (m fromMillis) Scan(column any) error {
	if millis, ok := column.(int64); ok {
		*m.into = time.UnixMilli(millis).UTC()
	}
	return nil
}

// inList returns the condition "column IN (values)", and args with the values appended as one argument, so that
// there can be any number of them. With no values, the condition is always true.
func inList[T string | int64](q queries, column string, values []T, args ...any) (string, []any) {
	if len(values) == 0 {
		return "1 = 1", args
	}
	if texts, isText := any(values).([]string); isText {
		cleaned := make([]string, len(texts))
		for i, text := range texts {
			cleaned[i] = storableText(text)
		}
		values = any(cleaned).([]T)
	}

	if q.isPostgres {
		return fmt.Sprintf("%s = ANY($%d)", column, len(args)+1), append(args, values)
	}
	return fmt.Sprintf("%s IN (SELECT value FROM json_each($%d))", column, len(args)+1), append(args, toJSON(values))
}
