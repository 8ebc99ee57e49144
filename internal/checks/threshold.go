package checks

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

// effectiveThresholds returns a clause's thresholds, or the default one.
// Each gets its own severity, so that duplicate clauses can pool them.
func effectiveThresholds(clause contract.Clause) []contract.Threshold {
	thresholds := slices.Clone(clause.Thresholds)
	if len(thresholds) == 0 {
		thresholds = []contract.Threshold{contract.AnyFailure()}
	}
	for i := range thresholds {
		thresholds[i].Severity = cmp.Or(thresholds[i].Severity, clause.Severity)
	}
	return thresholds
}

// isAnyFailure reports whether a threshold reads like the default, which messages leave unsaid.
func isAnyFailure(t contract.Threshold) bool { return t.String() == contract.AnyFailure().String() }

func (c *Check) hasThresholdIn(unit contract.Unit) bool {
	return slices.ContainsFunc(c.Clause.Thresholds, func(t contract.Threshold) bool { return t.Unit == unit })
}

// measured is a check's numbers. groups and rows matter only to the thresholds that ask for them.
type measured struct {
	value  *big.Rat
	groups int64
	rows   int64
}

// in returns the number that a threshold of a unit looks at.
func (m measured) in(unit contract.Unit) *big.Rat {
	switch unit {
	case contract.Groups:
		return big.NewRat(m.groups, 1)
	case contract.Percent:
		// No failures among no rows is 0%.
		return new(big.Rat).Mul(m.value, big.NewRat(100, max(1, m.rows)))
	}
	return m.value
}

// verdict returns the worst status that any threshold gives, and that threshold.
func (c *Check) verdict(m measured) (Status, contract.Threshold) {
	status := StatusPass
	var broken contract.Threshold
	for _, t := range c.Clause.Thresholds {
		if status != StatusFail && t.BrokenBy(m.in(t.Unit)) {
			status = brokenStatusFor(t.Severity)
			broken = t
		}
	}
	return status, broken
}
