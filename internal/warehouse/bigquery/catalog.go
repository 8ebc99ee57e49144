package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Describe calls tables.get for each table. INFORMATION_SCHEMA would bill for it.
func (c *conn) Describe(ctx context.Context, requests []warehouse.Request) ([]*warehouse.Table, error) {
	home := contract.Table{Database: contract.Name{Text: c.project}, Schema: contract.Name{Text: c.dataset}}
	tables := make([]*warehouse.Table, len(requests))
	for i, request := range requests {
		tables[i] = &warehouse.Table{Path: c.dialect.Path(request.Table.Within(home))}
	}
	view := bigquery.BasicMetadataView
	if c.purpose.Versions {
		view = bigquery.StorageStatsMetadataView
	}
	return tables, warehouse.EachTable(ctx, tables, c.Concurrency, func(ctx context.Context, i int) error {
		table := tables[i]
		if len(table.Path) < 3 {
			return fmt.Errorf("%s names no dataset; set dataset on the warehouse, or schema on the contracts entry", requests[i].Table)
		}
		var metadata *bigquery.TableMetadata
		err := c.call(ctx, func(ctx context.Context, api *clients) (err error) {
			metadata, err = api.DatasetInProject(table.Path[0], table.Path[1]).Table(table.Path[2]).Metadata(ctx, bigquery.WithMetadataView(view))
			return err
		})
		if hasStatus(err, http.StatusNotFound) {
			table.Missing = "there is no table or view " + table.Path.String() + "; build it, or correct the name, whose letter case matters"
			return nil
		}
		if err == nil {
			c.fill(table, metadata)
		}
		return c.classify(err)
	})
}

func (c *conn) fill(table *warehouse.Table, metadata *bigquery.TableMetadata) {
	table.KindName = strings.ToLower(strings.ReplaceAll(string(metadata.Type), "_", " "))
	switch metadata.Type {
	case bigquery.RegularTable:
		table.Kind = warehouse.OrdinaryTable
	case bigquery.ViewTable, bigquery.MaterializedView:
		table.Kind = warehouse.View
	case bigquery.ExternalTable:
		table.KindName = "external table"
	}
	table.Columns = c.columns(metadata.Schema)
	if metadata.Type == bigquery.RegularTable {
		table.Constraints = required(metadata.Schema, "")
	}
	if hasPolicyTags(metadata.Schema) {
		table.Caveats = []string{warehouse.MaskingPolicy}
	}
	table.RequiredFilter = c.everyPartition(metadata, table.Columns)
	if byTime := metadata.TimePartitioning; byTime != nil && byTime.Field == "" {
		table.PartitionStart = func(loaded time.Time) time.Time { return partitionStart(loaded.UTC(), byTime.Type) }
		table.PseudoColumns = []warehouse.Column{{Name: "_PARTITIONTIME", Type: c.dialect.ParseType("TIMESTAMP")}, {Name: "_PARTITIONDATE", Type: c.dialect.ParseType("DATE")}}
	}
	if c.purpose.Versions {
		table.Version = version(table, metadata)
	}
	if metadata.TableConstraints == nil {
		return
	}
	const doubt = "is declared, but BigQuery enforces no key"
	if key := metadata.TableConstraints.PrimaryKey; key != nil {
		table.Constraints = append(table.Constraints, warehouse.Constraint{Kind: contract.Unique, Primary: true, Columns: key.Columns, NotEnforcedReason: doubt, Trusted: true})
	}
	for _, key := range metadata.TableConstraints.ForeignKeys {
		parent := key.ReferencedTable
		constraint := warehouse.Constraint{Kind: contract.ForeignKey, Name: key.Name, Parent: warehouse.Path{parent.ProjectID, parent.DatasetID, parent.TableID}, NotEnforcedReason: doubt, Trusted: true}
		for _, pair := range key.ColumnReferences {
			constraint.Columns, constraint.ParentColumns = append(constraint.Columns, pair.ReferencingColumn), append(constraint.ParentColumns, pair.ReferencedColumn)
		}
		table.Constraints = append(table.Constraints, constraint)
	}
}

func partitionStart(at time.Time, by bigquery.TimePartitioningType) time.Time {
	switch by {
	case bigquery.HourPartitioningType:
		return at.Truncate(time.Hour)
	case bigquery.MonthPartitioningType:
		return time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC)
	case bigquery.YearPartitioningType:
		return time.Date(at.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return at.Truncate(24 * time.Hour)
}

// version is only for a native table. Streamed rows, expiring partitions and wildcards all change what is read and leave no mark.
func version(table *warehouse.Table, metadata *bigquery.TableMetadata) string {
	expires := metadata.TimePartitioning != nil && metadata.TimePartitioning.Expiration > 0
	if metadata.Type != bigquery.RegularTable || metadata.StreamingBuffer != nil || metadata.BigLakeConfiguration != nil || metadata.MaxStaleness != nil ||
		expires || strings.Contains(table.Path[2], "*") || metadata.LastModifiedTime.IsZero() {
		return ""
	}
	return fmt.Sprint(metadata.CreationTime.UnixMilli(), metadata.LastModifiedTime.UnixMilli(), metadata.NumRows, metadata.NumBytes, table.Columns)
}

func (c *conn) columns(schema bigquery.Schema) []warehouse.Column {
	columns := make([]warehouse.Column, len(schema))
	for i, field := range schema {
		spelling := strings.ToUpper(c.dialect.ParseType(string(field.Type)).Name)
		if field.MaxLength > 0 {
			spelling += fmt.Sprintf("(%d)", field.MaxLength)
		} else if field.Precision > 0 {
			spelling += fmt.Sprintf("(%d,%d)", field.Precision, field.Scale)
		}
		t := c.dialect.ParseType(spelling)
		if t.Fields = c.columns(field.Schema); len(t.Fields) > 0 {
			members := make([]string, len(t.Fields))
			for i, member := range t.Fields {
				members[i] = member.Name + " " + member.Type.Spelling
			}
			t.Spelling += "<" + strings.Join(members, ", ") + ">"
		}
		if field.Repeated {
			t = warehouse.Type{Spelling: "ARRAY<" + t.Spelling + ">", Name: "array", Family: warehouse.Array, Fields: []warehouse.Column{{Type: t}}}
		}
		columns[i] = warehouse.Column{Name: field.Name, Type: t}
	}
	return columns
}

// required lists the REQUIRED fields whose ancestors all are: a field of a NULL record is NULL.
func required(schema bigquery.Schema, prefix string) (constraints []warehouse.Constraint) {
	for _, field := range schema {
		if field.Required {
			constraints = append(constraints, warehouse.Constraint{Kind: contract.NotNull, Columns: []string{prefix + field.Name}})
			constraints = append(constraints, required(field.Schema, prefix+field.Name+".")...)
		}
	}
	return constraints
}

func hasPolicyTags(schema bigquery.Schema) bool {
	for _, field := range schema {
		if field.PolicyTags != nil && len(field.PolicyTags.Names) > 0 || hasPolicyTags(field.Schema) {
			return true
		}
	}
	return false
}

// everyPartition satisfies require_partition_filter without leaving out a row, those in the NULL partition included.
func (c *conn) everyPartition(metadata *bigquery.TableMetadata, columns []warehouse.Column) func(alias string) string {
	column, lowest := "_PARTITIONTIME", timeLiteral(warehouse.Time{Family: warehouse.Zoned})
	switch byTime, byRange := metadata.TimePartitioning, metadata.RangePartitioning; {
	case !metadata.RequirePartitionFilter && (byTime == nil || !byTime.RequirePartitionFilter): //nolint:staticcheck // older tables have it only there
		return nil
	case byRange != nil:
		column, lowest = c.dialect.Quote(byRange.Field), "-9223372036854775808"
	case byTime != nil && byTime.Field != "":
		for _, candidate := range columns {
			if strings.EqualFold(candidate.Name, byTime.Field) {
				column, lowest = c.dialect.Quote(candidate.Name), timeLiteral(warehouse.Time{Family: candidate.Type.Family})
			}
		}
	}
	return func(alias string) string {
		return fmt.Sprintf("(%s.%s >= %s OR %[1]s.%[2]s IS NULL)", alias, column, lowest)
	}
}

func (c *conn) List(ctx context.Context, schema contract.Table) (names []string, _ error) {
	err := c.call(ctx, func(ctx context.Context, api *clients) error {
		names = nil
		return api.rest.Tables.List(cmp.Or(schema.Database.Text, c.project), schema.Schema.Text).Pages(ctx, func(page *rest.TableList) error {
			for _, table := range page.Tables {
				names = append(names, table.TableReference.TableId)
			}
			return nil
		})
	})
	return names, c.classify(err)
}
