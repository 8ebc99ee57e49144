package odcs

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// readOption returns the clauses of one of a property's logicalTypeOptions.
func readOption(option document.Entry, all *document.Value, column contract.Name) []contract.Clause {
	v, key := option.Value, strings.ToLower(option.Key)
	check := func(rule contract.Rule) []contract.Clause {
		return []contract.Clause{{Kind: contract.Check, Rule: &rule}}
	}
	bound := func(test contract.Test, op string, v *document.Value) []contract.Clause {
		return check(contract.Rule{Test: test, Bounds: []contract.Bound{{Op: op, Value: literal(v)}}})
	}
	other := func(why string) []contract.Clause {
		return []contract.Clause{{Kind: contract.Other, Expression: strings.TrimSpace(option.Key + " " + strings.Join(v.Words(), " ")), Untestable: why}}
	}
	if !v.IsSet() || v.IsMapping() {
		return []contract.Clause{{Kind: contract.Other, Expression: option.Key, Untestable: "it has no plain value"}}
	}
	switch key {
	case "minlength":
		return bound(contract.Length, ">=", v)
	case "maxlength":
		return bound(contract.Length, "<=", v)
	case "pattern":
		return check(contract.Rule{Test: contract.Matches, Pattern: v.Text()})
	case "minimum", "maximum", "exclusiveminimum", "exclusivemaximum":
		side := strings.TrimPrefix(key, "exclusive")
		op := map[string]string{"minimum": ">", "maximum": "<"}[side]
		// In 3.0 the exclusive ones are flags on the others, and since 3.1 bounds of their own.
		exclusive, isFlag := all.Get("exclusive" + side).ToGo().(bool)
		switch limit := all.Get(side); {
		case !isFlag && key != side:
			return bound(contract.Range, op, v)
		case !limit.IsSet():
			return other("it qualifies a " + side + " that isn't given")
		case exclusive:
			return bound(contract.Range, op, limit)
		default:
			return bound(contract.Range, op+"=", limit)
		}
	case "multipleof":
		if n, ok := contract.Number(v.Word()); ok && n.Sign() > 0 {
			return check(contract.Rule{Test: contract.MultipleOf, Values: []contract.Literal{{Text: strings.TrimSuffix(strings.TrimRight(n.FloatString(9), "0"), ".")}}})
		}
		v.Errorf("multipleOf needs a number above zero")
		return nil
	case "format":
		if rule := formatRule(strings.ToLower(v.Word())); rule != nil {
			return check(*rule)
		}
		return other("this format says how a value is written, which a stored value doesn't show")
	case "required":
		var clauses []contract.Clause
		for _, field := range v.Words() {
			clauses = append(clauses, contract.Clause{Kind: contract.NotNull, Columns: []contract.Name{{Text: column.Text + "." + field}}, IfParentPresent: true})
		}
		return clauses
	case "timezone", "defaulttimezone":
		return other("it says how to read the values, and freshness follows it")
	case "minitems", "maxitems", "uniqueitems", "minproperties", "maxproperties":
		return other("limits on the size of arrays and objects are not supported; use SQL")
	}
	v.Warnf("unknown option %q is not tested %s", option.Key, problem.Hint(option.Key, []string{
		"minLength", "maxLength", "pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	}))
	return other("ODCS has no such option")
}

var integerFormat = regexp.MustCompile(`^([iu])(8|16|32|64)$`)

func formatRule(format string) *contract.Rule {
	if m := integerFormat.FindStringSubmatch(format); m != nil {
		bits, _ := strconv.Atoi(m[2])
		least, span := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(bits))
		if m[1] == "i" {
			least.Neg(new(big.Int).Rsh(span, 1))
		}
		most := span.Add(span, least).Sub(span, big.NewInt(1))
		if !most.IsInt64() {
			// BigQuery has no literal for it, and no value over it.
			return &contract.Rule{Test: contract.Range, Bounds: []contract.Bound{{Op: ">=", Value: contract.Literal{Text: "0", Bare: true}}}}
		}
		return &contract.Rule{Test: contract.Range, Bounds: []contract.Bound{
			{Op: ">=", Value: contract.Literal{Text: least.String(), Bare: true}}, {Op: "<=", Value: contract.Literal{Text: most.String(), Bare: true}},
		}}
	}
	const octet = `(25[0-5]|2[0-4]\d|1?\d?\d)`
	if pattern, known := map[string]string{
		"email": `^[^@\s]+@[^@\s]+\.[^@\s]+$`,
		"uuid":  `(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		"uri":   `^[A-Za-z][A-Za-z0-9+.-]*:\S+$`,
		"ipv4":  `^(` + octet + `\.){3}` + octet + `$`,
	}[format]; known {
		return &contract.Rule{Test: contract.Matches, Pattern: pattern}
	}
	return nil
}
