package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/contractd/contractd/internal/contract"
)

var versionNumbers = regexp.MustCompile(`\d+`)

// checkVersion holds an ODCS contract to semantic versioning, under which 0.x may break at each minor.
func (d *differ) checkVersion(changes []Change) {
	numbers := func(version string) []int {
		parsed := make([]int, 3)
		for i, digits := range versionNumbers.FindAllString(version, len(parsed)) {
			parsed[i], _ = strconv.Atoi(digits)
		}
		return parsed
	}
	if len(changes) == 0 || d.was.Version == "" || !d.item.Stated {
		return
	}
	was, is := numbers(d.was.Version), numbers(d.item.Version)
	place, what := 2, "a change"
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking }) {
		place, what = max(0, 1-was[0]), "a breaking change"
	} else if slices.ContainsFunc(changes, func(c Change) bool { return c.Kind == ColumnAdded || c.Kind == ConstraintAdded }) {
		place, what = min(2, max(1, 2-was[0])), "an addition"
	}
	if slices.Compare(is[:place+1], was[:place+1]) <= 0 {
		was[place]++
		clear(was[place+1:])
		d.note(VersionNotRaised, "", "goes from version %s to %s, but %s calls for %d.%d.%d", d.was.Version, cmp.Or(d.item.Version, "none"), what, was[0], was[1], was[2])
	}
}

// followLatest looks after the readers whose unpinned ref() now means another version. That breaks those that name a column which it lacks or retypes.
func (d *differ) followLatest() {
	if !d.was.Latest || d.item.Latest || d.item.Node == nil {
		return
	}
	i := slices.IndexFunc(d.Items, func(item Item) bool {
		return item.Latest && item.Node != nil && family(item.Name) == family(d.item.Name) && item.project() == d.item.project()
	})
	if i < 0 {
		return
	}
	latest := &d.Items[i]
	moved := slices.DeleteFunc(slices.Clone(latest.Node.Children), func(child *contract.Node) bool {
		return !slices.ContainsFunc(d.was.Readers, func(reader contract.Consumer) bool { return keyOf(reader) == keyOf(child.Consumer) }) || slices.Contains(d.item.Node.Children, child)
	})
	columns := latest.shape().Columns
	for _, column := range d.was.Columns {
		if j := indexOf(columns, column); len(moved) == 0 || j >= 0 && d.keepsType(column, columns[j]) {
			continue
		}
		c := d.note(LatestMoved, column.Name, "is gone or retyped in %s, which its unpinned readers now get", latest.Name)
		c.Affected, c.Advice = reached(moved, d.was, column.Name), "Pin those readers to the old version, or mend them in this change."
		c.Breaking = slices.ContainsFunc(c.Affected, func(a Affected) bool { return a.Use != Downstream })
	}
}
