package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
)

func indexOf(columns []Column, wanted Column) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Stored == wanted.Stored })
}

func (c Column) typeName() string { return cmp.Or(c.Type, c.Logical) }

// compareColumns returns the names of the columns that left, and of those that took their places. Their constraints need no line of their own.
func (d *differ) compareColumns(is Shape) (moved []string) {
	was := d.was
	// Without a contract, a column with no type is only documented.
	isPromised := func(s Shape, c Column) bool { return s.Enforced || c.typeName() != "" }
	removed := slices.DeleteFunc(slices.Clone(was.Columns), func(c Column) bool { return indexOf(is.Columns, c) >= 0 || !isPromised(was, c) })
	added := slices.DeleteFunc(slices.Clone(is.Columns), func(c Column) bool { return indexOf(was.Columns, c) >= 0 || !isPromised(is, c) })
	for _, old := range removed {
		moved = append(moved, old.Name)
		i := d.likelyHeir(old, added, is, len(removed) == 1)
		if i < 0 {
			d.breaks(ColumnRemoved, old.Name, "is gone").Advice = "Move its readers first, or leave it out of a new version and deprecate this one."
			continue
		}
		d.breaks(ColumnRenamed, old.Name, "seems to be renamed to %s", added[i].Name).Advice = "Add the new column, backfill it, move the readers, and then drop the old one."
		moved, added = append(moved, added[i].Name), slices.Delete(added, i, i+1)
	}
	var order []int
	for _, old := range was.Columns {
		if i := indexOf(is.Columns, old); i >= 0 {
			if order = append(order, i); !d.keepsType(old, is.Columns[i]) {
				from, to := old.typeName(), cmp.Or(is.Columns[i].typeName(), "of no stated type")
				if from == to {
					from, to = strings.TrimSuffix(old.Logical+" of "+old.Items, " of "), strings.TrimSuffix(is.Columns[i].Logical+" of "+is.Columns[i].Items, " of ")
				}
				d.breaks(ColumnRetyped, old.Name, "is now %s, and was %s", to, from).Advice = "Add a column of the new type, backfill it, move the readers, and then drop the old one."
			}
		}
	}
	for _, column := range added {
		d.note(ColumnAdded, column.Name, "is new")
	}
	if was.Enforced && !slices.IsSorted(order) {
		d.note(ColumnsReordered, "", "has its columns in another order, which matters only to readers that go by position")
	}
	return moved
}

// likelyHeir returns the place in added of a column that has old's type, and a like name or the same position.
func (d *differ) likelyHeir(old Column, added []Column, is Shape, alone bool) int {
	before, oldName := indexOf(d.was.Columns, old), strings.ToLower(old.Name)
	return warehouse.Resolve(added, func(c Column) (score int) {
		if !d.keepsType(old, c) {
			return 0
		}
		if name := strings.ToLower(c.Name); strings.Contains(name, oldName) || strings.Contains(oldName, name) || problem.Closest(oldName, []string{name}) != "" {
			score += 2
		}
		if indexOf(is.Columns, c) == before || alone && len(added) == 1 {
			score++
		}
		return score
	})
}

func (d *differ) keepsType(was, is Column) bool {
	switch {
	case was.typeName() == "", is.TypeUnknown:
		return true
	case was.Logical != "" && is.Logical != "" && was.Logical != is.Logical, was.Items != "" && is.Logical != "" && was.Items != is.Items:
		return false
	case was.Type == "":
		return is.typeName() != ""
	case is.Type == "":
		return false
	case d.Synonyms == nil:
		return d.item.Dialect.ParseType(was.Type).Equal(d.item.Dialect.ParseType(is.Type))
	}
	// With no platform, they must be one type wherever both are known.
	same := false
	for _, dialect := range d.Synonyms {
		a, b := dialect.ParseType(was.Type), dialect.ParseType(is.Type)
		if a.Family != "" && b.Family != "" && !a.Equal(b) {
			return false
		}
		same = same || a.Equal(b)
	}
	return same
}
