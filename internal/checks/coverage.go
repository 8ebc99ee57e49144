package checks

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/contractd/contractd/internal/warehouse"
)

// Coverage says who keeps a promise.
type Coverage string

// The coverages.
const (
	Enforced   Coverage = "enforced"
	Tested     Coverage = "tested"
	Untestable Coverage = "untestable"
)

// decideCoverage looks in the catalog for a constraint that proves the check, and says what it found.
func (p *Planned) decideCoverage() (coverage Coverage, reason string) {
	if reason := kindOf(p.Kind).alwaysTestedReason; reason != "" {
		return Tested, reason
	}
	if p.Clause.Rule != nil {
		return Tested, onlyAQuery
	}

	table := p.own.table
	reason = noConstraintReason(table)
	// A constraint proves that there are no failures, which an odd threshold may not accept.
	if status, _ := p.verdict(measured{value: new(big.Rat)}); status != StatusPass {
		return Tested, reason
	}

	for _, constraint := range table.Constraints {
		if !p.matchesConstraint(constraint) {
			continue
		}
		reason = constraintReason(table, constraint)
		if constraint.NotEnforcedReason == "" {
			return Enforced, reason
		}
	}
	return Tested, reason
}

func noConstraintReason(table *warehouse.Table) string {
	switch {
	case table.Assumed != "":
		return "assumed: " + table.Assumed
	case table.Kind == warehouse.View && len(table.Constraints) == 0:
		return "a " + table.KindName + " has no constraints"
	}
	return "the " + table.KindName + " has no such constraint"
}

// constraintReason says that a matching constraint is enforced, or why it is not.
func constraintReason(table *warehouse.Table, constraint warehouse.Constraint) string {
	if table.Assumed != "" {
		return "assumed: " + cmp.Or(constraint.NotEnforcedReason, "dbt declares it and the platform enforces it")
	}

	name := "its " + string(constraint.Kind) + " constraint"
	if constraint.Name != "" {
		name = "constraint " + constraint.Name
	}
	if constraint.NotEnforcedReason != "" {
		return name + " " + constraint.NotEnforcedReason
	}
	return "the warehouse enforces " + name
}

// matchesConstraint reports whether a constraint makes the same promise as the check, enforced or not.
func (p *Planned) matchesConstraint(constraint warehouse.Constraint) bool {
	if constraint.Kind != p.Kind {
		return false
	}
	if matches := kindOf(p.Kind).matchesConstraint; matches != nil {
		return matches(p, constraint)
	}
	return hasSameColumns(p, constraint)
}

// hasSameColumns ignores the order of the columns, but not which column points at which parent column.
func hasSameColumns(p *Planned, constraint warehouse.Constraint) bool {
	return slices.Equal(
		sortedColumnPairs(p.own.names, p.parent.names),
		sortedColumnPairs(constraint.Columns, constraint.ParentColumns),
	)
}

func sortedColumnPairs(own, parent []string) []string {
	pairs := slices.Clone(own)
	for i := range min(len(own), len(parent)) {
		pairs[i] += "\x00" + parent[i]
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}
