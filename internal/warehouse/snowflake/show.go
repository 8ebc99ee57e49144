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

// showCap is the most rows that SHOW returns. Past it some commands fail, and SHOW COLUMNS stops without a word.
const showCap = 10_000

// record is a row of SHOW, by column name.
type record map[string]string

func (r record) is(flag string) bool {
	return strings.EqualFold(r[flag], "Y") || strings.EqualFold(r[flag], "true")
}

// show runs a SHOW command. Unlike INFORMATION_SCHEMA, that wakes no warehouse.
func (c *conn) show(ctx context.Context, what string) ([]record, error) {
	a := execute(ctx, c, func(ctx context.Context, session *sql.Conn) (records []record, err error) {
		err = warehouse.EachRow(ctx, session, "SHOW "+what, func(values []any, columns []*sql.ColumnType) {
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
	return a.value, a.err
}

// showNamed pages through a listing, and returns its records by name.
func (c *conn) showNamed(ctx context.Context, what string) (map[string]record, error) {
	all := map[string]record{}
	for from := ""; ; {
		page, err := c.show(ctx, fmt.Sprintf("%s LIMIT %d%s", what, showCap, from))
		before := len(all)
		for _, r := range page {
			all[r["name"]] = r
		}
		if err != nil || len(page) < showCap || len(all) == before {
			return all, err
		}
		from = " FROM " + literal(page[len(page)-1]["name"])
	}
}

// showOfTables lists something for the tables of one schema: at once if the
// answer is sure to be whole, and otherwise table by table. A table's own failure is left in its Err.
func (c *conn) showOfTables(ctx context.Context, what, tableColumn string, tables []*warehouse.Table) (map[string][]record, error) {
	byTable := map[string][]record{}
	if len(tables) > 1 {
		all, err := c.show(ctx, what+" IN SCHEMA "+c.dialect.QuotePath(tables[0].Path[:2]))
		if warehouse.IsFatal(err) {
			return nil, err
		}
		if err == nil && len(all) < showCap {
			for _, r := range all {
				byTable[r[tableColumn]] = append(byTable[r[tableColumn]], r)
			}
			return byTable, nil
		}
	}
	lists := make([][]record, len(tables))
	err := warehouse.EachTable(ctx, tables, c.limits.Concurrency, func(ctx context.Context, i int) (err error) {
		lists[i], err = c.show(ctx, what+" IN "+objectType(tables[i])+" "+c.dialect.QuotePath(tables[i].Path))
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

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, _ error) {
	path := c.dialect.Path(schema.Within(c.home()))
	for _, what := range []string{"TABLES", "VIEWS"} {
		named, err := c.showNamed(ctx, what+" IN SCHEMA "+c.dialect.QuotePath(path[:len(path)-1]))
		if err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(named))
	}
	return names, nil
}

func (c *conn) home() contract.Table {
	return contract.Table{Database: contract.Name{Text: c.session.database, Quoted: true}, Schema: contract.Name{Text: c.session.schema, Quoted: true}}
}
