package bigqueryrig

import (
	"cmp"
	"slices"
	"time"
)

// Only a filter above a table's scan prunes, and only where it compares the partition column with a constant.
// The rig prunes by time columns, bare or in DATE(), against literals. BigQuery knows more functions.

// rowTest reports whether a row may pass a filter, from its value in one column.
type rowTest func(value node) bool

// filterSet has a test for each column that a condition restricts on its own, by the column's id.
type filterSet map[int64]rowTest

func anyRow(node) bool { return true }

// add puts the filters of other on top of those in the set.
func (f filterSet) add(other filterSet) {
	for id, second := range other {
		first := f[id]
		f[id] = func(value node) bool { return (first == nil || first(value)) && second(value) }
	}
}

// constrained returns the columns that a condition restricts without the help of any other column.
func constrained(condition node) filterSet {
	operator := functionName(condition)
	if operator != "$and" && operator != "$or" {
		if id, ok := soleColumn(condition); ok {
			return filterSet{id: comparison(condition)}
		}
		return filterSet{}
	}

	operands := condition.list("argument_list")
	filters := constrained(operands[0])
	for _, operand := range operands[1:] {
		next := constrained(operand)
		if operator == "$and" {
			filters.add(next)
			continue
		}
		for id, first := range filters {
			if second := next[id]; second != nil {
				filters[id] = func(value node) bool { return first(value) || second(value) }
			} else {
				delete(filters, id)
			}
		}
	}
	return filters
}

// passingOrders has, for each operator, the results of comparing its left side with its right that make it true.
var passingOrders = map[string][]int{
	"$less":             {-1},
	"$less_or_equal":    {-1, 0},
	"$equal":            {0},
	"$greater_or_equal": {0, 1},
	"$greater":          {1},
}

// comparison returns the test of a condition on one column. One that it doesn't know lets any row pass.
func comparison(condition node) rowTest {
	operator := functionName(condition)
	operands := condition.list("argument_list")
	if operator == "$is_null" && operands[0].kind() == "ResolvedColumnRef" {
		return isNull
	}
	orders := passingOrders[operator]
	if orders == nil || operands[1].kind() != "ResolvedLiteral" {
		return anyRow
	}

	bound, isTime := timeOf(literal(operands[1]))
	arguments := operands[0].list("argument_list")
	isDateOfColumn := functionName(operands[0]) == "date" && len(arguments) == 1 &&
		arguments[0].kind() == "ResolvedColumnRef"
	if !isTime || (operands[0].kind() != "ResolvedColumnRef" && !isDateOfColumn) {
		return anyRow
	}
	return func(value node) bool {
		at, isTime := timeOf(value)
		if !isTime {
			return !isNull(value)
		}
		if isDateOfColumn {
			at = at.Truncate(24 * time.Hour)
		}
		return slices.Contains(orders, cmp.Compare(at.UnixMicro(), bound.UnixMicro()))
	}
}

func timeOf(value node) (at time.Time, isTime bool) {
	switch kind := variant(value); kind {
	case "date_value":
		return time.Unix(int64(scalar[int32](value, kind))*secondsPerDay, 0).UTC(), true
	case "timestamp_value":
		return timestampOf(value), true
	}
	return at, false
}

var partitionLayouts = map[string]string{"HOUR": "2006010215", "DAY": "20060102", "MONTH": "200601", "YEAR": "2006"}

// rowsToRead returns the indexes of the rows in each partition where a row passes the tests, which are by column index.
func (t *storedTable) rowsToRead(tests map[int]rowTest) []int {
	partitions := make([]string, len(t.rows))
	isRead := map[string]bool{}
	for i, row := range t.rows {
		passes := true
		for index, test := range tests {
			passes = passes && test(row[index])
		}
		partitions[i] = t.partitionOf(row)
		isRead[partitions[i]] = isRead[partitions[i]] || passes
	}

	var indexes []int
	for i, partition := range partitions {
		if isRead[partition] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// partitionOf names a row's partition. It is "" for NULL, and in a table that the rig doesn't prune.
func (t *storedTable) partitionOf(row []node) string {
	by := t.meta.TimePartitioning
	if by == nil {
		return ""
	}
	for i, column := range t.columns() {
		if at, isTime := timeOf(row[i]); isTime && column.Name == cmp.Or(by.Field, partitionTime) {
			return at.Format(partitionLayouts[by.Type])
		}
	}
	return ""
}
