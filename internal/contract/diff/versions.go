package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/contractd/contractd/internal/contract"
)

const advicePinVersion = "Pin those readers to the old version, or mend them in this change."

// The positions of the numbers in a semantic version.
const (
	major = iota
	minor
	patch
)

var versionNumber = regexp.MustCompile(`\d+`)

// parseVersion returns the major, minor and patch numbers. A missing number is zero.
func parseVersion(version string) []int {
	numbers := make([]int, 3)
	for i, digits := range versionNumber.FindAllString(version, len(numbers)) {
		numbers[i], _ = strconv.Atoi(digits)
	}
	return numbers
}

// checkVersionRaised reports an ODCS contract whose changes call for a higher version, by semantic versioning.
func (d *differ) checkVersionRaised(changes []Change) {
	if len(changes) == 0 || d.was.Version == "" || !d.item.Explicit {
		return
	}

	was := parseVersion(d.was.Version)
	is := parseVersion(d.item.Version)
	position, cause := numberToRaise(was, changes)
	if slices.Compare(is[:position+1], was[:position+1]) > 0 {
		return
	}

	wanted := slices.Clone(was)
	wanted[position]++
	clear(wanted[position+1:])
	d.record(VersionNotRaised, "", "goes from version %s to %s, but %s calls for %d.%d.%d",
		d.was.Version, cmp.Or(d.item.Version, "none"), cause, wanted[major], wanted[minor], wanted[patch])
}

// numberToRaise returns the position of the number that the changes must raise, and the reason in words.
// Below 1.0, a minor version may break and a patch may add.
func numberToRaise(version []int, changes []Change) (position int, cause string) {
	isStable := version[major] > 0
	breaks := slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking })
	adds := slices.ContainsFunc(changes, func(c Change) bool {
		return c.Kind == ColumnAdded || c.Kind == ConstraintAdded
	})

	switch {
	case breaks && isStable:
		return major, "a breaking change"
	case breaks:
		return minor, "a breaking change"
	case adds && isStable:
		return minor, "an addition"
	case adds:
		return patch, "an addition"
	}
	return patch, "a change"
}

// checkLatestVersion covers the readers whose unpinned ref() now means another version of a dbt model.
// It reports each column that the new latest version lacks or retypes, as breaking if such a reader uses the column.
func (d *differ) checkLatestVersion() {
	if !d.was.Latest || d.item.Latest || d.item.Node == nil {
		return
	}
	latest := d.findLatestVersion()
	if latest == nil {
		return
	}
	movedReaders := d.readersMovedTo(latest)
	if len(movedReaders) == 0 {
		return
	}

	latestColumns := latest.shapeColumns()
	for _, column := range d.was.Columns {
		i := indexOfColumn(latestColumns, column)
		if i >= 0 && d.keepsType(column, latestColumns[i]) {
			continue
		}
		change := d.record(LatestMoved, column.Name,
			"is gone or retyped in %s, which its unpinned readers now get", latest.Name)
		change.Affected = findAffected(movedReaders, d.was, column.Name)
		change.Advice = advicePinVersion
		change.Breaking = change.hitsReader()
		change.covering(latest.Name)
		if i >= 0 {
			change.covering(latestColumns[i].state())
		}
	}
}

// findLatestVersion returns the latest version of the model being compared, or nil.
func (d *differ) findLatestVersion() *Item {
	for i := range d.Items {
		item := &d.Items[i]
		if !item.Latest || item.Node == nil {
			continue
		}
		if baseName(item.Name) == baseName(d.item.Name) && item.project() == d.item.project() {
			return item
		}
	}
	return nil
}

// readersMovedTo returns the readers of latest that used to read the version being compared, and no longer do.
func (d *differ) readersMovedTo(latest *Item) []*contract.Node {
	var moved []*contract.Node
	for _, child := range latest.Node.Children {
		wasReader := slices.ContainsFunc(d.was.Readers, func(reader contract.Consumer) bool {
			return keyOf(reader) == keyOf(child.Consumer)
		})
		if wasReader && !slices.Contains(d.item.Node.Children, child) {
			moved = append(moved, child)
		}
	}
	return moved
}
