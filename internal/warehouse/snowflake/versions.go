package snowflake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

// readVersions completes each version with the table's DDL, and with a token that changes on every commit to the table.
func (d describer) readVersions(ctx context.Context, tables []*warehouse.Table, all objects) error {
	const maxTablesPerStatement = 200
	var versioned []*warehouse.Table
	for _, table := range tables {
		ddl := all[d.dialect.QuotePath(table.Path)].definition
		// A policy can change what a login sees while the table stays the same.
		if table.Version == "" || table.Err != nil || ddl == nil || len(table.Caveats) > 0 {
			table.Version = ""
			continue
		}
		table.Version += ddl.text
		versioned = append(versioned, table)
	}

	for batch := range slices.Chunk(versioned, maxTablesPerStatement) {
		r, err := d.readMetadata(ctx, d.commitTokensSQL(batch))
		if warehouse.IsFatal(err) {
			return err
		}

		isComplete := err == nil && len(r.cells) == len(batch)
		for i, table := range batch {
			if isComplete && r.cells[i] != "" {
				table.Version += r.cells[i]
			} else {
				table.Version = ""
			}
		}
	}
	return nil
}

func (c *conn) commitTokensSQL(tables []*warehouse.Table) string {
	calls := make([]string, len(tables))
	for i, table := range tables {
		name := literal(c.dialect.QuotePath(table.Path))
		calls[i] = fmt.Sprintf("CAST(SYSTEM$LAST_CHANGE_COMMIT_TIME(%s) AS VARCHAR) AS m%d", name, i+1)
	}
	return "SELECT " + strings.Join(calls, ", ")
}
