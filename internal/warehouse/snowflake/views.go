package snowflake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// Snowflake's error numbers for a view that no longer fits what lies beneath it.
const (
	viewCannotExpand    = 2037
	viewHasOtherColumns = 2057
)

// sentAs gives the type that a result has for a column whose own type the protocol lacks.
var sentAs = map[string]string{
	"GEOGRAPHY": "OBJECT",
	"GEOMETRY":  "OBJECT",
	"FILE":      "OBJECT",
	"MAP":       "OBJECT",
	"UUID":      "TEXT",
}

// errViewsChanged makes inBatches compile each view alone.
var errViewsChanged = errors.New("the views' columns are not those that were listed")

// compileViews gives each view the columns that a query would get now.
// The catalog lists those that it had when it was made, whatever has since happened beneath it.
func (d describer) compileViews(ctx context.Context, tables []*warehouse.Table) error {
	views := filter(tables, func(table *warehouse.Table) bool { return table.Kind == warehouse.View })
	return d.inBatches(ctx, views, maxTablesPerPlan, d.compile)
}

func (d describer) compile(ctx context.Context, views []*warehouse.Table) error {
	var sources []string
	var listed []warehouse.Column
	for i, view := range views {
		sources = append(sources, fmt.Sprintf("%s AS v%d", d.dialect.QuotePath(view.Path), i+1))
		listed = append(listed, view.Columns...)
	}

	r, err := d.readMetadata(gosnowflake.WithDescribeOnly(ctx), "SELECT * FROM "+strings.Join(sources, ", "))
	isInvalid := r.errorNumber == viewCannotExpand || r.errorNumber == viewHasOtherColumns
	if isInvalid && len(views) == 1 {
		views[0].InvalidReason = fmt.Sprintf("the view %s no longer compiles (%v); rebuild it", views[0].Path, err)
		return nil
	}
	if err != nil {
		return err
	}
	if len(views) == 1 {
		d.retype(views[0], r.columns)
		return nil
	}

	// Only the listed names tell where one view's columns end.
	hasName := func(a warehouse.Column, b *sql.ColumnType) bool { return a.Name == b.Name() }
	if !slices.EqualFunc(listed, r.columns, hasName) {
		return errViewsChanged
	}
	for _, view := range views {
		width := len(view.Columns)
		d.retype(view, r.columns[:width])
		r.columns = r.columns[width:]
	}
	return nil
}

func (c *conn) retype(view *warehouse.Table, compiled []*sql.ColumnType) {
	listed := map[string]string{}
	for _, column := range view.Columns {
		listed[column.Name] = column.Type.Spelling
	}

	view.Columns = nil
	for _, column := range compiled {
		c.addColumn(view, listedColumn{name: column.Name(), spelling: compiledType(column, listed[column.Name()])})
	}
}

// compiledType spells a result's type. It takes from the listed spelling what the driver doesn't tell.
func compiledType(column *sql.ColumnType, listed string) string {
	name := column.DatabaseTypeName()
	listedName, _, _ := strings.Cut(listed, "(")
	isTimestamp := strings.HasPrefix(name, "TIMESTAMP")
	switch {
	case sentAs[listedName] == name, isTimestamp && listedName == name:
		return listed
	case isTimestamp:
		return name
	}

	length, _ := column.Length()
	precision, scale, _ := column.DecimalSize()
	if name == "TIME" {
		// The driver gives a time's scale as its precision.
		scale = precision
	}
	return dataType{Type: name, Precision: int(precision), Scale: int(scale), Length: int(length)}.spelling()
}
