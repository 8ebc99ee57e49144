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
		var threshold contract.Threshold
		threshold, usable = op.read(given.OneOrMany(), unit)
		if threshold.Unit != unit && rule.Get("unit").IsSet() {
			given.Errorf("this is a percentage, but the rule's unit is not; write unit: percent, or remove the %%")
		}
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

// read reports false unless values has exactly one number for each of the operator's comparisons.
// A number such as 5% makes the threshold a percentage, whatever the unit.
func (o operator) read(values []*document.Value, unit contract.Unit) (contract.Threshold, bool) {
	threshold := contract.Threshold{Unit: unit, Forbids: o.forbids}
	if len(values) != len(o.ops) {
		return threshold, false
	}

	var withoutSign *document.Value
	for i, value := range values {
		text, isPercent := strings.CutSuffix(strings.ReplaceAll(value.Word(), "_", ""), "%")
		text = strings.TrimSpace(cmp.Or(booleanNumbers[strings.ToLower(text)], text))
		n, isNumber := contract.ParseNumber(text)
		switch {
		case !isNumber:
			return threshold, false
		case isPercent:
			threshold.Unit = contract.Percent
		case n.Sign() != 0:
			withoutSign = value
		}
		threshold.Bounds = append(threshold.Bounds, contract.Bound{Op: o.ops[i], Value: contract.Literal{Text: text}})
	}

	if threshold.Unit != unit && withoutSign != nil {
		withoutSign.Errorf("only one end of this range is a percentage; write %% after both, or after neither")
	}
	return threshold, true
}

// hasOperator reports whether a rule tries to state a limit, even under a misspelt key.
func hasOperator(rule *document.Value) bool {
	return slices.ContainsFunc(rule.Entries(), func(e document.Entry) bool {
		return strings.HasPrefix(strings.ToLower(e.Key), "must")
	})
}
