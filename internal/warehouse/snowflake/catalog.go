package snowflake

import (
	"context"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// describer is one Describe.
type describer struct {
	*conn
	reader *warehouse.CatalogReader
}

func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	d := describer{conn: c, reader: warehouse.NewCatalogReader(c.purpose, c.limits)}
	wanted := make([]contract.Table, len(requests))
	for i, request := range requests {
		wanted[i] = request.Table.WithDefaults(c.defaultLocation())
	}

	finder := newTableFinder(d, wanted)
	tables := make([]*warehouse.Table, len(requests))
	byPath := map[string]*warehouse.Table{}
	var found []*warehouse.Table
	for i := range wanted {
		table, err := finder.find(ctx, wanted[i])
		if warehouse.IsFatal(err) {
			return nil, err
		}
		if err != nil || table.MissingReason != "" {
			table.Err = err
			tables[i] = table
			continue
		}

		// Requests for the same table share one description.
		path := c.dialect.QuotePath(table.Path)
		if byPath[path] == nil {
			byPath[path] = table
			found = append(found, table)
		}
		tables[i] = byPath[path]
	}

	if err := d.readDetails(ctx, found); err != nil {
		return nil, err
	}
	return tables, nil
}

// readDetails fills in tables that were found. Each is there once.
func (d describer) readDetails(ctx context.Context, tables []*warehouse.Table) error {
	all, err := d.readDefinitions(ctx, tables)
	if err != nil {
		return err
	}

	bySchema := map[string][]*warehouse.Table{}
	for _, table := range tables {
		schema := d.dialect.QuotePath(table.Path[:2])
		bySchema[schema] = append(bySchema[schema], table)
	}
	for _, schema := range slices.Sorted(maps.Keys(bySchema)) {
		if err := d.readColumns(ctx, bySchema[schema], all); err != nil {
			return err
		}
		if err := d.readKeys(ctx, bySchema[schema]); err != nil {
			return err
		}
	}

	if err := d.compileViews(ctx, tables); err != nil {
		return err
	}
	if err := d.readPolicies(ctx, tables, all); err != nil {
		return err
	}
	return d.readVersions(ctx, tables, all)
}
