// Package diff compares two sets of contracts: what breaks, and who is hit. It does no I/O.
package diff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Shape is all of a contract that its readers rely on.
// The daemon stores it, to see changes across a restart.
type Shape struct {
	Name      string `json:"name"`
	Project   string `json:"project,omitempty"`
	Warehouse string `json:"warehouse"`
	Table     string `json:"table"`
	Schema    string `json:"schema,omitempty"`
	// Built means that it is from a manifest, whose schemas are those of one target.
	Built    bool   `json:"built,omitempty"`
	Latest   bool   `json:"latest,omitempty"`
	Fileless bool   `json:"fileless,omitempty"`
	Status   string `json:"status,omitempty"`
	// Enforced means that its columns are a promise: an enforced dbt contract, or any ODCS one.
	Enforced   bool                `json:"enforced"`
	Ephemeral  bool                `json:"ephemeral,omitempty"`
	Access     string              `json:"access,omitempty"`
	Deprecated time.Time           `json:"deprecated,omitzero"`
	Version    string              `json:"version,omitempty"`
	Owners     []string            `json:"owners"`
	Columns    []Column            `json:"columns"`
	Promises   []Promise           `json:"promises"`
	Readers    []contract.Consumer `json:"readers,omitempty"`
}

// Column is a declared column. Stored is its name as the warehouse would keep it.
type Column struct {
	Name    string `json:"name"`
	Stored  string `json:"stored"`
	Type    string `json:"type,omitempty"`
	Logical string `json:"logical,omitempty"`
	Items   string `json:"items,omitempty"`
	// TypeUnknown means that it has a type which only dbt can work out.
	TypeUnknown bool `json:"type_unknown,omitempty"`
}

// Promise is a check. Its Key covers what it measures, and the rest its limits.
type Promise struct {
	Key         string        `json:"key"`
	Kind        contract.Kind `json:"kind"`
	Columns     []string      `json:"columns"`
	Description string        `json:"description"`
	Recipe      string        `json:"recipe,omitempty"`
	// Prose means that it is words for people, which can be put another way.
	Prose bool `json:"prose,omitempty"`
	// Limits is empty where they can't be known.
	Limits     []string      `json:"limits,omitempty"`
	WarnOnly   bool          `json:"warn_only,omitempty"`
	WarnAfter  time.Duration `json:"warn_after,omitempty"`
	ErrorAfter time.Duration `json:"error_after,omitempty"`
	AllowEmpty bool          `json:"allow_empty,omitempty"`
}

// Item is a contract, or a model that has none, with where it lives.
type Item struct {
	*contract.Contract
	Warehouse string
	Dialect   *warehouse.Dialect
}

// Key tells a shape from the others of its set.
func (s Shape) Key() string { return checks.Digest(s.Warehouse, s.Project, s.Name, s.Table) }

// Shapes returns the shapes of the items that anyone was told to rely on.
func Shapes(items []Item) (shapes []Shape) {
	for _, item := range items {
		if item.isReliedOn() {
			shapes = append(shapes, item.shape())
		}
	}
	return shapes
}

func (i Item) isReliedOn() bool { return i.Promises() || i.Access == "public" }

func (i Item) project() string {
	if i.Node == nil {
		return ""
	}
	return i.Node.Project
}

func (i Item) shape() Shape {
	s := Shape{
		Name: i.Name, Project: i.project(), Warehouse: i.Warehouse, Table: i.Table.Name.Text, Enforced: i.Closed || i.Stated,
		Schema: i.Table.Schema.Text, Built: i.Pos.Within != "", Latest: i.Latest, Fileless: i.Fileless, Status: i.Status,
		Ephemeral: i.Materialization == "ephemeral", Access: i.Access, Deprecated: i.Deprecated, Version: i.Version, Owners: contract.Union(i.Owners), Readers: i.Node.Readers(),
	}
	for _, column := range i.Columns {
		stored := i.Dialect.Fold(column.Name)
		if i.Dialect.IgnoresCase {
			stored = strings.ToLower(stored)
		}
		s.Columns = append(s.Columns, Column{Name: column.Name.Text, Stored: stored, Type: column.Type, Logical: column.Logical, Items: column.Items, TypeUnknown: column.TypeUnknown})
	}
	anywhere := *i.Contract
	anywhere.Table, anywhere.NoTable, anywhere.Clauses = contract.Table{}, "", slices.Clone(i.Clauses)
	for j, clause := range anywhere.Clauses {
		if clause.Parent != nil {
			anywhere.Clauses[j].Parent = &contract.Parent{Table: contract.Table{Name: contract.Name{Text: strings.ToLower(clause.Parent.Table.Name.Text)}}, Columns: clause.Parent.Columns}
		}
	}
	for _, check := range checks.NewSuite(&anywhere, "", i.Dialect).Checks[1:] {
		s.Promises = append(s.Promises, promiseOf(check))
	}
	return s
}

func promiseOf(check checks.Check) Promise {
	clause := check.Clause
	p := Promise{
		Key: check.ID, Kind: check.Kind, Columns: check.Columns, Description: check.Description, Recipe: clause.SourceHash, WarnOnly: check.Severity == contract.Warn,
		Prose: check.Kind == contract.Other && clause.Identity == "" && !clause.Origin.IsDBTConstraint(),
	}
	if f := clause.Freshness; f != nil {
		p.WarnAfter, p.ErrorAfter, p.AllowEmpty = min(cmp.Or(f.WarnAfter, f.ErrorAfter), cmp.Or(f.ErrorAfter, f.WarnAfter)), f.ErrorAfter, f.AllowEmpty
		return p
	}
	for _, threshold := range clause.Thresholds {
		if clause.Untestable != "" {
			break
		}
		// Beside a limit that allows no failure, the others say nothing.
		if threshold.String() == contract.AnyFailure().String() && threshold.Severity == check.Severity {
			p.Limits = []string{noFailure}
			break
		}
		p.Limits = contract.Union(p.Limits, []string{threshold.String() + " (" + string(threshold.Severity) + ")"})
	}
	slices.Sort(p.Limits)
	return p
}

const noFailure = "must be = 0"
