package bigqueryrig

import (
	"fmt"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
)

// The optimizer trusts declared keys, so it gives wrong answers where the rows break one. Google documents the removal
// of inner and outer joins. The folding of anti-joins, DISTINCT and GROUP BY follows from the same trust, and is done
// here so that no query of ours relies on its absence.

// rewrite replaces a parsed node's text.
type rewrite struct {
	node
	text string
}

// aliased is a table in a FROM clause.
type aliased struct {
	*storedTable
	alias string
}

// optimized returns the bound query with each rewrite that a declared key allows.
func (s *statement) optimized() (string, error) {
	hasKeys := false
	for _, t := range s.used {
		hasKeys = hasKeys || t.meta.TableConstraints != nil
	}
	if !hasKeys {
		return s.bound, nil
	}
	tree, err := s.engine.parse(s.bound)
	if err != nil {
		return "", err
	}

	var rewrites []rewrite
	tree.walk(func(n node) bool {
		switch n.kind() {
		case "ASTJoin":
			rewrites = append(rewrites, s.foldJoin(n)...)
		case "ASTSelect":
			rewrites = append(rewrites, s.foldCounts(n)...)
		}
		return true
	})

	// Going from the end keeps the places of the earlier rewrites.
	slices.SortFunc(rewrites, func(a, b rewrite) int {
		first, _ := a.span()
		second, _ := b.span()
		return second - first
	})
	sql := s.bound
	for _, r := range rewrites {
		start, end := r.span()
		if rewritten := sql[:start] + r.text + sql[end:]; s.hasSameOutputs(rewritten) {
			sql = rewritten
		}
	}
	return sql, nil
}

// hasSameOutputs is false for a rewrite that took away a column which the query uses.
func (s *statement) hasSameOutputs(sql string) bool {
	resolved, err := s.engine.analyze(sql, s.catalogID)
	return err == nil && len(resolved.list("output_column_list")) == len(s.resolved.list("output_column_list"))
}

// tableAt returns the table that a FROM item is. ok is false for any other item.
func (s *statement) tableAt(item node) (table aliased, ok bool) {
	if item.kind() != "ASTTablePathExpression" {
		return table, false
	}
	table.storedTable = s.used[strings.Join(identifiers(item.child("path_expr")), ".")]
	table.alias = item.child("alias").child("identifier").text("id_string")
	return table, table.storedTable != nil
}

// column returns the stored name of the table's column that an expression is, or "".
func (t aliased) column(expression node) string {
	path := identifiers(expression)
	if len(path) == 2 && strings.EqualFold(path[0], t.alias) {
		path = path[1:]
	}
	for _, field := range t.meta.Schema.Fields {
		if len(path) == 1 && strings.EqualFold(field.Name, path[0]) {
			return field.Name
		}
	}
	return ""
}

// foldJoin has the effect of removing a join on a primary key: each row finds one match at most, and along a foreign
// key it always finds one.
func (s *statement) foldJoin(join node) []rewrite {
	child, isChildTable := s.tableAt(join.child("lhs"))
	parent, isParentTable := s.tableAt(join.child("rhs"))
	if !isChildTable || !isParentTable || slices.Contains([]string{"RIGHT", "FULL"}, join.enum("join_type")) {
		return nil
	}

	condition := join.child("on_clause").child("expression")
	equalities := []node{condition}
	if condition.kind() == "ASTAndExpr" {
		equalities = condition.list("conjuncts")
	}
	var key, ownKeys, childKeys []string
	childColumnOf := map[string]string{}
	for _, equality := range equalities {
		left := equality.child("lhs")
		right := equality.child("rhs")
		if parent.column(right) == "" {
			left, right = right, left
		}
		if equality.enum("op") != "EQ" || child.column(left) == "" {
			return nil
		}
		name := parent.column(right)
		key = append(key, name)
		childColumnOf[name] = child.column(left)
		ownKeys = append(ownKeys, quote(name))
		childKeys = append(childKeys, quote(child.column(left))+" AS "+quote(name))
	}

	const distinctKeys = "(SELECT DISTINCT %s FROM %s)"
	path := join.child("rhs").child("path_expr")
	switch {
	case !isPrimaryKey(parent.meta.TableConstraints, key):
		return nil
	case child.references(parent.name, childColumnOf):
		return []rewrite{{path, fmt.Sprintf(distinctKeys, strings.Join(childKeys, ", "), quote(child.handle))}}
	}
	return []rewrite{{path, fmt.Sprintf(distinctKeys, strings.Join(ownKeys, ", "), quote(parent.handle))}}
}

// references reports whether a table declares the foreign key that has these columns for the parent's.
func (t *storedTable) references(parent tableName, columnOf map[string]string) bool {
	if t.meta.TableConstraints == nil {
		return false
	}
	differs := func(pair *bq.TableConstraintsForeignKeysColumnReferences) bool {
		return columnOf[pair.ReferencedColumn] != pair.ReferencingColumn
	}
	return slices.ContainsFunc(t.meta.TableConstraints.ForeignKeys, func(key *bq.TableConstraintsForeignKeys) bool {
		target := tableName{key.ReferencedTable.ProjectId, key.ReferencedTable.DatasetId, key.ReferencedTable.TableId}
		return target == parent && !slices.ContainsFunc(key.ColumnReferences, differs)
	})
}

// foldCounts takes a primary key to have no repeats: DISTINCT does nothing to it, and each of its groups has one row.
func (s *statement) foldCounts(query node) (rewrites []rewrite) {
	t, ok := s.tableAt(query.child("from_clause").child("table_expression"))
	if !ok {
		return nil
	}
	isKey := func(expressions []node) bool {
		var columns []string
		for _, expression := range expressions {
			columns = append(columns, t.column(expression))
		}
		return isPrimaryKey(t.meta.TableConstraints, columns)
	}
	var grouped []node
	for _, item := range query.child("group_by").list("grouping_items") {
		grouped = append(grouped, item.child("expression"))
	}

	visit := func(n node) bool {
		name := strings.Join(identifiers(n.child("function")), ".")
		if n.kind() != "ASTFunctionCall" || !strings.EqualFold(name, "COUNT") {
			return n.kind() != "ASTQuery" && n.kind() != "ASTAnalyticFunctionCall"
		}
		arguments := n.list("arguments")
		switch {
		case n.flag("distinct") && isKey(arguments):
			rewrites = append(rewrites, rewrite{n, "COUNT(" + arguments[0].source(s.bound) + ")"})
		case arguments[0].kind() == "ASTStar" && isKey(grouped):
			rewrites = append(rewrites, rewrite{n, "MIN(1)"})
		}
		return false
	}
	query.child("select_list").walk(visit)
	query.child("having").walk(visit)
	return rewrites
}
