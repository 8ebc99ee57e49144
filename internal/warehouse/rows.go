package warehouse

import (
	"context"
	"database/sql"
)

// Querier is a database/sql pool or connection.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// ReadAnswer runs a statement through database/sql.
// convert turns each value that isn't NULL into one of Answer's types.
func ReadAnswer(
	ctx context.Context, db Querier, query string, convert func(value any, column *sql.ColumnType) any,
) (Answer, error) {
	var answer Answer
	err := EachRow(ctx, db, query, func(values []any, columns []*sql.ColumnType) {
		for i, value := range values {
			if value != nil {
				values[i] = convert(value, columns[i])
			}
		}
		if len(answer.Rows) < MaxRows {
			answer.Rows = append(answer.Rows, values)
		}
	})
	return answer, err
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
		values := make([]any, len(columns))
		targets := make([]any, len(columns))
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
