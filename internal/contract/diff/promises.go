package diff

import (
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

func (p Promise) column() string {
	if len(p.Columns) == 1 {
		return p.Columns[0]
	}
	return ""
}

func (d *differ) comparePromises(is Shape, moved []string) {
	sameKey := func(p Promise) func(Promise) bool { return func(other Promise) bool { return other.Key == p.Key } }
	isMoot := func(p Promise) bool {
		return slices.ContainsFunc(moved, func(name string) bool {
			return slices.ContainsFunc(p.Columns, func(c string) bool { return strings.EqualFold(c, name) }) || len(p.Columns) == 0 && names(p.Description, name)
		})
	}
	added := slices.DeleteFunc(slices.Clone(is.Promises), func(p Promise) bool { return slices.ContainsFunc(d.was.Promises, sameKey(p)) || isMoot(p) })
	for _, old := range d.was.Promises {
		if i := slices.IndexFunc(is.Promises, sameKey(old)); i >= 0 {
			d.compareLimits(old, is.Promises[i])
			continue
		}
		heir := slices.IndexFunc(added, func(p Promise) bool { return p.Kind == old.Kind && overlap(p.Columns, old.Columns) })
		switch {
		case isMoot(old):
		case heir >= 0:
			d.note(ConstraintChanged, old.column(), "now promises %s, in place of %s", added[heir].Description, old.Description).Breaking = !old.Prose
			added = slices.Delete(added, heir, heir+1)
		case old.Kind == contract.Fresh:
			d.breaks(FreshnessLoosened, "", "no longer promises %s", old.Description)
		default:
			d.note(ConstraintRemoved, old.column(), "no longer promises %s", old.Description).Breaking = !old.Prose
		}
	}
	for _, p := range added {
		d.note(ConstraintAdded, p.column(), "now promises %s", p.Description)
	}
}

func overlap(a, b []string) bool {
	return len(a)+len(b) == 0 || slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return strings.EqualFold(x, y) })
	})
}

func (d *differ) compareLimits(was, is Promise) {
	// No limit is the longest of all.
	longer := func(a, b time.Duration) bool { return b != 0 && (a == 0 || a > b) }
	demoted := is.WarnOnly && !was.WarnOnly
	switch {
	case was.Kind == contract.Fresh && (demoted || longer(is.WarnAfter, was.WarnAfter) || longer(is.ErrorAfter, was.ErrorAfter) || is.AllowEmpty && !was.AllowEmpty):
		d.breaks(FreshnessLoosened, "", "loosens %s: %s, and was %s", was.Description, is.ages(), was.ages())
	case was.Kind == contract.Fresh && was.ages() != is.ages():
		d.note(FreshnessTightened, "", "tightens %s: %s, and was %s", was.Description, is.ages(), was.ages())
	case was.Recipe != is.Recipe && was.Recipe != "" && is.Recipe != "":
		d.breaks(ConstraintChanged, "", "has other SQL for %s", was.Description)
	case demoted:
		d.breaks(ConstraintChanged, was.column(), "now only warns of %s", was.Description)
	case len(was.Limits) > 0 && len(is.Limits) > 0 && !slices.Equal(was.Limits, is.Limits):
		d.note(ConstraintChanged, was.column(), "has another limit on %s: it %s, where before it %s", was.Description, strings.Join(is.Limits, ", "), strings.Join(was.Limits, ", ")).
			Breaking = is.Limits[0] != noFailure || was.Kind == contract.SQL || was.Kind == contract.RowCount
	}
}

func (p Promise) ages() string {
	var parts []string
	if p.WarnAfter != p.ErrorAfter || p.WarnOnly {
		parts = append(parts, "warn after "+checks.Age(p.WarnAfter))
	}
	if p.ErrorAfter > 0 && !p.WarnOnly {
		parts = append(parts, "error after "+checks.Age(p.ErrorAfter))
	}
	if p.AllowEmpty {
		parts = append(parts, "may be empty")
	}
	return strings.Join(parts, ", ")
}
