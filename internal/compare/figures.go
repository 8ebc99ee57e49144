package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/warehouse"
)

func (c *comparison) compareFigures(base, other profile.Profile) {
	c.result.Figures = slices.Insert(c.result.Figures, 0, Figure{Measure: "rows", Base: base.Rows, Other: other.Rows, Differs: apart(base.Rows, other.Rows, c.Relative, 0)})
	for i, column := range c.base.columns {
		twin := c.other.columns[i]
		for _, measure := range profile.Measures() {
			was, inBase := base.Columns[column.Name][measure]
			is, inOther := other.Columns[twin.Name][measure]
			if inBase && inOther && (measure == profile.NullRate || c.canCompare(column.Type, twin.Type)) {
				differs := c.differs(measure, was, is, profile.IsFloat(column.Type) || profile.IsFloat(twin.Type), base.Columns[column.Name], base.Rows)
				c.result.Figures = append(c.result.Figures, Figure{column.Name, measure, shown(was), shown(is), differs})
			}
		}
	}
}

func (c *comparison) differs(measure profile.Measure, was, is any, isFloat bool, figures map[profile.Measure]any, rows float64) bool {
	if from, isTime := was.(warehouse.Time); isTime {
		to, bothTimes := is.(warehouse.Time)
		return !bothTimes || to.Sub(from.Time).Abs() > c.Time
	}
	a, isNumber := was.(float64)
	b, bothNumbers := is.(float64)
	switch {
	case !isNumber || !bothNumbers:
		return was != is
	case measure == profile.NullRate:
		// Where rows may come and go, the rate of an unchanged column moves a little too.
		return apart(a, b, c.Relative, c.Nulls)
	case isFloat && (measure == profile.Sum || measure == profile.Mean):
		// Adding floats in another order rounds differently, in proportion to the largest of them.
		low, _ := figures[profile.Min].(float64)
		high, _ := figures[profile.Max].(float64)
		noise := 1e-12 * cmp.Or(finite(max(-low, high)), finite(math.Abs(a)))
		if measure == profile.Sum {
			noise *= rows
		}
		return apart(a, b, c.Relative, noise)
	}
	return apart(a, b, c.Relative, 0)
}

func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// apart allows for the last digit, which drivers round differently when they turn a decimal into a float.
func apart(base, other, relative, absolute float64) bool {
	if finite(base) != base || finite(other) != other {
		return fmt.Sprint(base) != fmt.Sprint(other)
	}
	return math.Abs(other-base) > max(absolute, math.Abs(base)*max(relative, 1e-15))
}

// shown is a value as JSON can hold it.
func shown(value any) any {
	switch value := value.(type) {
	case warehouse.Time:
		return value.String()
	case float64:
		if finite(value) != value {
			return fmt.Sprint(value)
		}
	}
	return value
}
