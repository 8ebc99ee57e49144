//go:build cgo

package duckdb

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// relation is a table or view as catalogSQL describes it.
type relation struct {
	Schema string
	Name   string
	Kind   string
	// Computed means that some values are worked out as they are read, perhaps from the clock.
	Computed    bool
	Collated    bool
	Columns     []struct{ Name, Type string }
	Constraints []catalogConstraint
}

type catalogConstraint struct {
	Kind          string
	Name          string
	Expression    string
	Parent        string
	Columns       []string
	ParentColumns []string
}

func (r relation) table(d *warehouse.Dialect) *warehouse.Table {
	table := &warehouse.Table{Path: warehouse.Path{r.Schema, r.Name}, Kind: warehouse.OrdinaryTable, KindName: r.Kind}
	if r.Kind == "view" {
		table.Kind = warehouse.View
	}
	for _, column := range r.Columns {
		table.Columns = append(table.Columns, warehouse.Column{Name: column.Name, Type: d.ParseType(column.Type)})
	}

	for _, k := range r.Constraints {
		constraint := warehouse.Constraint{Name: k.Name, Columns: k.Columns, Primary: k.Kind == "PRIMARY KEY"}
		switch k.Kind {
		case "NOT NULL":
			constraint.Kind = contract.NotNull
			constraint.Name = ""
		case "PRIMARY KEY", "UNIQUE":
			constraint.Kind = contract.Unique
			if r.Collated {
				constraint.NotEnforcedReason = "ignores the collations in this table"
			}
		case "FOREIGN KEY":
			constraint.Kind = contract.ForeignKey
			// DuckDB has no foreign keys across schemas.
			constraint.Parent = warehouse.Path{r.Schema, k.Parent}
			constraint.ParentColumns = k.ParentColumns
		case "CHECK":
			constraint.Kind = contract.Check
			constraint.Condition = k.Expression
			// The hour or date of a zoned time depends on the zone of the session that wrote the row.
			if k.readsZonedTime(table.Columns) || d.Varies(k.Expression) {
				constraint.NotEnforcedReason = warehouse.ChangeableCheck
			}
		}
		table.Constraints = append(table.Constraints, constraint)
	}
	return table
}

func (k catalogConstraint) readsZonedTime(columns []warehouse.Column) bool {
	return slices.ContainsFunc(columns, func(column warehouse.Column) bool {
		return column.Type.Family == warehouse.Zoned && slices.Contains(k.Columns, column.Name)
	})
}
