package diff

import (
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Term is one condition that each row must meet. A promise is all of its terms.
// Terms let two promises be compared when they don't measure quite the same thing.
type Term struct {
	// Subject is the column or SQL that is tested.
	Subject string `json:"subject,omitempty"`
	// Test is a comparison such as >=, a contract.RuleKind, or one of the tests below.
	Test   string   `json:"test"`
	Values []string `json:"values,omitempty"`
}

const (
	// testHolds is a condition that isn't understood, and so follows only from itself.
	testHolds = "holds"
	// testUnique says that the columns in Values are a key.
	testUnique = "unique"
	// testUniqueWithNulls is testUnique where a NULL can repeat like any value.
	testUniqueWithNulls = "unique with nulls"
)

// termsOf returns what a check asks of each row, apart from its filter. It returns nil for any other sort of check.
func termsOf(d *warehouse.Dialect, check checks.Check) []Term {
	clause := check.Clause
	if clause.UntestableReason != "" || check.Fault != "" || clause.Query != "" || clause.IfParentPresent {
		return nil
	}

	columns := subjectsOf(d, clause.Columns)
	subject := strings.Join(columns, ", ")
	switch {
	case clause.NullIsValue && clause.Rule != nil:
		return append(ruleTerms(d, subject, *clause.Rule), Term{Subject: subject, Test: string(contract.Present)})
	case clause.NullIsValue && clause.Kind == contract.Unique:
		return []Term{{Test: testUnique, Values: columns}, {Test: testUniqueWithNulls, Values: columns}}
	case clause.Rule != nil:
		return ruleTerms(d, subject, *clause.Rule)
	case clause.Kind == contract.Check:
		return conditionTerms(d, clause.Expression)
	case clause.Kind == contract.NotNull:
		return []Term{{Subject: subject, Test: string(contract.Present)}}
	case clause.Kind == contract.Unique:
		return []Term{{Test: testUnique, Values: columns}}
	case clause.Kind == contract.ForeignKey && clause.Parent != nil:
		target := append(subjectsOf(d, clause.Parent.Columns), clause.Parent.Table.String())
		return []Term{{Subject: subject, Test: string(contract.ForeignKey), Values: target}}
	}
	return nil
}

func subjectsOf(d *warehouse.Dialect, names []contract.Name) []string {
	var subjects []string
	for _, name := range names {
		switch {
		case name.SQL:
			subjects = append(subjects, "("+d.Normalize(name.Text)+")")
		case d.IgnoresCase:
			subjects = append(subjects, strings.ToLower(name.Text))
		default:
			subjects = append(subjects, d.Fold(name))
		}
	}
	return subjects
}

func ruleTerms(d *warehouse.Dialect, subject string, rule contract.Rule) []Term {
	if rule.Test == contract.Length {
		subject = "length of " + subject
	}

	var terms []Term
	for _, bound := range rule.Bounds {
		isNumber := rule.Numeric || rule.Test == contract.Length || bound.Value.Bare
		terms = append(terms, Term{Subject: subject, Test: bound.Op, Values: []string{boundOf(bound.Value, isNumber)}})
	}
	if len(terms) > 0 {
		return terms
	}

	term := Term{Subject: subject, Test: string(rule.Test)}
	for _, value := range rule.Values {
		if value.SQL {
			value.Text = "(" + d.Normalize(value.Text) + ")"
		}
		term.Values = append(term.Values, value.Text)
	}
	if rule.Pattern != "" {
		term.Values = []string{rule.Pattern}
	}
	return []Term{term}
}

// boundOf writes a bound as compareBounds reads it: a number or SQL as it is, and a time or other text in quotes.
func boundOf(value contract.Literal, isNumber bool) string {
	switch {
	case value.Time != "":
		return "'" + value.Time + "'"
	case isNumber, value.SQL:
		return value.Text
	}
	return "'" + value.Text + "'"
}

// impliesAll reports whether each of wanted is sure to hold wherever all of given do.
func impliesAll(given, wanted []Term) bool {
	return !slices.ContainsFunc(wanted, func(term Term) bool { return !slices.ContainsFunc(given, term.followsFrom) })
}

// followsFrom reports whether the term is sure to hold wherever other does. When in doubt the answer is no.
func (t Term) followsFrom(other Term) bool {
	if t.Subject != other.Subject {
		return false
	}
	if t.Test == other.Test && slices.Equal(t.Values, other.Values) {
		return true
	}

	switch t.Test {
	case "<", "<=", ">", ">=":
		return t.boundFollowsFrom(other)
	case string(contract.In), testUnique, testUniqueWithNulls:
		return t.Test == other.Test && isSubset(other.Values, t.Values)
	case string(contract.NotIn), string(contract.Present):
		excludes := other.Test == t.Test || other.Test == string(contract.Present)
		return excludes && isSubset(t.Values, other.Values)
	case string(contract.MultipleOf):
		return t.Test == other.Test && divides(t.Values[0], other.Values[0])
	}
	return false
}

func (t Term) boundFollowsFrom(other Term) bool {
	side := t.Test[:1]
	if !slices.Contains([]string{side, side + "=", "="}, other.Test) {
		return false
	}
	order, isOrdered := compareBounds(other.Values[0], t.Values[0])
	switch {
	case !isOrdered:
		return false
	case order == 0:
		return t.Test != side || other.Test == side
	}
	return (order < 0) == (side == "<")
}

// compareBounds orders two numbers or two times. Other bounds are in order only if they are the same.
func compareBounds(a, b string) (order int, isOrdered bool) {
	numberA, isNumberA := contract.ParseNumber(a)
	numberB, isNumberB := contract.ParseNumber(b)
	if isNumberA && isNumberB {
		return numberA.Cmp(numberB), true
	}

	timeA, isTimeA := parseQuotedTime(a)
	timeB, isTimeB := parseQuotedTime(b)
	if isTimeA && isTimeB {
		return timeA.Compare(timeB), true
	}
	return 0, a == b
}

func parseQuotedTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339, time.TimeOnly} {
		if at, err := time.Parse("'"+layout+"'", text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func divides(divisor, multiple string) bool {
	a, isNumberA := contract.ParseNumber(divisor)
	b, isNumberB := contract.ParseNumber(multiple)
	return isNumberA && isNumberB && a.Sign() != 0 && new(big.Rat).Quo(b, a).IsInt()
}

func isSubset(part, whole []string) bool {
	inWhole := make(map[string]bool, len(whole))
	for _, item := range whole {
		inWhole[item] = true
	}
	return !slices.ContainsFunc(part, func(item string) bool { return !inWhole[item] })
}
