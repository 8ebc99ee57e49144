package warehouse

import (
	"context"
	"database/sql"
	"errors"
)

// Querier is a database/sql pool or connection.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// QueryRow runs a one-row statement through database/sql. convert turns each value that isn't NULL into one of Row's types.
func QueryRow(ctx context.Context, db Querier, query string, convert func(value any, column *sql.ColumnType) any) (Row, error) {
	var row Row
	count := 0
	err := EachRow(ctx, db, query, func(values []any, columns []*sql.ColumnType) {
		count++
		for i, value := range values {
			if value != nil {
				values[i] = convert(value, columns[i])
			}
		}
		row.Values = values
	})
	if err == nil && count != 1 {
		err = errors.New("the statement did not give exactly one row")
	}
	return row, err
}

// EachRow runs a statement through database/sql and calls visit with each row.
func EachRow(ctx context.Context, db Querier, query string, visit func(values []any, columns []*sql.ColumnType)) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	for rows.Next() {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit(values, columns)
	}
	return rows.Err()
}
