package contract

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// Rule is a condition on one value. Each warehouse gets its own SQL for it, with the same meaning.
type Rule struct {
	Test Test
	// Bounds must all hold, for Range and Length.
	Bounds []Bound
	// Values are the list for the tests that take one, or the one divisor of MultipleOf.
	Values []Literal
	// Pattern is a regular expression that is searched for.
	Pattern string
	// Escaped means that Pattern was written to go inside an SQL string, as dbt_expectations takes it.
	Escaped bool
}

// Test is a kind of Rule. NULL passes all but Present.
type Test string

// The tests.
const (
	Range      Test = "value"
	Length     Test = "length"
	In         Test = "in"
	NotIn      Test = "not in"
	Present    Test = "neither NULL nor in"
	Matches    Test = "matches"
	NotMatches Test = "does not match"
	MultipleOf Test = "multiple of"
	NotBlank   Test = "not blank"
)

// Literal is a value from a contract. It is data, unless SQL is set.
type Literal struct {
	Text string
	// Bare is set for a number or boolean, as opposed to text that looks like one.
	Bare bool
	SQL  bool
}

// Bound compares with a value. Op is one of = <> < <= > >=.
type Bound struct {
	Op    string
	Value Literal
}

func (b Bound) String() string { return b.Op + " " + b.Value.Text }

// String is the same for rules that mean the same.
func (r *Rule) String() string {
	var parts []string
	for _, value := range r.Values {
		parts = append(parts, value.Text)
	}
	slices.Sort(parts)
	for _, bound := range r.Bounds {
		parts = append(parts, bound.String())
	}
	return strings.TrimSpace(string(r.Test) + " " + strings.Join(slices.Compact(parts), ", ") + r.Pattern)
}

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
	// The number is acceptable when all of Bounds hold. With Forbids, it is when they don't.
	Bounds  []Bound
	Forbids bool
	Unit    Unit
	// Severity is empty for the clause's own.
	Severity Severity
}

// AnyFailure is the threshold of a clause that states none.
func AnyFailure() Threshold { return Threshold{Bounds: []Bound{{"=", Literal{Text: "0"}}}} }

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// Number reads decimal text exactly.
func Number(text string) (*big.Rat, bool) {
	if !decimal.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// BrokenBy compares exactly, so nothing hides in rounding.
func (t Threshold) BrokenBy(n *big.Rat) bool {
	holds := !slices.ContainsFunc(t.Bounds, func(b Bound) bool {
		limit, ok := Number(b.Value.Text)
		return !ok || !slices.Contains([][]string{{"<", "<=", "<>"}, {"=", "<=", ">="}, {">", ">=", "<>"}}[n.Cmp(limit)+1], b.Op)
	})
	return holds == t.Forbids
}

func (t Threshold) String() string {
	parts := make([]string, len(t.Bounds))
	for i, bound := range t.Bounds {
		if parts[i] = bound.String(); t.Unit == Percent {
			parts[i] += "%"
		}
	}
	if t.Forbids {
		return "must not be " + strings.Join(parts, " and ")
	}
	return "must be " + strings.Join(parts, " and ")
}

var personalWord = regexp.MustCompile(`(?i)(^|[^a-z])(pii|phi|pci|personal|sensitive|confidential|restricted|classified|secret|gdpr)($|[^a-z])`)

// SaysPersonal reports whether any of some tags or keys marks data that must not be sampled.
func SaysPersonal(words ...string) bool { return slices.ContainsFunc(words, personalWord.MatchString) }

// Classified reports whether a classification keeps data from being sampled. Any but public does.
func Classified(classification string) bool {
	return !slices.Contains([]string{"", "public", "none", "unclassified"}, strings.ToLower(classification))
}
