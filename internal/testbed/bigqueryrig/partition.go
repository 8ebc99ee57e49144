package bigqueryrig

import (
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
)

// dateParts maps ZetaSQL's DateTimestampPart numbers to the units that can partition a table.
var dateParts = map[int32]string{1: "YEAR", 2: "MONTH", 3: "DAY", 7: "HOUR"}

// partition records a resolved PARTITION BY clause.
func partition(meta *bq.Table, clause []node) error {
	if len(clause) == 0 {
		if meta.RequirePartitionFilter {
			return invalidQuery("require_partition_filter can only be set for partitioned tables.")
		}
		return nil
	}

	function := functionName(clause[0])
	arguments := clause[0].list("argument_list")
	if function == "" {
		arguments = clause
	}
	refused := invalidQuery("PARTITION BY expression must be _PARTITIONDATE, a DATE column, DATE(<column>), " +
		"a date or time column truncated, " +
		"or RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<start>, <end>[, <interval>]))")
	if len(clause) > 1 || len(arguments) == 0 || arguments[0].kind() != "ResolvedColumnRef" {
		return refused
	}
	column := arguments[0].child("column")
	field := column.text("name")
	if strings.EqualFold(field, partitionTime) || strings.EqualFold(field, partitionDate) {
		field = ""
	}
	switch {
	case function == "date", function == "" && column.child("type").enum("type_kind") == "TYPE_DATE":
		meta.TimePartitioning = &bq.TimePartitioning{Type: "DAY", Field: field}
	case slices.Contains([]string{"date_trunc", "datetime_trunc", "timestamp_trunc"}, function):
		unit, ok := dateParts[scalar[int32](literal(arguments[1]), "enum_value")]
		if !ok {
			return refused
		}
		meta.TimePartitioning = &bq.TimePartitioning{Type: unit, Field: field}
	case function == "range_bucket" && functionName(arguments[1]) == "generate_array":
		bounds := []int64{0, 0, 1}
		for i, bound := range arguments[1].list("argument_list") {
			bounds[i] = literal(bound).number("int64_value")
		}
		meta.RangePartitioning = &bq.RangePartitioning{Field: field, Range: &bq.RangePartitioningRange{
			Start: bounds[0], End: bounds[1], Interval: bounds[2], ForceSendFields: []string{"Start", "End"},
		}}
	default:
		return refused
	}
	return nil
}

func functionName(call node) string {
	return strings.TrimPrefix(call.child("function").text("name"), "ZetaSQL:")
}

func literal(expression node) node { return expression.child("value").child("value") }
