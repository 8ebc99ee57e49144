package snowflake

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// maxShowRows is the most rows that SHOW returns. Past that some commands fail,
// and SHOW COLUMNS silently truncates its answer.
const maxShowRows = 10_000

// record is a row of SHOW, by column name.
type record map[string]string

func (r record) is(flag string) bool {
	return strings.EqualFold(r[flag], "Y") || strings.EqualFold(r[flag], "true")
}

// show runs a SHOW command. Unlike INFORMATION_SCHEMA, SHOW wakes no warehouse.
func (c *conn) show(ctx context.Context, command string) ([]record, error) {
	result := execute(ctx, c, c.db, func(ctx context.Context, session *sql.Conn) (records []record, err error) {
		err = warehouse.EachRow(ctx, session, "SHOW "+command, func(values []any, columns []*sql.ColumnType) {
			r := record{}
			for i, value := range values {
				if value != nil {
					r[columns[i].Name()] = fmt.Sprint(value)
				}
			}
			records = append(records, r)
		})
		return records, err
	})
	return result.value, result.err
}

// show runs a SHOW command within the warehouse's limits.
func (d describer) show(ctx context.Context, command string) ([]record, error) {
	return warehouse.ReadCatalog(ctx, d.reader, func(ctx context.Context) ([]record, error) {
		return d.conn.show(ctx, command)
	})
}

// showNamed pages through a listing, and returns its records by name.
func showNamed(
	ctx context.Context, show func(context.Context, string) ([]record, error), command string,
) (map[string]record, error) {
	all := map[string]record{}
	from := ""
	for {
		page, err := show(ctx, fmt.Sprintf("%s LIMIT %d%s", command, maxShowRows, from))
		before := len(all)
		for _, r := range page {
			all[r["name"]] = r
		}

		isLastPage := len(page) < maxShowRows || len(all) == before
		if err != nil || isLastPage {
			return all, err
		}
		from = " FROM " + literal(page[len(page)-1]["name"])
	}
}

// showOfTables lists something for the tables of one schema: at once if the
// answer is sure to be whole, and otherwise table by table. A table's own failure is left in its Err.
func (d describer) showOfTables(
	ctx context.Context, command, tableColumn string, tables []*warehouse.Table,
) (map[string][]record, error) {
	byTable := map[string][]record{}
	if len(tables) == 0 {
		return byTable, nil
	}

	ofSchema := command + " IN SCHEMA " + d.dialect.QuotePath(tables[0].Path[:2])
	_, isTooLong := d.tooLong.Load(ofSchema)
	if len(tables) > 1 && !isTooLong {
		all, err := d.show(ctx, ofSchema)
		if warehouse.IsFatal(err) {
			return nil, err
		}
		if err == nil && len(all) < maxShowRows {
			for _, r := range all {
				byTable[r[tableColumn]] = append(byTable[r[tableColumn]], r)
			}
			return byTable, nil
		}
		if err == nil || warehouse.IsTimeout(err) {
			d.tooLong.Store(ofSchema, true)
		}
	}

	lists := make([][]record, len(tables))
	err := d.reader.EachTable(ctx, tables, func(ctx context.Context, i int) (err error) {
		lists[i], err = d.show(ctx, command+" IN "+objectType(tables[i])+" "+d.dialect.QuotePath(tables[i].Path))
		return err
	})
	for i, table := range tables {
		byTable[table.Path[2]] = lists[i]
	}
	return byTable, err
}

func objectType(table *warehouse.Table) string {
	if table.Kind == warehouse.View {
		return "VIEW"
	}
	return "TABLE"
}

func (c *conn) List(ctx context.Context, schema contract.Table) ([]string, error) {
	path := c.dialect.Path(schema.WithDefaults(c.defaultLocation()))

	var names []string
	for _, command := range []string{"TABLES", "VIEWS"} {
		named, err := showNamed(ctx, c.show, command+" IN SCHEMA "+c.dialect.QuotePath(path[:len(path)-1]))
		if err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(named))
	}
	return names, nil
}

// defaultLocation holds the database and schema of a table whose name leaves them out.
func (c *conn) defaultLocation() contract.Table {
	return contract.Table{
		Database: contract.Name{Text: c.session.database, Quoted: true},
		Schema:   contract.Name{Text: c.session.schema, Quoted: true},
	}
}
