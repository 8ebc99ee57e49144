package snowflake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// listedColumn is a column as SHOW COLUMNS or DDL gives it.
type listedColumn struct {
	name     string
	spelling string
	notNull  bool
}

// dataType is the JSON in the data_type column of SHOW COLUMNS.
type dataType struct {
	Type      string
	Precision int
	Scale     int
	Length    int
	Nullable  *bool
}

// spelling writes the type as SQL.
func (t dataType) spelling() string {
	switch {
	case t.Type == "FIXED":
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case t.Type == "TEXT":
		return fmt.Sprintf("VARCHAR(%d)", t.Length)
	case t.Type == "BINARY":
		return fmt.Sprintf("BINARY(%d)", t.Length)
	case strings.HasPrefix(t.Type, "TIME"):
		return fmt.Sprintf("%s(%d)", t.Type, t.Scale)
	}
	return t.Type
}

// readColumns fills in tables that are all in one schema. SHOW COLUMNS can't be paged, so where a schema has too many
// for it, a table's columns come from the DDL that is already at hand. What is left is listed one table at a time.
func (d describer) readColumns(ctx context.Context, tables []*warehouse.Table, all objects) error {
	inSchema, isWhole, err := d.showInSchema(ctx, "COLUMNS", "table_name", tables)
	if err != nil {
		return err
	}
	for _, table := range tables {
		d.addShownColumns(table, inSchema[table.Path[2]])

		ddl := all[d.dialect.QuotePath(table.Path)].definition
		if !isWhole && len(tables) > 1 && ddl != nil && table.Kind == warehouse.OrdinaryTable {
			for _, column := range ddl.columns() {
				d.addColumn(table, column)
			}
		}
	}

	left := filter(tables, func(table *warehouse.Table) bool { return len(table.Columns) == 0 })
	shown, err := d.showInEach(ctx, "COLUMNS", left)
	for _, table := range left {
		d.addShownColumns(table, shown[table.Path[2]])
		if len(table.Columns) == 0 && table.Err == nil {
			table.Err = fmt.Errorf("the catalog lists no columns for %s; it may have just been replaced", table.Path)
		}
	}
	return err
}

func (c *conn) addShownColumns(table *warehouse.Table, columns []record) {
	for _, column := range columns {
		var t dataType
		err := json.Unmarshal([]byte(column["data_type"]), &t)
		table.Err = cmp.Or(table.Err, err)

		notNull := t.Nullable != nil && !*t.Nullable
		c.addColumn(table, listedColumn{name: column["column_name"], spelling: t.spelling(), notNull: notNull})
	}
}

func (c *conn) addColumn(table *warehouse.Table, column listedColumn) {
	columnType := c.dialect.ParseType(column.spelling)
	table.Columns = append(table.Columns, warehouse.Column{Name: column.name, Type: columnType})

	isEnforced := table.Kind == warehouse.OrdinaryTable || table.Kind == warehouse.HybridTable
	if column.notNull && isEnforced {
		constraint := warehouse.Constraint{Kind: contract.NotNull, Columns: []string{column.name}}
		table.Constraints = append(table.Constraints, constraint)
	}
}
