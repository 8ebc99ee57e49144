package postgres

import (
	"cmp"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// relation is a row of catalog.sql. The fields are in the order of that query's columns.
type relation struct {
	Schema        string
	Name          string
	Kind          string
	Incarnation   string
	EstimatedRows int64
	Correlations  map[string]float64
	Inherited     bool
	ForeignParts  bool
	Columns       []catalogColumn
	Keys          []uniqueIndex
	Constraints   []checkOrForeignKey
}

type catalogColumn struct {
	Name string
	// Types has each domain from the outermost in, and then the base type.
	Types    []string
	NotNull  bool
	NotValid bool
}

type uniqueIndex struct {
	Name          string
	Columns       []string
	Primary       bool
	Invalid       bool
	Deferrable    bool
	Partial       bool
	OtherEquality bool
}

type checkOrForeignKey struct {
	Name string
	// Parent is nil for a check.
	Parent        []string
	Columns       []string
	ParentColumns []string
	NotValid      bool
	NotEnforced   bool
	Changeable    bool
	TriggersOff   bool
}

// relationKinds is keyed by pg_class.relkind.
var relationKinds = map[string]struct {
	kind warehouse.TableKind
	name string
}{
	"r": {warehouse.OrdinaryTable, "table"},
	"p": {warehouse.OtherTable, "partitioned table"},
	"v": {warehouse.View, "view"},
	"m": {warehouse.View, "materialized view"},
	"f": {warehouse.OtherTable, "foreign table"},
}

const notValidReason = "is NOT VALID, so older rows were never checked"

func (r relation) table(d *warehouse.Dialect) *warehouse.Table {
	table := &warehouse.Table{
		Path:          warehouse.Path{r.Schema, r.Name},
		Kind:          relationKinds[r.Kind].kind,
		KindName:      relationKinds[r.Kind].name,
		Incarnation:   r.Incarnation,
		EstimatedRows: r.EstimatedRows,
		Correlations:  r.Correlations,
	}
	add := func(constraint warehouse.Constraint) {
		constraint.NotEnforcedReason = cmp.Or(r.notEnforcedReason(), constraint.NotEnforcedReason)
		table.Constraints = append(table.Constraints, constraint)
	}

	for _, column := range r.Columns {
		base := len(column.Types) - 1
		table.Columns = append(table.Columns, warehouse.Column{
			Name:    column.Name,
			Type:    d.ParseType(column.Types[base]),
			Domains: column.Types[:base],
		})
		if column.NotNull {
			add(column.notNullConstraint())
		}
	}
	for _, index := range r.Keys {
		add(index.constraint())
	}
	for _, stored := range r.Constraints {
		add(stored.constraint())
	}
	return table
}

// notEnforcedReason says why none of the relation's constraints can be relied on, or is empty.
func (r relation) notEnforcedReason() string {
	switch {
	case r.Kind == "f":
		return "is on a foreign table, where PostgreSQL only assumes it"
	case r.ForeignParts:
		return "does not cover the table's foreign partitions"
	case r.Inherited:
		return "need not hold in the tables that inherit from this one"
	}
	return ""
}

func (c catalogColumn) notNullConstraint() warehouse.Constraint {
	constraint := warehouse.Constraint{Kind: contract.NotNull, Columns: []string{c.Name}}
	if c.NotValid {
		constraint.NotEnforcedReason = notValidReason
	}
	return constraint
}

func (u uniqueIndex) constraint() warehouse.Constraint {
	constraint := warehouse.Constraint{
		Kind:    contract.Unique,
		Name:    u.Name,
		Columns: u.Columns,
		Primary: u.Primary,
		Partial: u.Partial,
	}

	switch {
	case u.Invalid:
		constraint.NotEnforcedReason = "has an invalid index"
	case u.Partial:
		constraint.NotEnforcedReason = "is a partial index, which covers only some rows"
	case u.OtherEquality:
		constraint.NotEnforcedReason = "compares values differently from the column"
	case u.Deferrable:
		constraint.NotEnforcedReason = "is DEFERRABLE, so it rests on a trigger that a load can turn off"
	}
	return constraint
}

func (k checkOrForeignKey) constraint() warehouse.Constraint {
	constraint := warehouse.Constraint{Name: k.Name}
	if k.Parent == nil {
		constraint.Kind = contract.Check
	} else {
		constraint.Kind = contract.ForeignKey
		constraint.Columns = k.Columns
		constraint.Parent = k.Parent
		constraint.ParentColumns = k.ParentColumns
	}

	switch {
	case k.NotEnforced:
		constraint.NotEnforcedReason = "is NOT ENFORCED"
	case k.NotValid:
		constraint.NotEnforcedReason = notValidReason
	case k.TriggersOff:
		constraint.NotEnforcedReason = "has its triggers disabled"
	case k.Changeable:
		constraint.NotEnforcedReason = warehouse.ChangeableCheck
	}
	return constraint
}
