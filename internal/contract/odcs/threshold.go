package odcs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// operator is a key that limits a rule's result.
type operator struct {
	key string
	// ops has one comparison for each number that the key takes.
	ops     []string
	forbids bool
}

var operators = []operator{
	{key: "mustBe", ops: []string{"="}},
	{key: "mustNotBe", ops: []string{"<>"}},
	{key: "mustBeGreaterThan", ops: []string{">"}},
	{key: "mustBeGreaterOrEqualTo", ops: []string{">="}},
	{key: "mustBeLessThan", ops: []string{"<"}},
	{key: "mustBeLessOrEqualTo", ops: []string{"<="}},
	// The standard leaves out both ends.
	{key: "mustBeBetween", ops: []string{">", "<"}},
	{key: "mustNotBeBetween", ops: []string{">", "<"}, forbids: true},
}

// readThresholds returns nil if there is no operator, or one has no number.
func readThresholds(rule *document.Value) []contract.Threshold {
	unit := readUnit(rule)

	var thresholds []contract.Threshold
	usable := true
	for _, op := range operators {
		// Every key is asked for, even after an unusable one, so that none is reported as misspelt.
		given := rule.Get(op.key)
		if !given.IsSet() || !usable {
			continue
		}
		threshold := contract.Threshold{Unit: unit, Forbids: op.forbids}
		threshold.Bounds, usable = op.readBounds(given.OneOrMany())
		thresholds = append(thresholds, threshold)
	}

	if !usable {
		return nil
	}
	return thresholds
}

func readUnit(rule *document.Value) contract.Unit {
	unit := rule.Get("unit")
	word := strings.ToLower(unit.Word())
	if strings.HasPrefix(word, "percent") || word == "%" || word == "pct" {
		return contract.Percent
	}
	if !slices.Contains([]string{"", "rows", "row", "count"}, word) && !rule.Get("query").IsSet() {
		unit.Warnf("unknown unit %q is read as rows %s", word, problem.Hint(word, []string{"rows", "percent"}))
	}
	return contract.Count
}

var booleanNumbers = map[string]string{"true": "1", "false": "0"}

// readBounds reports false unless values has exactly one number for each of the operator's comparisons.
func (o operator) readBounds(values []*document.Value) ([]contract.Bound, bool) {
	if len(values) != len(o.ops) {
		return nil, false
	}

	var bounds []contract.Bound
	for i, value := range values {
		text := strings.ReplaceAll(value.Word(), "_", "")
		text = cmp.Or(booleanNumbers[strings.ToLower(text)], text)
		if _, isNumber := contract.ParseNumber(text); !isNumber {
			return nil, false
		}
		bounds = append(bounds, contract.Bound{Op: o.ops[i], Value: contract.Literal{Text: text}})
	}
	return bounds, true
}
