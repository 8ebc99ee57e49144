package dbt

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// builder makes the clause of a test that is run without dbt's SQL, so that it can join the table's scan.
type builder struct {
	scope
	node *node
	test
	clause contract.Clause
	// obstacle says why that can't be done after all.
	obstacle string
}

// nativeTests are by name alone, since dbt 2.0's manifest leaves out the package.
func nativeTests() map[string]func(*builder) {
	notNull := func(b *builder) { b.on(contract.NotNull) }
	unique := func(b *builder) { b.on(contract.Unique) }
	return map[string]func(*builder){
		"not_null":        notNull,
		"unique":          unique,
		"accepted_values": func(b *builder) { b.listed(contract.AcceptedValues, contract.In, "values", "quote") },
		"relationships":   (*builder).relationship,

		"unique_combination_of_columns": func(b *builder) { b.key("combination_of_columns") },
		"accepted_range":                func(b *builder) { b.rule(b.between(contract.Range, !b.args.Get("inclusive").Bool(true))) },
		"expression_is_true":            (*builder).expression,
		"not_empty_string":              (*builder).notEmpty,
		"not_accepted_values":           func(b *builder) { b.listed(contract.Check, contract.NotIn, "values", "quote") },
		"recency":                       (*builder).recency,

		"expect_column_values_to_not_be_null":       expectation(notNull),
		"expect_column_values_to_be_unique":         expectation(unique),
		"expect_column_values_to_be_between":        expectation(func(b *builder) { b.rule(b.between(contract.Range, b.args.Get("strictly").Bool(false))) }),
		"expect_column_value_lengths_to_be_between": expectation(func(b *builder) { b.rule(b.between(contract.Length, b.args.Get("strictly").Bool(false))) }),
		"expect_column_value_lengths_to_equal":      expectation(func(b *builder) { b.rule(b.equal(contract.Length)) }),
		"expect_column_values_to_match_regex":       expectation(func(b *builder) { b.pattern(contract.Matches) }),
		"expect_column_values_to_not_match_regex":   expectation(func(b *builder) { b.pattern(contract.NotMatches) }),
		"expect_column_values_to_be_in_set":         expectation(func(b *builder) { b.listed(contract.AcceptedValues, contract.In, "value_set", "quote_values") }),
		"expect_column_values_to_not_be_in_set":     expectation(func(b *builder) { b.listed(contract.Check, contract.NotIn, "value_set", "quote_values") }),
		"expect_table_row_count_to_be_between":      expectation(func(b *builder) { b.rowCount(b.between(contract.Range, b.args.Get("strictly").Bool(false))) }),
		"expect_table_row_count_to_equal":           expectation(func(b *builder) { b.rowCount(b.equal(contract.Range)) }),
	}
}

// expectation adds the row_condition that all of dbt_expectations' tests take.
func expectation(build func(*builder)) func(*builder) {
	return func(b *builder) {
		b.narrow("row_condition")
		build(b)
	}
}

func (b *builder) giveUp(why string) { b.obstacle = cmp.Or(b.obstacle, why) }

func (b *builder) narrow(argument string) {
	if condition := b.sql(b.args.Get(argument)); condition != "" && b.clause.Filter != "" {
		b.clause.Filter = "(" + b.clause.Filter + "\n) AND (" + condition + "\n)"
	} else if condition != "" {
		b.clause.Filter = condition
	}
}

var callInSQL = regexp.MustCompile(`\{\{-?\s*(ref|source)\s*\([^()]*\)\s*-?\}\}`)

// sql returns a fragment with the tables that it refers to written out.
func (b *builder) sql(v *document.Value) string {
	if v.IsSet() && !v.IsScalar() {
		b.giveUp("an argument is not a single value")
		return ""
	}
	text := callInSQL.ReplaceAllStringFunc(thisPattern.ReplaceAllString(v.Word(), contract.ThisTable), func(call string) string {
		ref, _, _ := cutReference(call)
		if found := b.find(b.node, ref); found != nil && found.contract.NoTable == "" && plainPath.MatchString(found.contract.Table.String()) {
			return found.contract.Table.String()
		}
		return call
	})
	if hasJinja(strings.ReplaceAll(text, contract.ThisTable, "")) {
		b.giveUp("it holds Jinja that only dbt can render")
	}
	return text
}

// plainPath is a table's name that means the same with or without quotes.
var plainPath = regexp.MustCompile(`^[a-z0-9_.]+$`)

func (b *builder) need(argument string) *document.Value {
	v := b.args.Get(argument)
	if !v.IsSet() {
		b.giveUp("it has no " + argument)
	}
	return v
}

func (b *builder) on(kind contract.Kind) {
	if b.clause.Kind = kind; b.column == "" || hasJinja(b.column) {
		b.giveUp("it names no plain column")
	}
	b.clause.Columns = b.node.spell([]contract.Name{operand(b.column)})
}

func (b *builder) rule(rule *contract.Rule) {
	b.on(contract.Check)
	b.clause.Rule = rule
}

func (b *builder) key(argument string) {
	b.clause.Kind = contract.Unique
	quoted := b.args.Get("quote_columns").Bool(false)
	for _, item := range b.list(argument) {
		name := operand(b.sql(item))
		name.Quoted = name.Quoted || quoted
		b.clause.Columns = append(b.clause.Columns, b.node.spell([]contract.Name{name})...)
	}
}

func (b *builder) list(argument string) []*document.Value {
	v := b.need(argument)
	if !v.IsList() || len(v.Items()) == 0 {
		b.giveUp("its " + argument + " is not a plain list")
		return nil
	}
	return v.Items()
}

var sqlString = regexp.MustCompile(`^'((?:[^'\\]|'')*)'$`)

// unquoted reads a value that dbt pastes into SQL as it is.
func (b *builder) unquoted(v *document.Value) contract.Literal {
	text := b.sql(v)
	if m := sqlString.FindStringSubmatch(text); m != nil {
		return contract.Literal{Text: strings.ReplaceAll(m[1], "''", "'")}
	}
	_, isNumber := contract.Number(text)
	bare := isNumber || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	return contract.Literal{Text: text, Bare: bare, SQL: !bare}
}

func (b *builder) listed(kind contract.Kind, test contract.Test, argument, quoteArgument string) {
	rule, quoted := &contract.Rule{Test: test}, b.args.Get(quoteArgument).Bool(true)
	for _, item := range b.list(argument) {
		switch b.sql(item); {
		case !item.IsScalar():
		case quoted:
			rule.Values = append(rule.Values, contract.Literal{Text: item.Text(), Bare: !item.IsString()})
		case !strings.EqualFold(item.Word(), "null"):
			rule.Values = append(rule.Values, b.unquoted(item))
		}
	}
	b.rule(rule)
	b.clause.Kind = kind
}

func (b *builder) between(test contract.Test, strictly bool) *contract.Rule {
	rule, orEqual := &contract.Rule{Test: test}, "="
	if strictly {
		orEqual = ""
	}
	for _, side := range [][2]string{{"min_value", ">"}, {"max_value", "<"}} {
		if v := b.args.Get(side[0]); v.IsSet() {
			rule.Bounds = append(rule.Bounds, contract.Bound{Op: side[1] + orEqual, Value: b.unquoted(v)})
		}
	}
	if rule.Bounds == nil {
		b.giveUp("it has neither min_value nor max_value")
	}
	return rule
}

func (b *builder) equal(test contract.Test) *contract.Rule {
	return &contract.Rule{Test: test, Bounds: []contract.Bound{{Op: "=", Value: b.unquoted(b.need("value"))}}}
}

func (b *builder) rowCount(rule *contract.Rule) {
	for _, bound := range rule.Bounds {
		if _, isNumber := contract.Number(bound.Value.Text); !isNumber || b.clause.Thresholds != nil {
			b.giveUp("its bounds are not plain numbers")
		}
	}
	b.clause.Kind, b.clause.Thresholds = contract.RowCount, []contract.Threshold{{Bounds: rule.Bounds}}
}

func (b *builder) pattern(test contract.Test) {
	regex := b.need("regex")
	b.sql(regex)
	rule := &contract.Rule{Test: test, Pattern: regex.Text(), Escaped: !b.args.Get("is_raw").Bool(false)}
	if flags := b.args.Get("flags").Word(); flags == "i" {
		rule.Pattern = "(?i)" + rule.Pattern
	} else if flags != "" && flags != "c" {
		b.giveUp("its flags are not understood")
	}
	b.rule(rule)
}

func (b *builder) notEmpty() {
	if b.args.Get("trim_whitespace").Bool(true) {
		b.rule(&contract.Rule{Test: contract.NotBlank})
		return
	}
	b.rule(&contract.Rule{Test: contract.Length, Bounds: []contract.Bound{{Op: ">", Value: contract.Literal{Text: "0"}}}})
}

func (b *builder) expression() {
	b.narrow("condition")
	b.clause.Kind, b.clause.Expression = contract.Check, b.sql(b.need("expression"))
	if b.column != "" {
		// On a column, the expression is what follows its name.
		b.clause.Expression = b.column + " " + b.clause.Expression
		if name := operand(b.column); !name.SQL {
			b.clause.Columns = b.node.spell([]contract.Name{name})
		}
	}
}

func (b *builder) relationship() {
	b.on(contract.ForeignKey)
	to, field := b.need("to"), b.sql(b.need("field"))
	if b.obstacle != "" || !to.IsScalar() {
		b.giveUp("its target is not a single value")
		return
	}
	var why string
	if b.clause.Parent, why = b.parent(b.node, parseTarget(to.Word(), []contract.Name{operand(field)}, "")); why == "" {
		return
	}
	if b.compiled != "" {
		b.giveUp(why)
		return
	}
	b.clause.Expression, b.clause.Untestable = to.Word()+" "+field, why
	b.home.problems.Warnf(b.pos, "this relationships test is not tested: %s", why)
}

func (b *builder) recency() {
	// Months and years have no fixed length, and their names are not among the units.
	age, ok := document.ParseDuration(b.sql(b.need("interval")) + strings.TrimSuffix(b.sql(b.need("datepart")), "s"))
	if !ok || b.args.Get("ignore_time_component").Bool(false) || b.clause.Thresholds != nil {
		b.giveUp("its interval is not a fixed length of time")
	}
	b.clause.Kind, b.clause.Freshness = contract.Fresh, &contract.Freshness{ErrorAfter: age}
	b.clause.Columns, b.clause.Expression = contract.ColumnOrExpression(b.sql(b.need("field")))
}
