package diff

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

// findKeepers returns the promises that, between them, reject all the data that old rejected.
// It returns nil unless that is certain.
func findKeepers(old Promise, promises []Promise) []Promise {
	if len(old.Terms) == 0 {
		return nil
	}

	var keepers []Promise
	var terms []Term
	for _, p := range promises {
		helps := slices.ContainsFunc(old.Terms, func(t Term) bool { return impliesAll(p.Terms, []Term{t}) })
		if !helps || !p.coversRowsOf(old) {
			continue
		}
		if impliesAll(p.Terms, old.Terms) {
			return []Promise{p}
		}
		// The failures that several promises allow would add up.
		if p.allowsOnlyZero(old.WarnOnly) {
			keepers = append(keepers, p)
			terms = append(terms, p.Terms...)
		}
	}

	if !impliesAll(terms, old.Terms) {
		return nil
	}
	return keepers
}

// coversRowsOf reports whether p looks at every row that old did, and allows no more failures among them.
func (p Promise) coversRowsOf(old Promise) bool {
	if !impliesAll(old.Filter, p.Filter) || !old.limitsFromAbove() || !p.keepsThresholds(old) {
		return false
	}

	// A share of other rows, or a count of other keys, says nothing about the old one.
	isComparable := impliesAll(p.Filter, old.Filter) && p.Kind == old.Kind && p.Kind != contract.Unique
	countsRows := !slices.ContainsFunc(old.thresholds(), func(t Threshold) bool { return t.Unit != contract.Count })
	return isComparable || countsRows || p.allowsOnlyZero(old.WarnOnly)
}

// loosensLimits compares the thresholds of two promises that measure the same thing.
func loosensLimits(was, is Promise) bool {
	// A table that must now be empty keeps an upper limit, but is of no use to a reader.
	mustBeEmpty := is.Kind == contract.RowCount && is.allowsOnlyZero(true)
	// A shape that an earlier release stored has no thresholds, but no limit on failures is below zero.
	allowsNoFailure := is.Kind != contract.SQL && slices.Equal(is.Limits, []string{noFailure}) && was.Thresholds == nil
	return mustBeEmpty || (!allowsNoFailure && !is.keepsThresholds(was))
}
