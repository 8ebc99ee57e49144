package bigquery

import (
	"fmt"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/contractd/contractd/internal/warehouse"
)

// applyPartitioning sets a table's required filter and pseudo-columns. The table's Columns must already be set.
func (c *conn) applyPartitioning(table *warehouse.Table, metadata *bigquery.TableMetadata) {
	if requiresPartitionFilter(metadata) {
		column, minValue := c.partitionColumn(metadata, table.Columns)
		// This satisfies require_partition_filter and leaves out no row, not even those in the NULL partition.
		table.RequiredFilter = func(alias string) string {
			return fmt.Sprintf("(%s.%s >= %s OR %[1]s.%[2]s IS NULL)", alias, column, minValue)
		}
	}

	byTime := metadata.TimePartitioning
	isByIngestionTime := byTime != nil && byTime.Field == ""
	if isByIngestionTime {
		table.PartitionStart = func(loaded time.Time) time.Time { return partitionStart(loaded.UTC(), byTime.Type) }
		table.PseudoColumns = []warehouse.Column{
			{Name: "_PARTITIONTIME", Type: c.dialect.ParseType("TIMESTAMP")},
			{Name: "_PARTITIONDATE", Type: c.dialect.ParseType("DATE")},
		}
	}
}

func requiresPartitionFilter(metadata *bigquery.TableMetadata) bool {
	if metadata.RequirePartitionFilter {
		return true
	}
	byTime := metadata.TimePartitioning
	return byTime != nil && byTime.RequirePartitionFilter //nolint:staticcheck // older tables have it only there
}

// partitionColumn returns, as SQL, the column that a table is partitioned by and the lowest value of its type.
func (c *conn) partitionColumn(metadata *bigquery.TableMetadata, columns []warehouse.Column) (name, minValue string) {
	if byRange := metadata.RangePartitioning; byRange != nil {
		return c.dialect.Quote(byRange.Field), "-9223372036854775808"
	}

	name = "_PARTITIONTIME"
	family := warehouse.Zoned
	if byTime := metadata.TimePartitioning; byTime != nil && byTime.Field != "" {
		for _, column := range columns {
			if strings.EqualFold(column.Name, byTime.Field) {
				name = c.dialect.Quote(column.Name)
				family = column.Type.Family
			}
		}
	}
	return name, timeLiteral(warehouse.Time{Family: family})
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
