package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	// floatSumError is the rounding allowed in a sum of floats, for each row, as a share of the largest value.
	floatSumError = 1e-12
	// minRelativeTolerance allows for the last digit, which drivers round differently when they turn a decimal into
	// a float.
	minRelativeTolerance = 1e-15
)

func (c *comparison) compareFigures(base, other profile.Profile) {
	rowCount := Figure{
		Measure: "rows",
		Base:    base.Rows,
		Other:   other.Rows,
		Differs: numbersDiffer(base.Rows, other.Rows, c.Relative, 0),
	}
	c.result.Figures = slices.Insert(c.result.Figures, 0, rowCount)

	for i, baseColumn := range c.base.sharedColumns {
		otherColumn := c.other.sharedColumns[i]
		baseFigures := base.Columns[baseColumn.Name]
		otherFigures := other.Columns[otherColumn.Name]
		canCompare := c.canCompare(baseColumn.Type, otherColumn.Type)
		isFloat := profile.IsFloat(baseColumn.Type) || profile.IsFloat(otherColumn.Type)

		for _, measure := range profile.Measures() {
			was, inBase := baseFigures[measure]
			is, inOther := otherFigures[measure]
			if !inBase || !inOther || (!canCompare && measure != profile.NullRate) {
				continue
			}
			absolute := c.absoluteTolerance(measure, isFloat, baseFigures, base.Rows)
			c.result.Figures = append(c.result.Figures, Figure{
				Column:  baseColumn.Name,
				Measure: measure,
				Base:    jsonValue(was),
				Other:   jsonValue(is),
				Differs: c.valuesDiffer(was, is, absolute),
			})
		}
	}
}

// absoluteTolerance is how far a measure may move whatever its size. figures and rows are those of the base.
func (c *comparison) absoluteTolerance(
	measure profile.Measure, isFloat bool, figures map[profile.Measure]any, rows float64,
) float64 {
	switch {
	case measure == profile.NullRate:
		// Where rows may come and go, the rate of an unchanged column moves a little too.
		return c.Nulls
	case isFloat && measure == profile.Mean:
		return roundingError(measure, figures)
	case isFloat && measure == profile.Sum:
		return roundingError(measure, figures) * rows
	}
	return 0
}

// roundingError is the error for each row from adding floats in another order. It grows with the column's largest
// value, or with the measure itself where that value is zero or not finite.
func roundingError(measure profile.Measure, figures map[profile.Measure]any) float64 {
	low, _ := figures[profile.Min].(float64)
	high, _ := figures[profile.Max].(float64)
	value, _ := figures[measure].(float64)
	return floatSumError * cmp.Or(finiteOrZero(max(-low, high)), finiteOrZero(math.Abs(value)))
}

func (c *comparison) valuesDiffer(was, is any, absolute float64) bool {
	switch was := was.(type) {
	case warehouse.Time:
		is, isTime := is.(warehouse.Time)
		return !isTime || is.Sub(was.Time).Abs() > c.Time
	case float64:
		is, isNumber := is.(float64)
		return !isNumber || numbersDiffer(was, is, c.Relative, absolute)
	}
	return was != is
}

// numbersDiffer reports whether two numbers are further apart than both tolerances allow. NaN is equal to NaN.
func numbersDiffer(base, other, relative, absolute float64) bool {
	if !isFinite(base) || !isFinite(other) {
		return fmt.Sprint(base) != fmt.Sprint(other)
	}
	allowed := max(absolute, math.Abs(base)*max(relative, minRelativeTolerance))
	return math.Abs(other-base) > allowed
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func finiteOrZero(x float64) float64 {
	if !isFinite(x) {
		return 0
	}
	return x
}

// jsonValue turns into text the values that JSON can't hold: times, NaN and the infinities.
func jsonValue(value any) any {
	switch value := value.(type) {
	case warehouse.Time:
		return value.String()
	case float64:
		if !isFinite(value) {
			return fmt.Sprint(value)
		}
	}
	return value
}
