package bigqueryrig

import (
	"maps"
	"slices"
	"strings"
)

// columnSet holds the ids of resolved columns, which are unique within a statement.
type columnSet map[int64]bool

// reads follows a resolved query from its outputs down to its tables. It carries down which
// columns something above uses, and which have a predicate of their own.
type reads struct {
	tables  map[string]*storedTable
	needed  columnSet
	clauses map[string]node // WITH queries, by the unique names that the analyzer gives them

	columns    map[*storedTable]map[int]bool
	unfiltered *storedTable // one that is read without the partition filter it requires
}

func traceReads(query node, outputs []node, tables map[string]*storedTable) *reads {
	r := &reads{
		tables:  tables,
		needed:  columnSet{},
		clauses: map[string]node{},
		columns: map[*storedTable]map[int]bool{},
	}
	for _, output := range outputs {
		r.use(output)
	}
	r.scan(query, nil)
	return r
}

func isScan(n node) bool { return strings.HasSuffix(n.kind(), "Scan") }

func columnID(column node) int64 { return column.number("column_id") }

// use marks every column in an expression as needed, and follows its subqueries.
func (r *reads) use(expression node) {
	expression.walk(func(n node) bool {
		switch {
		case n.kind() == "ResolvedColumn":
			r.needed[columnID(n)] = true
		case n.kind() == "ResolvedSubqueryExpr" && n.enum("subquery_type") == "EXISTS":
			r.scan(n.child("subquery"), nil)
		case isScan(n):
			r.useAll(n.list("column_list"))
			r.scan(n, nil)
		default:
			return true
		}
		return false
	})
}

func (r *reads) useAll(expressions []node) {
	for _, expression := range expressions {
		r.use(expression)
	}
}

func (r *reads) scan(n node, above columnSet) {
	filtered := columnSet{}
	maps.Copy(filtered, above)
	switch n.kind() {
	case "ResolvedTableScan":
		r.table(n, filtered)
		return
	case "ResolvedWithScan":
		for _, entry := range n.list("with_entry_list") {
			r.clauses[entry.text("with_query_name")] = entry.child("with_subquery")
		}
		r.scan(n.child("query"), filtered)
		return
	case "ResolvedWithRefScan":
		clause := r.clauses[n.text("with_query_name")]
		r.scan(clause, r.rename(n.list("column_list"), clause.list("column_list"), filtered))
		return
	case "ResolvedSetOperationScan":
		if n.enum("op_type") != "UNION_ALL" {
			r.useAll(n.list("column_list"))
		}
		for _, item := range n.list("input_item_list") {
			r.scan(item.child("scan"), r.rename(n.list("column_list"), item.list("output_column_list"), filtered))
		}
		return
	case "ResolvedFilterScan":
		maps.Copy(filtered, constrained(n.child("filter_expr")))
	case "ResolvedLimitOffsetScan", "ResolvedAnalyticScan":
		clear(filtered) // applying a filter below these would change the answer
	}

	for _, computed := range append(n.list("expr_list"), n.list("group_by_list")...) {
		if source, ok := soleColumn(computed.child("expr")); ok && filtered[columnID(computed.child("column"))] {
			filtered[source] = true
		}
	}
	var inputs []node
	for _, child := range n.children() {
		switch {
		case isScan(child):
			inputs = append(inputs, child)
		case child.kind() == "ResolvedColumn": // a scan lists this column, which doesn't mean that anything reads it
		case n.kind() == "ResolvedProjectScan" && !r.needed[columnID(child.child("column"))]:
		default:
			r.use(child)
		}
	}
	for _, input := range inputs {
		r.scan(input, filtered)
	}
}

// rename carries what is known of outer columns to the inner ones in the same positions.
func (r *reads) rename(outer, inner []node, filtered columnSet) columnSet {
	below := columnSet{}
	for i, column := range outer {
		if r.needed[columnID(column)] {
			r.needed[columnID(inner[i])] = true
		}
		if filtered[columnID(column)] {
			below[columnID(inner[i])] = true
		}
	}
	return below
}

func (r *reads) table(scan node, filtered columnSet) {
	t := r.tables[scan.child("table").text("name")]
	if r.columns[t] == nil {
		r.columns[t] = map[int]bool{}
	}
	indexes := scalars[int64](scan, "column_index_list")
	pruned := false
	for i, column := range scan.list("column_list") {
		if r.needed[columnID(column)] {
			r.columns[t][int(indexes[i])] = true
		}
		if filtered[columnID(column)] && slices.Contains(t.partitionColumns(), column.text("name")) {
			pruned = true
		}
	}
	if t.meta.RequirePartitionFilter && !pruned {
		r.unfiltered = t
	}
}

// constrained returns the columns that a condition restricts without the help of any other column.
func constrained(condition node) columnSet {
	operator := functionName(condition)
	if operator != "$and" && operator != "$or" {
		if id, ok := soleColumn(condition); ok {
			return columnSet{id: true}
		}
		return columnSet{}
	}
	operands := condition.list("argument_list")
	columns := constrained(operands[0])
	for _, operand := range operands[1:] {
		next := constrained(operand)
		if operator == "$and" {
			maps.Copy(columns, next)
		} else {
			maps.DeleteFunc(columns, func(id int64, _ bool) bool { return !next[id] })
		}
	}
	return columns
}

// soleColumn reports whether an expression depends on exactly one column, and on no subquery.
func soleColumn(expression node) (id int64, ok bool) {
	columns := columnSet{}
	hasSubquery := false
	expression.walk(func(n node) bool {
		if n.kind() == "ResolvedColumn" {
			id = columnID(n)
			columns[id] = true
		}
		hasSubquery = hasSubquery || isScan(n)
		return !hasSubquery
	})
	return id, len(columns) == 1 && !hasSubquery
}
