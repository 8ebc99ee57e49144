package snowflake

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// reply is the answer to a statement that reads only metadata.
type reply struct {
	columns []*sql.ColumnType
	// cells holds the values of all the rows, with "" for NULL.
	cells []string
	// errorNumber is Snowflake's number for the statement's failure, or 0.
	errorNumber int
}

func (r reply) lacksWarehouse() bool {
	return r.errorNumber == noWarehouse || r.errorNumber == monitorExhausted
}

// readMetadata runs a statement that should need no warehouse. Snowflake doesn't promise that of each one,
// so the lack of a warehouse fails only this statement, and not the whole catalog.
func (d describer) readMetadata(ctx context.Context, query string) (reply, error) {
	return warehouse.ReadCatalog(ctx, d.reader, func(ctx context.Context) (reply, error) {
		result := execute(ctx, d.conn, d.db, func(ctx context.Context, session *sql.Conn) (reply, error) {
			r, err := readReply(ctx, session, query)
			if failure, answered := errors.AsType[*gosnowflake.SnowflakeError](err); answered {
				r.errorNumber = failure.Number
			}
			return r, err
		})
		if result.value.lacksWarehouse() {
			return result.value, warehouse.Errorf(warehouse.Denied, "%v", result.err)
		}
		return result.value, result.err
	})
}

func readReply(ctx context.Context, session *sql.Conn, query string) (r reply, err error) {
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return r, err
	}
	defer func() { _ = rows.Close() }()

	r.columns, err = rows.ColumnTypes()
	if err != nil {
		return r, err
	}
	values := make([]sql.NullString, len(r.columns))
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = &values[i]
	}

	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return r, err
		}
		for _, value := range values {
			r.cells = append(r.cells, value.String)
		}
	}
	return r, rows.Err()
}

// inBatches calls read with several tables at once, and then with each table of a batch for which that failed.
// A table's own failure is left in its Err.
func (d describer) inBatches(
	ctx context.Context, tables []*warehouse.Table, size int, read func(context.Context, []*warehouse.Table) error,
) error {
	var alone []*warehouse.Table
	for batch := range slices.Chunk(readable(tables), size) {
		if len(batch) == 1 {
			alone = append(alone, batch...)
			continue
		}
		err := read(ctx, batch)
		if warehouse.IsFatal(err) {
			return err
		}
		if err != nil {
			alone = append(alone, batch...)
		}
	}
	return d.reader.EachTable(ctx, alone, func(ctx context.Context, i int) error { return read(ctx, alone[i:i+1]) })
}

// isRefusal reports whether Snowflake would not answer, as opposed to not being able to just now.
func isRefusal(err error) bool {
	cause := warehouse.CauseOf(err)
	return err != nil && (cause == warehouse.Rejected || cause == warehouse.Denied)
}

func readable(tables []*warehouse.Table) []*warehouse.Table {
	return filter(tables, func(table *warehouse.Table) bool { return table.ReadError() == nil })
}

func filter(tables []*warehouse.Table, keep func(*warehouse.Table) bool) []*warehouse.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(table *warehouse.Table) bool { return !keep(table) })
}
