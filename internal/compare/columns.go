package compare

import (
	"strings"

	"github.com/contractd/contractd/internal/compare/profile"
	"github.com/contractd/contractd/internal/warehouse"
)

// pairColumns finds the columns that both builds have, and reports those that are missing, retyped or new.
func (c *comparison) pairColumns() {
	for _, base := range c.base.Columns {
		i := findColumn(c.other.Columns, base.Name)
		if i < 0 {
			c.addTypeDifference(base, nil)
			continue
		}
		other := c.other.Columns[i]
		c.base.sharedColumns = append(c.base.sharedColumns, base)
		c.other.sharedColumns = append(c.other.sharedColumns, other)

		switch {
		case c.samePlatform() && !typesAreAlike(base.Type, other.Type):
			c.addTypeDifference(base, other.Type.Spelling)
		case c.samePlatform() && !base.Type.Equal(other.Type):
			c.notef("%s is now %s, and was %s", base.Name, other.Type.Spelling, base.Type.Spelling)
		case !c.canCompare(base.Type, other.Type):
			c.notef("%s (%s) has only its null rate compared", base.Name, base.Type.Spelling)
		}
	}

	for _, other := range c.other.Columns {
		if findColumn(c.base.Columns, other.Name) < 0 {
			c.notef("%s is new, so there is nothing to compare it with", other.Name)
		}
	}
}

// addTypeDifference reports a column of the base. otherType is nil if the other build lacks the column.
func (c *comparison) addTypeDifference(base warehouse.Column, otherType any) {
	c.result.Figures = append(c.result.Figures, Figure{
		Column:  base.Name,
		Measure: "type",
		Base:    base.Type.Spelling,
		Other:   otherType,
		Differs: true,
	})
}

// findColumn returns the index of the column with exactly this name, or else of the only column with the name in
// another letter case, or else -1.
func findColumn(columns []warehouse.Column, name string) int {
	return warehouse.BestMatch(columns, func(c warehouse.Column) int {
		switch {
		case c.Name == name:
			return 2
		case strings.EqualFold(c.Name, name):
			return 1
		}
		return 0
	})
}

// canCompare is false for unlike types, and for types that two platforms would write as different text.
func (c *comparison) canCompare(a, b warehouse.Type) bool {
	if a.Family.IsTime() && b.Family.IsTime() {
		return true
	}
	return typesAreAlike(a, b) && (c.samePlatform() || profile.IsPlain(a))
}

// typesAreAlike reports whether two types are both numbers or are of one family. Types of no family go by name.
func typesAreAlike(a, b warehouse.Type) bool {
	if isNumeric(a) && isNumeric(b) {
		return true
	}
	return a.Family == b.Family && (a.Family != "" || a.Name == b.Name)
}

func isNumeric(t warehouse.Type) bool {
	return t.Family == warehouse.Integer || t.Family == warehouse.Number
}
