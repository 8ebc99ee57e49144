package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

var (
	comparisonPattern = regexp.MustCompile(`^\s*(<=|>=|<>|!=|==?|<|>)\s*(-?[\d.]+)\s*$`)
	betweenPattern    = regexp.MustCompile(`(?i)^\s*between\s+(-?[\d.]+)\s+and\s+(-?[\d.]+)\s*$`)
)

// severity returns Warn, or "" for the contract's severity. A manifest can't say whether error was stated.
func (t test) severity() contract.Severity {
	if contract.ReadSeverity(t.jinja.ifRendered(t.config.Get("severity"), "error")) == contract.Warn {
		return contract.Warn
	}
	return ""
}

// thresholds reads warn_if, error_if and limit. It returns none for dbt's defaults.
func (t test) thresholds(severity contract.Severity) (thresholds []contract.Threshold, understood bool) {
	warnIf, ok := t.threshold("warn_if")
	if !ok {
		return nil, false
	}
	warnIf.Severity = contract.Warn
	errorIf, ok := t.threshold("error_if")
	if !ok {
		return nil, false
	}

	limit, ok := t.limit()
	if !ok {
		return nil, false
	}
	if t.countsRows() {
		warnIf.Cap = limit
		errorIf.Cap = limit
	}

	thresholds = []contract.Threshold{warnIf}
	// At severity warn, dbt never looks at error_if.
	if severity != contract.Warn {
		thresholds = append(thresholds, errorIf)
	}

	// Under the default condition, only a limit of 0 changes a verdict.
	isStated := func(threshold contract.Threshold) bool {
		return threshold.Bounds[0].String() != "<> 0" || (threshold.Cap != nil && *threshold.Cap == 0)
	}
	if !slices.ContainsFunc(thresholds, isStated) {
		return nil, true
	}
	return thresholds, true
}

// defaultMeasure is dbt's default for fail_calc.
const defaultMeasure = "count(*)"

// measure is the aggregate that gives the test's number from its rows.
func (t test) measure() string { return cmp.Or(t.config.Get("fail_calc").Word(), defaultMeasure) }

func (t test) countsRows() bool { return strings.EqualFold(t.measure(), defaultMeasure) }

// limit returns the most rows that dbt takes from the test, or nil for all. It reports false for what is no count.
func (t test) limit() (*int64, bool) {
	v := t.jinja.ifRendered(t.config.Get("limit"), "no limit")
	if !v.IsSet() {
		return nil, true
	}
	text, _ := pythonText(v)
	limit, err := strconv.ParseInt(text, 10, 64)
	return &limit, err == nil && limit >= 0
}

// limitedQuery returns the compiled SQL. Only a fail_calc needs the limit in it: a count is capped by its threshold,
// so that the result can still say how many rows fail.
func (t test) limitedQuery() string {
	limit, _ := t.limit()
	if limit == nil || t.countsRows() {
		return t.compiled
	}
	return t.compiled + "\nlimit " + strconv.FormatInt(*limit, 10)
}

// threshold reads the condition under key. It reports false unless that is a plain comparison with numbers.
func (t test) threshold(key string) (contract.Threshold, bool) {
	const defaultCondition = "!= 0"
	condition := cmp.Or(t.jinja.ifRendered(t.config.Get(key), defaultCondition).Word(), defaultCondition)
	bounds := parseCondition(condition)
	for _, bound := range bounds {
		if _, isNumber := contract.ParseNumber(bound.Value.Text); !isNumber {
			return contract.Threshold{}, false
		}
	}
	return contract.Threshold{Bounds: bounds, Forbids: true}, bounds != nil
}

var standardOperators = map[string]string{"!=": "<>", "==": "="}

// parseCondition reads text such as ">100" or "between 1 and 5". It returns nil for anything else.
func parseCondition(text string) []contract.Bound {
	if m := comparisonPattern.FindStringSubmatch(text); m != nil {
		op := cmp.Or(standardOperators[m[1]], m[1])
		return []contract.Bound{{Op: op, Value: contract.Literal{Text: m[2]}}}
	}
	if m := betweenPattern.FindStringSubmatch(text); m != nil {
		return []contract.Bound{
			{Op: ">=", Value: contract.Literal{Text: m[1]}},
			{Op: "<=", Value: contract.Literal{Text: m[2]}},
		}
	}
	return nil
}
