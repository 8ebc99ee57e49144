package contract

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Unit says which of a check's numbers a Threshold looks at.
type Unit int

// The units.
const (
	// Count is the failures, or the value of a row count or query.
	Count Unit = iota
	// Percent is the failures among the rows examined.
	Percent
	// Groups is what dbt counts: repeated keys, or distinct bad values.
	Groups
)

// Threshold says which numbers break a clause. A clause with none is broken by any failure.
type Threshold struct {
	// The number is acceptable when all of Bounds hold. Forbids reverses that.
	Bounds  []Bound
	Forbids bool
	Unit    Unit
	// Cap, if set, is where counting stops, as under dbt's limit.
	Cap *int64
	// Severity is empty for the clause's own.
	Severity Severity
}

// AnyFailure is the threshold of a clause that states none.
func AnyFailure() Threshold {
	return Threshold{Bounds: []Bound{{Op: "=", Value: Literal{Text: "0"}}}}
}

// BrokenBy reports whether n is unacceptable. The comparison is exact, so rounding hides no failure.
func (t Threshold) BrokenBy(n *big.Rat) bool {
	if t.Cap != nil && n.Cmp(big.NewRat(*t.Cap, 1)) > 0 {
		n = big.NewRat(*t.Cap, 1)
	}
	allHold := !slices.ContainsFunc(t.Bounds, func(b Bound) bool { return !b.holdsFor(n) })
	if t.Forbids {
		return allHold
	}
	return !allHold
}

func (t Threshold) String() string {
	parts := make([]string, len(t.Bounds))
	for i, bound := range t.Bounds {
		parts[i] = bound.String()
		if t.Unit == Percent {
			parts[i] += "%"
		}
	}
	text := strings.Join(parts, " and ")
	if t.Cap != nil {
		text += " when counted up to " + strconv.FormatInt(*t.Cap, 10)
	}
	if t.Forbids {
		return "must not be " + text
	}
	return "must be " + text
}
