package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	adviceRemoveColumn = "Move its readers first, or leave it out of a new version and deprecate this one."
	adviceRenameColumn = "Add the new column, backfill it, move the readers, and then drop the old one."
	adviceRetypeColumn = "Add a column of the new type, backfill it, move the readers, and then drop the old one."
)

// compareColumns reports the changes to columns. It returns the names of the removed columns, and both names of each
// renamed column, whose constraints need no changes of their own.
func (d *differ) compareColumns(is Shape) (reported []string) {
	removed := columnsOnlyIn(d.was, is)
	added := columnsOnlyIn(is, d.was)

	for _, old := range removed {
		reported = append(reported, old.Name)
		i := d.findRenamed(old, added, is, len(removed) == 1)
		if i < 0 {
			change := d.recordBreaking(ColumnRemoved, old.Name, "is gone")
			change.Advice = adviceRemoveColumn
			change.covering(old.state())
			continue
		}
		change := d.recordBreaking(ColumnRenamed, old.Name, "seems to be renamed to %s", added[i].Name)
		change.Advice = adviceRenameColumn
		change.covering(old.state())
		change.covering(is.about(added[i]).states()...)
		reported = append(reported, added[i].Name)
		added = slices.Delete(added, i, i+1)
	}

	var newPositions []int
	for _, old := range d.was.Columns {
		if i := indexOfColumn(is.Columns, old); i >= 0 {
			newPositions = append(newPositions, i)
			d.compareType(old, is.Columns[i])
		}
	}

	for _, column := range added {
		d.record(ColumnAdded, column.Name, "is new")
	}
	if d.was.Enforced && !slices.IsSorted(newPositions) {
		d.record(ColumnsReordered, "",
			"has its columns in another order, which matters only to readers that go by position")
	}
	return reported
}

// columnsOnlyIn returns the columns that shape promises and other lacks.
func columnsOnlyIn(shape, other Shape) []Column {
	var columns []Column
	for _, column := range shape.Columns {
		// Without an enforced contract, a column with no type is only documented.
		isPromised := shape.Enforced || column.typeName() != ""
		if isPromised && indexOfColumn(other.Columns, column) < 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

func indexOfColumn(columns []Column, wanted Column) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Stored == wanted.Stored })
}

// findRenamed returns the index in added of the column that old seems to be renamed to, or -1 for none or a tie.
// That column has old's type, and a similar name or the same position. onlyRemoval means that no other column left.
func (d *differ) findRenamed(old Column, added []Column, is Shape, onlyRemoval bool) int {
	oldPosition := indexOfColumn(d.was.Columns, old)
	oneForOne := onlyRemoval && len(added) == 1

	return warehouse.BestMatch(added, func(candidate Column) int {
		if !d.keepsType(old, candidate) {
			return 0
		}
		score := 0
		if namesAreSimilar(old.Name, candidate.Name) {
			score += 2
		}
		if oneForOne || indexOfColumn(is.Columns, candidate) == oldPosition {
			score++
		}
		return score
	})
}

func namesAreSimilar(oldName, newName string) bool {
	oldName = strings.ToLower(oldName)
	newName = strings.ToLower(newName)
	if strings.Contains(newName, oldName) || strings.Contains(oldName, newName) {
		return true
	}
	return problem.Closest(oldName, []string{newName}) != ""
}

func (d *differ) compareType(was, is Column) {
	if d.keepsType(was, is) {
		return
	}

	from := was.typeName()
	to := cmp.Or(is.typeName(), "of no stated type")
	if from == to {
		from = was.logicalTypeName()
		to = is.logicalTypeName()
	}
	change := d.recordBreaking(ColumnRetyped, was.Name, "is now %s, and was %s", to, from)
	change.Advice = adviceRetypeColumn
	change.covering(was.state(), is.state())
}

// typeName is empty for a column that states no type.
func (c Column) typeName() string { return cmp.Or(c.Type, c.Logical) }

// logicalTypeName is "number", or "array of string" where the items have a type.
func (c Column) logicalTypeName() string { return strings.TrimSuffix(c.Logical+" of "+c.Items, " of ") }

// keepsType reports whether a column still has the type that was promised. An unknown type is taken to be unchanged.
func (d *differ) keepsType(was, is Column) bool {
	logicalChanged := was.Logical != "" && is.Logical != "" && was.Logical != is.Logical
	itemsChanged := was.Items != "" && is.Logical != "" && was.Items != is.Items

	switch {
	case was.typeName() == "", is.TypeUnknown:
		return true
	case logicalChanged, itemsChanged:
		return false
	case was.Type == "":
		return is.typeName() != ""
	case is.Type == "":
		return false
	case d.Synonyms == nil:
		dialect := d.item.Dialect
		return dialect.ParseType(was.Type).Equal(dialect.ParseType(is.Type))
	}
	return areSynonyms(was.Type, is.Type, d.Synonyms)
}

// areSynonyms reports whether two type names are equal in some dialect, and in every dialect that knows both.
func areSynonyms(a, b string, dialects []*warehouse.Dialect) bool {
	equalSomewhere := false
	for _, dialect := range dialects {
		typeA := dialect.ParseType(a)
		typeB := dialect.ParseType(b)
		if typeA.Equal(typeB) {
			equalSomewhere = true
		} else if typeA.Family != "" && typeB.Family != "" {
			return false
		}
	}
	return equalSomewhere
}
