package bigquery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

const partitionTime = "_PARTITIONTIME"

// applyPartitioning sets a table's required filter and pseudo-columns. The table's Columns must already be set.
func (c *conn) applyPartitioning(table *warehouse.Table, metadata *rest.Table) {
	byTime := metadata.TimePartitioning
	isByIngestionTime := byTime != nil && byTime.Field == ""
	if isByIngestionTime {
		table.PartitionStart = func(loaded time.Time) time.Time { return partitionStart(loaded.UTC(), byTime.Type) }
		table.PseudoColumns = []warehouse.Column{{Name: partitionTime, Type: c.dialect.ParseType("TIMESTAMP")}}
	}
	if isByIngestionTime && byTime.Type == "DAY" {
		date := warehouse.Column{Name: "_PARTITIONDATE", Type: c.dialect.ParseType("DATE")}
		table.PseudoColumns = append(table.PseudoColumns, date)
	}

	if name := columnThatNeedsFilter(metadata); name != "" {
		column, minValue := c.lowerBound(name, table.Columns)
		// This satisfies require_partition_filter and leaves out no row, not even those in the NULL partition.
		table.RequiredFilter = func(alias string) string {
			return fmt.Sprintf("(%s.%s >= %s OR %[1]s.%[2]s IS NULL)", alias, column, minValue)
		}
	}
}

// columnThatNeedsFilter returns the column on which a table requires a filter, or "" if it requires none.
func columnThatNeedsFilter(metadata *rest.Table) string {
	isRequired := metadata.RequirePartitionFilter
	if external := metadata.ExternalDataConfiguration; external != nil && external.HivePartitioningOptions != nil {
		hive := external.HivePartitioningOptions
		if (isRequired || hive.RequirePartitionFilter) && len(hive.Fields) > 0 {
			// A filter on any one key will do.
			return hive.Fields[0]
		}
		return ""
	}

	if byRange := metadata.RangePartitioning; byRange != nil && isRequired {
		return byRange.Field
	}
	// Older tables have the requirement only under timePartitioning.
	if byTime := metadata.TimePartitioning; byTime != nil && (isRequired || byTime.RequirePartitionFilter) {
		return cmp.Or(byTime.Field, partitionTime)
	}
	return ""
}

// lowerBound returns, as SQL, a partition column and the lowest value of its type.
func (c *conn) lowerBound(name string, columns []warehouse.Column) (column, minValue string) {
	i := slices.IndexFunc(columns, func(column warehouse.Column) bool { return strings.EqualFold(column.Name, name) })
	if i < 0 {
		return partitionTime, timeLiteral(warehouse.Time{Family: warehouse.Zoned})
	}

	column = c.dialect.Quote(columns[i].Name)
	switch family := columns[i].Type.Family; family {
	case warehouse.Integer:
		return column, "-9223372036854775808"
	case warehouse.Text:
		return column, "''"
	default:
		return column, timeLiteral(warehouse.Time{Family: family})
	}
}

func partitionStart(at time.Time, unit string) time.Time {
	switch unit {
	case "HOUR":
		return at.Truncate(time.Hour)
	case "MONTH":
		return time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC)
	case "YEAR":
		return time.Date(at.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return at.Truncate(24 * time.Hour)
}
