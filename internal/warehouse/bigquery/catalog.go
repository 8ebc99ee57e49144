package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/bigquery"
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
	metadata, err := warehouse.ReadCatalog(ctx, reader, func(ctx context.Context) (*bigquery.TableMetadata, error) {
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
func (c *conn) readMetadata(ctx context.Context, path warehouse.Path) (*bigquery.TableMetadata, error) {
	view := bigquery.BasicMetadataView
	if c.purpose.Versions {
		view = bigquery.StorageStatsMetadataView
	}

	var metadata *bigquery.TableMetadata
	err := c.call(ctx, func(ctx context.Context, api *clients) (err error) {
		table := api.DatasetInProject(path[0], path[1]).Table(path[2])
		metadata, err = table.Metadata(ctx, bigquery.WithMetadataView(view))
		return err
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return metadata, c.classify(err)
}

func (c *conn) applyMetadata(table *warehouse.Table, metadata *bigquery.TableMetadata) {
	table.Kind, table.KindName = kindOf(metadata.Type)
	table.Columns = c.columns(metadata.Schema)
	if metadata.Type == bigquery.RegularTable {
		table.Incarnation = fmt.Sprint(metadata.CreationTime.UnixMilli())
		table.Constraints = notNullConstraints(metadata.Schema, "")
	}
	if metadata.TableConstraints != nil {
		table.Constraints = append(table.Constraints, keyConstraints(metadata.TableConstraints)...)
	}
	if hasPolicyTags(metadata.Schema) {
		table.Caveats = []string{warehouse.MaskingPolicy}
	}

	c.applyPartitioning(table, metadata)
	if c.purpose.Versions {
		table.Version = version(table, metadata)
	}
}

func kindOf(tableType bigquery.TableType) (kind warehouse.TableKind, name string) {
	name = strings.ToLower(strings.ReplaceAll(string(tableType), "_", " "))
	switch tableType {
	case bigquery.RegularTable:
		return warehouse.OrdinaryTable, name
	case bigquery.ViewTable, bigquery.MaterializedView:
		return warehouse.View, name
	case bigquery.ExternalTable:
		return warehouse.OtherTable, "external table"
	}
	return warehouse.OtherTable, name
}

// version is empty for all but a native table. Streamed rows, expiring partitions and wildcards
// also make it empty, since they change what is read and leave no mark in the metadata.
func version(table *warehouse.Table, metadata *bigquery.TableMetadata) string {
	isNative := metadata.Type == bigquery.RegularTable && metadata.BigLakeConfiguration == nil
	expires := metadata.TimePartitioning != nil && metadata.TimePartitioning.Expiration > 0
	isWildcard := strings.Contains(table.Path[2], "*")
	changesUnmarked := metadata.StreamingBuffer != nil || metadata.MaxStaleness != nil || expires || isWildcard
	if !isNative || changesUnmarked || metadata.LastModifiedTime.IsZero() {
		return ""
	}

	return fmt.Sprint(metadata.CreationTime.UnixMilli(), metadata.LastModifiedTime.UnixMilli(),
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
