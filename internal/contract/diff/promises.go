package diff

import (
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// comparePromises reports the promises that were added, removed or changed. A promise that came or went with one of
// reportedColumns is left out, since the column's own change covers it.
func (d *differ) comparePromises(is Shape, reportedColumns []string) {
	var added []Promise
	for _, promise := range is.Promises {
		if indexOfPromise(d.was.Promises, promise) < 0 && !promise.concernsAny(reportedColumns) {
			added = append(added, promise)
		}
	}

	for _, old := range d.was.Promises {
		if i := indexOfPromise(is.Promises, old); i >= 0 {
			d.compareLimits(old, is.Promises[i])
		} else if !old.concernsAny(reportedColumns) {
			added = d.reportMissingPromise(old, added)
		}
	}

	for _, promise := range added {
		d.record(ConstraintAdded, promise.column(), "now promises %s", promise.Description)
	}
}

// reportMissingPromise reports an old promise that is no longer made.
// If one of added replaces the promise, the result is added without that one.
func (d *differ) reportMissingPromise(old Promise, added []Promise) []Promise {
	replacement := slices.IndexFunc(added, func(p Promise) bool {
		return p.Kind == old.Kind && columnsOverlap(p.Columns, old.Columns)
	})

	switch {
	case replacement >= 0:
		change := d.record(ConstraintChanged, old.column(),
			"now promises %s, in place of %s", added[replacement].Description, old.Description)
		change.Breaking = !old.Prose
		return slices.Delete(added, replacement, replacement+1)
	case old.Kind == contract.Fresh:
		d.recordBreaking(FreshnessLoosened, "", "no longer promises %s", old.Description)
	default:
		change := d.record(ConstraintRemoved, old.column(), "no longer promises %s", old.Description)
		change.Breaking = !old.Prose
	}
	return added
}

// compareLimits compares two promises that measure the same thing.
func (d *differ) compareLimits(was, is Promise) {
	isFreshness := was.Kind == contract.Fresh
	nowOnlyWarns := is.WarnOnly && !was.WarnOnly
	sqlChanged := was.SourceHash != "" && is.SourceHash != "" && was.SourceHash != is.SourceHash
	limitsChanged := len(was.Limits) > 0 && len(is.Limits) > 0 && !slices.Equal(was.Limits, is.Limits)

	switch {
	case isFreshness && (nowOnlyWarns || loosensFreshness(was, is)):
		d.recordBreaking(FreshnessLoosened, "",
			"loosens %s: %s, and was %s", was.Description, is.freshnessLimits(), was.freshnessLimits())
	case isFreshness && was.freshnessLimits() != is.freshnessLimits():
		d.record(FreshnessTightened, "",
			"tightens %s: %s, and was %s", was.Description, is.freshnessLimits(), was.freshnessLimits())
	case sqlChanged:
		d.recordBreaking(ConstraintChanged, "", "has other SQL for %s", was.Description)
	case nowOnlyWarns:
		d.recordBreaking(ConstraintChanged, was.column(), "now only warns of %s", was.Description)
	case limitsChanged:
		change := d.record(ConstraintChanged, was.column(), "has another limit on %s: it %s, where before it %s",
			was.Description, strings.Join(is.Limits, ", "), strings.Join(was.Limits, ", "))
		// Zero is the strictest limit on failures, but is just another value for a query or a row count.
		limitsValue := was.Kind == contract.SQL || was.Kind == contract.RowCount
		change.Breaking = limitsValue || is.Limits[0] != noFailure
	}
}

func loosensFreshness(was, is Promise) bool {
	nowAllowsEmpty := is.AllowEmpty && !was.AllowEmpty
	return nowAllowsEmpty || isLonger(is.WarnAfter, was.WarnAfter) || isLonger(is.ErrorAfter, was.ErrorAfter)
}

// isLonger compares two limits on age. Zero means no limit, which is the longest of all.
func isLonger(a, b time.Duration) bool { return b != 0 && (a == 0 || a > b) }

func indexOfPromise(promises []Promise, wanted Promise) int {
	return slices.IndexFunc(promises, func(p Promise) bool { return p.Key == wanted.Key })
}

// columnsOverlap reports whether two lists share a column, or are both empty.
func columnsOverlap(a, b []string) bool {
	if len(a) == 0 && len(b) == 0 {
		return true
	}
	return slices.ContainsFunc(a, func(name string) bool { return containsFold(b, name) })
}

func containsFold(names []string, wanted string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
}

// column returns the promise's column, or "" unless there is exactly one.
func (p Promise) column() string {
	if len(p.Columns) == 1 {
		return p.Columns[0]
	}
	return ""
}

// concernsAny reports whether the promise is about any of the columns.
// For a promise that lists no columns, such as an SQL condition, the description is searched.
func (p Promise) concernsAny(columns []string) bool {
	return slices.ContainsFunc(columns, func(name string) bool {
		if len(p.Columns) == 0 {
			return containsWord(p.Description, name)
		}
		return containsFold(p.Columns, name)
	})
}

// freshnessLimits writes the limits for people, such as "warn after 6h, error after 1d".
func (p Promise) freshnessLimits() string {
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
