package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// nativeBuilder makes the clause of a test that is run without dbt's SQL, so that it can join the table's scan.
type nativeBuilder struct {
	scope
	node *node
	test
	clause contract.Clause
	// notNativeReason says why the test needs dbt's SQL after all. It is empty while the clause is usable.
	notNativeReason string
}

// run fills in the clause, or sets notNativeReason.
func (b *nativeBuilder) run(build nativeTest, thresholds []contract.Threshold) {
	b.giveUp(b.home.macros.overrideReason(b.splitName()))
	if !b.countsRows() {
		b.giveUp("it has its own fail_calc")
	}

	b.clause.Thresholds = slices.Clone(thresholds)
	b.clause.Filter = b.sql(b.config.Get("where"))
	build(b)

	// An argument that we don't know may change what the test means.
	if unknown := b.args.UnreadKeys(); len(unknown) > 0 {
		b.giveUp("its argument " + unknown[0] + " is not understood")
	}
}

// giveUp records why the test can't be run natively. The first reason is kept.
func (b *nativeBuilder) giveUp(why string) { b.notNativeReason = cmp.Or(b.notNativeReason, why) }

// countGroups is for a test whose SQL in dbt gives a row for each bad key or value, and not for each bad row.
func (b *nativeBuilder) countGroups() {
	for i := range b.clause.Thresholds {
		b.clause.Thresholds[i].Unit = contract.Groups
	}
}

// requireNoThresholds is for a test of the whole table, whose SQL in dbt gives one row or none.
func (b *nativeBuilder) requireNoThresholds() {
	if b.clause.Thresholds != nil {
		b.giveUp("its warn_if, error_if or limit applies to the 0 or 1 rows that dbt's SQL for it returns")
	}
}

// addFilter limits the clause's rows by the condition in an argument, if there is one.
func (b *nativeBuilder) addFilter(argument string) {
	b.addCondition(b.sql(b.args.Get(argument)))
}

func (b *nativeBuilder) addCondition(condition string) {
	if condition == "" {
		return
	}
	if b.clause.Filter != "" {
		condition = "(" + b.clause.Filter + "\n) AND (" + condition + "\n)"
	}
	b.clause.Filter = condition
}

// setColumnKind makes the clause one of that kind on the test's column.
func (b *nativeBuilder) setColumnKind(kind contract.Kind) {
	if b.column == "" || hasJinja(b.column) {
		b.giveUp("it names no plain column")
	}
	b.clause.Kind = kind
	b.clause.Columns = b.node.withDeclaredQuoting([]contract.Name{operand(b.column)})
}

// setRule makes the clause a check of rule on the test's column.
func (b *nativeBuilder) setRule(rule *contract.Rule) {
	b.setColumnKind(contract.Check)
	b.clause.Rule = rule
}

// require returns an argument, and gives up if the test lacks it.
func (b *nativeBuilder) require(argument string) *document.Value {
	v := b.args.Get(argument)
	if !v.IsSet() {
		b.giveUp("it has no " + argument)
	}
	return v
}

// requireList returns the items of an argument, and gives up unless it is a list that has some.
func (b *nativeBuilder) requireList(argument string) []*document.Value {
	v := b.require(argument)
	if !v.IsList() || len(v.Items()) == 0 {
		b.giveUp("its " + argument + " is not a plain list")
		return nil
	}
	return v.Items()
}

// requirePlain gives up if v is not a single value, or holds Jinja that only dbt can render.
func (b *nativeBuilder) requirePlain(v *document.Value) {
	switch {
	case v.IsSet() && !v.IsScalar():
		b.giveUp("an argument is not a single value")
	case hasJinja(v.Text()), bareCall.MatchString(v.Text()):
		b.giveUp(needsJinja)
	}
}

const needsJinja = "it holds Jinja that only dbt can render"

var (
	callInSQL = regexp.MustCompile(`\{\{-?\s*(ref|source)\s*\([^()]*\)\s*-?\}\}`)
	// plainPath matches a table's name that means the same with or without quotes.
	plainPath = regexp.MustCompile(`^[a-z0-9_.]+$`)
	sqlString = regexp.MustCompile(`^'((?:[^'\\]|'')*)'$`)
)

// sql returns a fragment with the tables that it refers to written out. It gives up if Jinja remains.
func (b *nativeBuilder) sql(v *document.Value) string {
	if v.IsSet() && !v.IsScalar() {
		b.giveUp("an argument is not a single value")
		return ""
	}

	text := thisPattern.ReplaceAllString(v.Word(), contract.ThisTable)
	text = callInSQL.ReplaceAllStringFunc(text, b.resolveCall)
	if hasJinja(strings.ReplaceAll(text, contract.ThisTable, "")) || bareCall.MatchString(text) {
		b.giveUp(needsJinja)
	}
	if b.namesTableAsOnlyDBTDoes(text) {
		b.giveUp("it puts dbt_subquery, or its table's schema, before a column")
	}
	return text
}

var (
	subqueryColumn = regexp.MustCompile(`(?i)\bdbt_subquery\s*\.`)
	// qualifiedColumn matches the last three parts of a name such as schema.table.column, and captures the table.
	qualifiedColumn = regexp.MustCompile("\\.[\"`]?(\\w+)[\"`]?\\.[\"`]?\\w+[\"`]?(?:[^.\\w\"`]|$)")
)

// namesTableAsOnlyDBTDoes reports whether SQL reaches a column through a name that the shared scan doesn't have.
func (b *nativeBuilder) namesTableAsOnlyDBTDoes(sql string) bool {
	for _, match := range qualifiedColumn.FindAllStringSubmatch(sql, -1) {
		if strings.EqualFold(match[1], b.node.contract.Table.Name.Text) {
			return true
		}
	}
	return subqueryColumn.MatchString(sql)
}

// resolveCall returns the table that a ref() or source() call means, or the call itself if that isn't certain.
func (b *nativeBuilder) resolveCall(call string) string {
	ref, _, _ := cutReference(call)
	found := b.find(b.node, ref)
	if found == nil || found.contract.NoTableReason != "" {
		return call
	}
	if table := found.contract.Table.String(); plainPath.MatchString(table) {
		return table
	}
	return call
}

// unquotedLiteral reads a value that dbt pastes into SQL as it is.
func (b *nativeBuilder) unquotedLiteral(v *document.Value) contract.Literal {
	text := b.sql(v)
	if m := sqlString.FindStringSubmatch(text); m != nil {
		return contract.Literal{Text: strings.ReplaceAll(m[1], "''", "'")}
	}
	if v.IsScalar() {
		text = respelled(v, text)
	}
	_, isNumber := contract.ParseNumber(text)
	bare := isNumber || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	return contract.Literal{Text: text, Bare: bare, SQL: !bare}
}

// respelled returns what dbt pastes for v, where SQL would read the written text otherwise: 1_000, 010 or yes.
func respelled(v *document.Value, written string) string {
	pasted, isString := pythonText(v)
	isPlainDecimal := yamlFloat.MatchString(written) && !strings.Contains(written, "_")
	if isString || isPlainDecimal || strings.EqualFold(pasted, strings.TrimPrefix(written, "+")) {
		return written
	}
	return pasted
}

// rangeRule reads min_value and max_value. With exclusive, the limits themselves fail.
func (b *nativeBuilder) rangeRule(test contract.RuleKind, exclusive bool) *contract.Rule {
	orEqual := "="
	if exclusive {
		orEqual = ""
	}

	rule := &contract.Rule{Test: test}
	if v := b.args.Get("min_value"); v.IsSet() {
		rule.Bounds = append(rule.Bounds, contract.Bound{Op: ">" + orEqual, Value: b.unquotedLiteral(v)})
	}
	if v := b.args.Get("max_value"); v.IsSet() {
		rule.Bounds = append(rule.Bounds, contract.Bound{Op: "<" + orEqual, Value: b.unquotedLiteral(v)})
	}
	if rule.Bounds == nil {
		b.giveUp("it has neither min_value nor max_value")
	}
	return rule
}

// betweenRule reads the range of a dbt_expectations test.
func (b *nativeBuilder) betweenRule(test contract.RuleKind) *contract.Rule {
	return b.rangeRule(test, b.flag("strictly", false))
}

// equalRule reads the value of a dbt_expectations test.
func (b *nativeBuilder) equalRule(test contract.RuleKind) *contract.Rule {
	value := b.unquotedLiteral(b.require("value"))
	return &contract.Rule{Test: test, Bounds: []contract.Bound{{Op: "=", Value: value}}}
}
