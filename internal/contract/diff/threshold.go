package diff

import (
	"math/big"
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// Threshold is a contract.Threshold as a shape stores it.
type Threshold struct {
	// Bounds are pairs of a comparison and a number.
	Bounds   [][2]string   `json:"bounds"`
	Forbids  bool          `json:"forbids,omitempty"`
	Unit     contract.Unit `json:"unit,omitempty"`
	WarnOnly bool          `json:"warn_only,omitempty"`
}

// thresholdsOf returns nil if a threshold says more than a Threshold can hold, so that any edit to it is breaking.
func thresholdsOf(check checks.Check) []Threshold {
	var thresholds []Threshold
	for _, t := range check.Clause.Thresholds {
		stored := Threshold{Forbids: t.Forbids, Unit: t.Unit, WarnOnly: t.Severity == contract.Warn}
		for _, bound := range t.Bounds {
			stored.Bounds = append(stored.Bounds, [2]string{bound.Op, bound.Value.Text})
		}
		if stored.restore().String() != t.String() {
			return nil
		}
		thresholds = append(thresholds, stored)
	}
	return thresholds
}

// thresholds returns nil if the promise's limits aren't known.
func (p Promise) thresholds() []Threshold {
	if slices.Equal(p.Limits, []string{noFailure}) {
		return []Threshold{{Bounds: [][2]string{{"=", "0"}}, WarnOnly: p.WarnOnly}}
	}
	return p.Thresholds
}

func (t Threshold) allows(n *big.Rat) bool { return !t.restore().BrokenBy(n) }

func (t Threshold) restore() contract.Threshold {
	threshold := contract.Threshold{Forbids: t.Forbids, Unit: t.Unit}
	for _, bound := range t.Bounds {
		limit := contract.Literal{Text: bound[1]}
		threshold.Bounds = append(threshold.Bounds, contract.Bound{Op: bound[0], Value: limit})
	}
	return threshold
}

// keepsThresholds reports whether each number that broke a threshold of was also breaks one of p, as severely.
func (p Promise) keepsThresholds(was Promise) bool {
	isLost := func(old Threshold) bool {
		if !p.MeasuresValue && old.allows(new(big.Rat)) && p.allowsOnlyZero(old.WarnOnly) {
			// No failure is the same in every unit.
			return false
		}
		return slices.ContainsFunc(p.allowed(old), func(n *big.Rat) bool { return !old.allows(n) })
	}
	return len(was.thresholds()) > 0 && !slices.ContainsFunc(was.thresholds(), isLost)
}

// allowsOnlyZero reports whether any number but zero is an error or, with orWarns, at least a warning.
func (p Promise) allowsOnlyZero(orWarns bool) bool {
	return slices.ContainsFunc(p.thresholds(), func(t Threshold) bool {
		allowed := p.allowed(Threshold{Unit: t.Unit, WarnOnly: orWarns})
		return !slices.ContainsFunc(allowed, func(n *big.Rat) bool { return n.Sign() != 0 })
	})
}

// limitsFromAbove reports whether fewer failures never break a threshold that more would keep.
func (p Promise) limitsFromAbove() bool {
	return !slices.ContainsFunc(p.thresholds(), func(t Threshold) bool {
		isBroken := false
		for _, n := range p.samples([]Threshold{t}, t.Unit) {
			if isBroken && t.allows(n) {
				return true
			}
			isBroken = !t.allows(n)
		}
		return false
	})
}

// allowed returns samples of the numbers that p allows, in the unit of like and at its severity.
func (p Promise) allowed(like Threshold) []*big.Rat {
	relevant := slices.DeleteFunc(slices.Clone(p.thresholds()), func(t Threshold) bool {
		return t.Unit != like.Unit || (t.WarnOnly && !like.WarnOnly)
	})
	samples := p.samples(append([]Threshold{like}, relevant...), like.Unit)
	return slices.DeleteFunc(samples, func(n *big.Rat) bool {
		return slices.ContainsFunc(relevant, func(t Threshold) bool { return !t.allows(n) })
	})
}

// samples returns, in order, each bound of the thresholds and a number from each gap around them.
// A threshold gives one verdict across a gap, so what is true of the samples is true of every number.
func (p Promise) samples(thresholds []Threshold, unit contract.Unit) []*big.Rat {
	bounds := []*big.Rat{new(big.Rat)}
	for _, t := range thresholds {
		for _, bound := range t.Bounds {
			if n, isNumber := contract.ParseNumber(bound[1]); isNumber {
				bounds = append(bounds, n)
			}
		}
	}

	var samples []*big.Rat
	for _, a := range bounds {
		whole := new(big.Rat).SetInt(new(big.Int).Quo(a.Num(), a.Denom()))
		one := big.NewRat(1, 1)
		samples = append(samples, whole, new(big.Rat).Add(whole, one), new(big.Rat).Sub(whole, one))
		for _, b := range bounds {
			sum := new(big.Rat).Add(a, b)
			samples = append(samples, sum.Mul(sum, big.NewRat(1, 2)))
		}
	}

	slices.SortFunc(samples, (*big.Rat).Cmp)
	return slices.DeleteFunc(samples, func(n *big.Rat) bool {
		isPossibleCount := n.Sign() >= 0 && (n.IsInt() || unit == contract.Percent)
		return !p.MeasuresValue && !isPossibleCount
	})
}
