package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Assume returns the catalog that dbt's own DDL would leave on a platform, for plans without a connection.
func Assume(suites []*Suite, platform warehouse.Platform) Catalog {
	d, catalog := platform.Dialect, Catalog{}
	table := func(name contract.Table) *warehouse.Table {
		if catalog[name] == nil {
			catalog[name] = &warehouse.Table{Path: d.Path(name), Kind: warehouse.OrdinaryTable, KindName: "table", Assumed: "no contract declares it in DDL"}
		}
		return catalog[name]
	}
	for _, s := range suites {
		for _, column := range s.Contract.Columns {
			assumeColumn(d, table(s.Contract.Table), column)
		}
	}
	for _, s := range suites {
		own := table(s.Contract.Table)
		built := slices.Contains([]string{"", "table", "incremental"}, s.Contract.Materialization)
		switch {
		case !built:
			own.Assumed = "dbt puts no constraints on a model built as " + s.Contract.Materialization
		case s.Contract.Closed:
			own.Assumed = "dbt leaves it out of the DDL"
		default:
			own.Assumed = "without an enforced dbt contract, nothing declares it to the warehouse"
		}
		for _, check := range s.Checks {
			clause := check.Clause
			constraint := warehouse.Constraint{Kind: check.Kind, Condition: clause.Expression, Columns: assumeColumns(d, own, clause.Columns)}
			if clause.Parent != nil {
				parent := table(clause.Parent.Table)
				constraint.Parent, constraint.ParentColumns = parent.Path, assumeColumns(d, parent, clause.Parent.Columns)
			}
			if !slices.Contains(platform.Enforces, check.Kind) {
				constraint.NotEnforcedReason = platform.Name + " does not enforce " + string(check.Kind) + " constraints from dbt"
			}
			if built && clause.InDDL {
				own.Constraints = append(own.Constraints, constraint)
			}
		}
	}
	return catalog
}

func assumeColumns(d *warehouse.Dialect, table *warehouse.Table, names []contract.Name) []string {
	stored := make([]string, len(names))
	for i, name := range names {
		assumeColumn(d, table, contract.Column{Name: name})
		var steps []string
		for _, step := range findColumn(d, table, name) {
			steps = append(steps, step.Name)
		}
		stored[i] = strings.Join(steps, ".")
	}
	return stored
}

// assumeColumn adds a column, or a field below one, unless the table has it.
func assumeColumn(d *warehouse.Dialect, table *warehouse.Table, column contract.Column) {
	if column.Name.SQL || findColumn(d, table, column.Name) != nil || d.Unnest == nil && isOpaque(d, table, column.Name) {
		return
	}
	steps := []string{d.Fold(column.Name)}
	if d.Unnest != nil {
		steps = strings.Split(steps[0], ".")
	}
	columns := &table.Columns
	for _, step := range steps[:len(steps)-1] {
		i := slices.IndexFunc(*columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, step) })
		if i < 0 {
			i, *columns = len(*columns), append(*columns, warehouse.Column{Name: step})
		}
		t := &(*columns)[i].Type
		if t.Family == warehouse.Array {
			t.Fields = append(t.Fields, warehouse.Column{})[:1]
			t = &t.Fields[0].Type
		}
		columns = &t.Fields
	}
	*columns = append(*columns, warehouse.Column{Name: steps[len(steps)-1], Type: d.ParseType(cmp.Or(column.Type, map[string]string{"array": "array", "string": "string", "boolean": "boolean"}[column.Logical], "unknown"))})
}
