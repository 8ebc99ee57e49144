package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Kind is what changed. Programs read these, so none is renamed.
type Kind string

// The kinds of change.
const (
	ContractAdded      Kind = "contract_added"
	VersionAdded       Kind = "version_added"
	LatestMoved        Kind = "latest_version_moved"
	ContractRemoved    Kind = "contract_removed"
	ContractRetired    Kind = "contract_retired"
	ContractRenamed    Kind = "contract_renamed"
	ContractDisabled   Kind = "contract_disabled"
	ContractUnenforced Kind = "contract_unenforced"
	TableRenamed       Kind = "table_renamed"
	AccessNarrowed     Kind = "access_narrowed"
	ColumnAdded        Kind = "column_added"
	ColumnRemoved      Kind = "column_removed"
	ColumnRenamed      Kind = "column_renamed"
	ColumnRetyped      Kind = "column_retyped"
	ColumnsReordered   Kind = "columns_reordered"
	ConstraintAdded    Kind = "constraint_added"
	ConstraintRemoved  Kind = "constraint_removed"
	ConstraintChanged  Kind = "constraint_changed"
	FreshnessLoosened  Kind = "freshness_loosened"
	FreshnessTightened Kind = "freshness_tightened"
	VersionNotRaised   Kind = "version_not_raised"
)

// Change is one difference between a contract and what it was.
type Change struct {
	Contract string `json:"contract"`
	Column   string `json:"column"`
	Kind     Kind   `json:"change"`
	Breaking bool   `json:"breaking"`
	// Detail completes a sentence that starts with the Subject.
	Detail    string     `json:"detail"`
	Advice    string     `json:"advice,omitempty"`
	Warehouse string     `json:"warehouse"`
	Owners    []string   `json:"owners"`
	Affected  []Affected `json:"affected"`
}

// Subject is what changed: orders, or orders.amount.
func (c Change) Subject() string { return strings.TrimSuffix(c.Contract+"."+c.Column, ".") }

func (c Change) String() string { return c.Subject() + " " + c.Detail }

// Set is the contracts as they now stand.
type Set struct {
	Items []Item
	// Disabled names the dbt resources that are switched off.
	Disabled []string
	// OneTarget means that the old set was for the same target, so that even a manifest's schemas can be compared.
	OneTarget bool
	// Synonyms are the dialects that decide whether two types are one, in place of each item's own. It is for files that name no platform.
	Synonyms []*warehouse.Dialect
}

// Diff returns the changes from old to current, breaking ones first.
func Diff(old []Shape, current Set, now time.Time) []Change {
	d := &differ{Set: current, now: now, changes: []Change{}, lineage: newLineage(current.Items)}
	matches, added := match(old, current.Items)
	for i, was := range old {
		first, item := len(d.changes), matches[i]
		d.was, d.item = was, item
		if item == nil {
			added = d.gone(added)
		} else {
			d.compare()
			d.followLatest()
			d.checkVersion(d.changes[first:])
		}
	}
	families := map[string]bool{}
	for _, was := range old {
		families[family(was.Name)] = true
	}
	for _, item := range added {
		d.was, d.item = item.shape(), item
		if family(item.Name) != item.Name && families[family(item.Name)] {
			d.note(VersionAdded, "", "is a new version")
		} else {
			d.note(ContractAdded, "", "is a new contract")
		}
	}
	slices.SortStableFunc(d.changes, func(a, b Change) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Contract, b.Contract)) })
	return d.changes
}

// rank puts first the changes that are known to strand a reader.
func (c Change) rank() int {
	switch {
	case !c.Breaking:
		return 2
	case c.Kind == ConstraintRemoved, c.Kind == ConstraintChanged, !slices.ContainsFunc(c.Affected, func(a Affected) bool { return a.Use != Downstream }):
		return 1
	}
	return 0
}

// differ compares one old shape at a time with the item that it has become.
type differ struct {
	Set
	now     time.Time
	lineage lineage
	changes []Change

	was  Shape
	item *Item
}

func (d *differ) note(kind Kind, column, format string, args ...any) *Change {
	c := Change{Contract: d.was.Name, Column: column, Kind: kind, Detail: fmt.Sprintf(format, args...), Warehouse: d.was.Warehouse, Owners: d.was.Owners}
	if c.Affected = []Affected{}; kind != ContractAdded && kind != VersionAdded && kind != VersionNotRaised {
		c.Affected = reached(d.lineage.readers(d.was, d.item), d.was, column)
	}
	d.changes = append(d.changes, c)
	return &d.changes[len(d.changes)-1]
}

func (d *differ) breaks(kind Kind, column, format string, args ...any) *Change {
	c := d.note(kind, column, format, args...)
	c.Breaking = true
	return c
}

const retireSlowly = "Give it a deprecation date, move its readers, and remove it after that date."

// gone reports a contract that has no successor of its name. It returns added without the one that it seems to have been renamed to.
func (d *differ) gone(added []*Item) []*Item {
	heir := slices.IndexFunc(added, func(item *Item) bool { return family(item.Name) != family(d.was.Name) && resembles(d.was, item) })
	switch {
	case !d.was.Deprecated.IsZero() && d.now.After(d.was.Deprecated):
		d.note(ContractRetired, "", "is gone, after its deprecation on %s", d.was.Deprecated.Format(time.DateOnly))
	case slices.Contains(d.Disabled, d.was.Name):
		d.breaks(ContractDisabled, "", "is disabled").Advice = retireSlowly
	case heir >= 0:
		d.breaks(ContractRenamed, "", "seems to be renamed to %s", added[heir].Name).Advice = "Add the new one beside the old, backfill it, move the readers, and then drop the old one."
		return slices.Delete(added, heir, heir+1)
	default:
		d.breaks(ContractRemoved, "", "is gone").Advice = retireSlowly
	}
	return added
}

func resembles(was Shape, item *Item) bool {
	shared := 0
	for _, column := range item.Columns {
		if slices.ContainsFunc(was.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column.Name.Text) }) {
			shared++
		}
	}
	return strings.EqualFold(was.Table, item.Table.Name.Text) || shared > 0 && 4*shared >= 3*max(len(was.Columns), len(item.Columns))
}

func (d *differ) compare() {
	was, is := d.was, d.item.shape()
	levels := []string{"private", "protected", "public"}
	if is.Access != "" && slices.Index(levels, is.Access) < slices.Index(levels, was.Access) {
		d.breaks(AccessNarrowed, "", "is now %s, and was %s", is.Access, was.Access)
	}
	from, to := was.Table, is.Table
	if (d.OneTarget || !was.Built && !is.Built) && was.Schema != "" && is.Schema != "" && !strings.EqualFold(was.Schema, is.Schema) {
		from, to = was.Schema+"."+from, is.Schema+"."+to
	}
	if !strings.EqualFold(from, to) && d.item.NoTable == "" {
		d.breaks(TableRenamed, "", "is now built as %s, and was %s", to, from).Advice = "Keep the old name as an alias or a view until the readers outside dbt have moved."
	}
	switch {
	case is.Status == "retired" && was.Status != is.Status:
		d.note(ContractDisabled, "", "is retired").Breaking = was.Status != "deprecated"
	case was.Enforced && !is.Enforced:
		if d.breaks(ContractUnenforced, "", "is no longer an enforced contract"); len(is.Columns) == 0 {
			return
		}
	case d.item.Materialization == "ephemeral" && !was.Ephemeral:
		d.breaks(ContractUnenforced, "", "is now ephemeral, and so has no table")
	case is.Enforced && !was.Enforced:
		d.note(ContractAdded, "", "is now an enforced contract")
	}
	d.comparePromises(is, d.compareColumns(is))
}

// Approvers returns the owners of the models that read what a breaking change touches, and of the exposures beyond.
func Approvers(changes []Change) []string {
	owners := []string{}
	for _, c := range changes {
		for i := 0; c.Breaking && i < len(c.Affected); i++ {
			if a := c.Affected[i]; a.Use != Downstream || a.IsExposure() {
				owners = contract.Union(owners, a.Owners)
			}
		}
	}
	return owners
}
