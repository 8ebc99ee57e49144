package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Describe calls tables.get for each table, which is free. Reading INFORMATION_SCHEMA would be billed.
func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	defaultLocation := contract.Table{Database: contract.Name{Text: c.project}, Schema: contract.Name{Text: c.dataset}}
	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		tables[i] = &warehouse.Table{Path: c.dialect.Path(request.Table.WithDefaults(defaultLocation))}
	}

	reader := warehouse.NewCatalogReader(c.purpose, c.Limits)
	err := reader.EachTable(ctx, tables, func(ctx context.Context, i int) error {
		return c.describeTable(ctx, reader, requests[i].Table, tables[i])
	})
	return tables, err
}

func (c *conn) describeTable(
	ctx context.Context, reader *warehouse.CatalogReader, wanted contract.Table, table *warehouse.Table,
) error {
	if len(table.Path) < 3 {
		return fmt.Errorf("%s names no dataset; set dataset on the warehouse, or schema on the contracts entry", wanted)
	}

	path := table.Path
	metadata, err := warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (*rest.Table, error) {
		return c.readMetadata(ctx, path)
	})
	if err != nil {
		return err
	}
	if metadata == nil {
		table.MissingReason = "there is no table or view " + table.Path.String() +
			"; build it, or correct the name, whose letter case matters"
		return nil
	}

	c.applyMetadata(table, metadata)
	return nil
}

// readMetadata returns nil if there is no such table.
func (c *conn) readMetadata(ctx context.Context, path warehouse.Path) (*rest.Table, error) {
	view := "BASIC"
	if c.purpose.Versions {
		view = "STORAGE_STATS"
	}

	var metadata *rest.Table
	err := c.callWithRetries(ctx, func(ctx context.Context, api *clients) (err error) {
		metadata, err = api.rest.Tables.Get(path[0], path[1], path[2]).View(view).Context(ctx).Do()
		return err
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return metadata, c.classify(err)
}

func (c *conn) applyMetadata(table *warehouse.Table, metadata *rest.Table) {
	fields := fieldsOf(metadata)
	table.Columns = c.columns(fields)
	for _, policy := range masks(fields, c.member("")) {
		table.AddPolicy(policy)
	}
	c.applyPartitioning(table, metadata)

	if strings.HasSuffix(table.Path[2], "*") {
		// The metadata is the newest shard's, and proves nothing about the others.
		table.KindName = "wildcard table"
		suffix := warehouse.Column{Name: "_TABLE_SUFFIX", Type: c.dialect.ParseType("STRING")}
		table.PseudoColumns = append(table.PseudoColumns, suffix)
		return
	}

	table.Kind, table.KindName = kindOf(metadata.Type)
	if table.Kind == warehouse.OrdinaryTable {
		table.Incarnation = fmt.Sprint(metadata.CreationTime)
		table.Constraints = notNullConstraints(fields, "")
	}
	if metadata.TableConstraints != nil {
		table.Constraints = append(table.Constraints, keyConstraints(metadata.TableConstraints)...)
	}
	if c.purpose.Versions {
		table.Version = version(table, metadata)
	}
}

func kindOf(tableType string) (kind warehouse.TableKind, name string) {
	name = strings.ToLower(strings.ReplaceAll(tableType, "_", " "))
	switch tableType {
	case "TABLE":
		return warehouse.OrdinaryTable, name
	case "VIEW", "MATERIALIZED_VIEW":
		return warehouse.View, name
	case "EXTERNAL":
		return warehouse.OtherTable, "external table"
	}
	return warehouse.OtherTable, name
}

// version is empty for all but a native table. Streamed rows and expiring partitions
// also make it empty, since they change what is read and leave no mark in the metadata.
func version(table *warehouse.Table, metadata *rest.Table) string {
	isStoredElsewhere := metadata.BiglakeConfiguration != nil || metadata.ExternalCatalogTableOptions != nil
	isNative := table.Kind == warehouse.OrdinaryTable && !isStoredElsewhere
	expires := metadata.TimePartitioning != nil && metadata.TimePartitioning.ExpirationMs > 0
	changesUnmarked := metadata.StreamingBuffer != nil || metadata.MaxStaleness != "" || expires
	if !isNative || changesUnmarked || metadata.LastModifiedTime == 0 {
		return ""
	}

	return fmt.Sprint(metadata.CreationTime, metadata.LastModifiedTime,
		metadata.NumRows, metadata.NumBytes, table.Columns)
}

func (c *conn) List(ctx context.Context, schema contract.Table) ([]string, error) {
	project := cmp.Or(schema.Database.Text, c.project)

	var names []string
	err := c.call(ctx, func(ctx context.Context, api *clients) error {
		names = nil
		return api.rest.Tables.List(project, schema.Schema.Text).Pages(ctx, func(page *rest.TableList) error {
			for _, table := range page.Tables {
				names = append(names, table.TableReference.TableId)
			}
			return nil
		})
	})
	return names, c.classify(err)
}
