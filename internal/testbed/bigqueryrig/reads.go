package bigqueryrig

import (
	"maps"
	"slices"
	"strings"
)

// columnSet holds the ids of resolved columns, which are unique within a statement.
type columnSet map[int64]bool

type cellPlace struct{ row, column int }

// reads follows a resolved query from its outputs down to its tables. It carries down which
// columns something above uses, and which have a predicate of their own.
type reads struct {
	tables  map[string]*storedTable
	needed  columnSet
	clauses map[string]node // WITH queries, by the unique names that the analyzer gives them

	cells      map[*storedTable]map[cellPlace]bool
	columns    map[*storedTable][]int
	scans      int
	unfiltered *storedTable // one that is read without the partition filter it requires
}

func traceReads(query node, outputs []node, tables map[string]*storedTable) *reads {
	r := &reads{
		tables:  tables,
		needed:  columnSet{},
		clauses: map[string]node{},
		cells:   map[*storedTable]map[cellPlace]bool{},
		columns: map[*storedTable][]int{},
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

func (r *reads) scan(n node, above filterSet) {
	filtered := filterSet{}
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
		filtered.add(constrained(n.child("filter_expr")))
	case "ResolvedLimitOffsetScan", "ResolvedAnalyticScan":
		clear(filtered) // applying a filter below these would change the answer
	}

	for _, computed := range append(n.list("expr_list"), n.list("group_by_list")...) {
		expression := computed.child("expr")
		source, hasOneSource := soleColumn(expression)
		test := filtered[columnID(computed.child("column"))]
		switch {
		case !hasOneSource || test == nil:
		case expression.kind() == "ResolvedColumnRef":
			filtered.add(filterSet{source: test})
		default:
			filtered.add(filterSet{source: anyRow})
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
func (r *reads) rename(outer, inner []node, filtered filterSet) filterSet {
	below := filterSet{}
	for i, column := range outer {
		if r.needed[columnID(column)] {
			r.needed[columnID(inner[i])] = true
		}
		if test := filtered[columnID(column)]; test != nil {
			below[columnID(inner[i])] = test
		}
	}
	return below
}

func (r *reads) table(scan node, filtered filterSet) {
	r.scans++
	t := r.tables[scan.child("table").text("name")]
	indexes := scalars[int64](scan, "column_index_list")
	var needed []int
	partitionTests := map[int]rowTest{}
	for i, column := range scan.list("column_list") {
		if r.needed[columnID(column)] {
			needed = append(needed, int(indexes[i]))
		}
		test := filtered[columnID(column)]
		if test != nil && slices.Contains(t.partitionColumns(), column.text("name")) {
			partitionTests[int(indexes[i])] = test
		}
	}
	r.columns[t] = append(r.columns[t], needed...)
	pruned := len(partitionTests) > 0
	if t.requiresFilter() && !pruned {
		r.unfiltered = t
	}

	if r.cells[t] == nil {
		r.cells[t] = map[cellPlace]bool{}
	}
	for _, row := range t.rowsToRead(partitionTests) {
		for _, column := range needed {
			r.cells[t][cellPlace{row, column}] = true
		}
	}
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
