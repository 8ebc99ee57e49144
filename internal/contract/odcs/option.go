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

// testedOptions are the logicalTypeOptions that limit a single value.
var testedOptions = []string{
	"minLength", "maxLength", "pattern", "format",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
}

// readOption returns the clauses of one of a property's logicalTypeOptions.
func readOption(option document.Entry, property *document.Value, column contract.Name) []contract.Clause {
	v := option.Value
	if !v.IsSet() || v.IsMapping() {
		return []contract.Clause{{
			Kind:             contract.Other,
			Expression:       option.Key,
			UntestableReason: "it has no plain value",
		}}
	}

	switch strings.ToLower(option.Key) {
	case "minlength":
		return lengthCheck(">=", v)
	case "maxlength":
		return lengthCheck("<=", v)
	case "pattern":
		return ruleCheck(&contract.Rule{Test: contract.Matches, Pattern: v.Text()})
	case "minimum", "exclusiveminimum":
		return readLimit(option, property, "minimum", ">")
	case "maximum", "exclusivemaximum":
		return readLimit(option, property, "maximum", "<")
	case "multipleof":
		return readMultipleOf(v)
	case "format":
		if rule := formatRule(strings.ToLower(v.Word())); rule != nil {
			return ruleCheck(rule)
		}
		return untestableOption(option, "this format says how a value is written, which a stored value doesn't show")
	case "required":
		return readRequiredFields(v, column)
	case "timezone", "defaulttimezone":
		return untestableOption(option, "it says how to read the values, and freshness follows it")
	case "minitems", "maxitems", "uniqueitems", "minproperties", "maxproperties":
		return untestableOption(option, "limits on the size of arrays and objects are not supported; use SQL")
	}
	v.Warnf("unknown option %q is not tested %s", option.Key, problem.Hint(option.Key, testedOptions))
	return untestableOption(option, "ODCS has no such option")
}

func ruleCheck(rule *contract.Rule) []contract.Clause {
	return []contract.Clause{{Kind: contract.Check, Rule: rule}}
}

func lengthCheck(op string, limit *document.Value) []contract.Clause {
	return ruleCheck(&contract.Rule{Test: contract.Length, Bounds: []contract.Bound{{Op: op, Value: literal(limit)}}})
}

func untestableOption(option document.Entry, why string) []contract.Clause {
	written := strings.TrimSpace(option.Key + " " + strings.Join(option.Value.Words(), " "))
	return []contract.Clause{{Kind: contract.Other, Expression: written, UntestableReason: why}}
}

// readLimit reads the inclusive or exclusive option of one side, which is "minimum" or "maximum".
// In ODCS 3.0 the exclusive option is a flag on the inclusive one. Since 3.1 it is a bound of its own.
func readLimit(option document.Entry, property *document.Value, side, strictOp string) []contract.Clause {
	options := property.Get("logicalTypeOptions")
	exclusive, isFlag := options.Get("exclusive" + side).ToGo().(bool)
	limit := options.Get(side)
	switch {
	case !isFlag && strings.ToLower(option.Key) != side:
		return rangeCheck(strictOp, option.Value, property)
	case !limit.IsSet():
		return untestableOption(option, "it qualifies a "+side+" that isn't given")
	case exclusive:
		return rangeCheck(strictOp, limit, property)
	default:
		return rangeCheck(strictOp+"=", limit, property)
	}
}

// rangeCheck reads a bound as a number or a date, by the property's logical type or else by how it is written.
func rangeCheck(op string, limit, property *document.Value) []contract.Clause {
	value := literal(limit)
	if value.Bare {
		value.Text = strings.ReplaceAll(value.Text, "_", "")
	}
	rule := &contract.Rule{Test: contract.Range, Bounds: []contract.Bound{{Op: op, Value: value}}}

	logical := strings.ToLower(property.Get("logicalType").Word())
	format := property.Get("logicalTypeOptions").Get("format").Word()
	_, isDateFormat := goLayout(format)
	_, isNumber := contract.ParseNumber(value.Text)
	switch {
	case logical == "integer", logical == "number":
		rule.Numeric = true
	case logical == "date", logical == "timestamp", isDateFormat, logical == "" && !isNumber:
		readDate(rule, limit, format)
	default:
		rule.Numeric = isNumber && value.Bare
	}
	return ruleCheck(rule)
}

// maxDivisorDecimals is the most digits after the point that every warehouse can keep.
const maxDivisorDecimals = 37

func readMultipleOf(v *document.Value) []contract.Clause {
	n, ok := contract.ParseNumber(strings.ReplaceAll(v.Word(), "_", ""))
	if !ok || n.Sign() <= 0 {
		v.Errorf("multipleOf needs a number above zero")
		return nil
	}
	decimals, _ := n.FloatPrec()
	if decimals > maxDivisorDecimals {
		v.Errorf("multipleOf has more than %d digits after the point; round it", maxDivisorDecimals)
		return nil
	}
	divisor := n.FloatString(decimals)
	return ruleCheck(&contract.Rule{Test: contract.MultipleOf, Values: []contract.Literal{{Text: divisor}}})
}

// readRequiredFields reads the list of fields that a struct column must have.
func readRequiredFields(v *document.Value, column contract.Name) []contract.Clause {
	var clauses []contract.Clause
	for _, field := range v.Words() {
		clauses = append(clauses, contract.Clause{
			Kind:            contract.NotNull,
			Columns:         []contract.Name{{Text: column.Text + "." + field}},
			IfParentPresent: true,
		})
	}
	return clauses
}

const octetPattern = `(25[0-5]|2[0-4]\d|1?\d?\d)`

var (
	integerFormat  = regexp.MustCompile(`^([iu])(8|16|32|64)$`)
	formatPatterns = map[string]string{
		"email": `^[^@\s]+@[^@\s]+\.[^@\s]+$`,
		"uuid":  `(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		"uri":   `^[A-Za-z][A-Za-z0-9+.-]*:\S+$`,
		"ipv4":  `^(` + octetPattern + `\.){3}` + octetPattern + `$`,
	}
)

// formatRule returns the rule for a format such as i32 or email, or nil if the format can't be tested.
func formatRule(format string) *contract.Rule {
	if m := integerFormat.FindStringSubmatch(format); m != nil {
		bits, _ := strconv.Atoi(m[2])
		return integerRange(uint(bits), m[1] == "i")
	}
	if pattern, known := formatPatterns[format]; known {
		return &contract.Rule{Test: contract.Matches, Pattern: pattern}
	}
	return nil
}

// integerRange returns the rule that a value fits in an integer of that many bits.
func integerRange(bits uint, signed bool) *contract.Rule {
	one := big.NewInt(1)
	size := new(big.Int).Lsh(one, bits)
	minimum := new(big.Int)
	if signed {
		minimum.Neg(new(big.Int).Rsh(size, 1))
	}
	maximum := new(big.Int).Add(minimum, size)
	maximum.Sub(maximum, one)

	bounds := []contract.Bound{{Op: ">=", Value: contract.Literal{Text: minimum.String(), Bare: true}}}
	// BigQuery has no literal for the maximum of u64, and no value over it.
	if maximum.IsInt64() {
		bounds = append(bounds, contract.Bound{Op: "<=", Value: contract.Literal{Text: maximum.String(), Bare: true}})
	}
	return &contract.Rule{Test: contract.Range, Bounds: bounds, Numeric: true}
}
