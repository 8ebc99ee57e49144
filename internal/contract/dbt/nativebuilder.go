package dbt

import (
	"cmp"
	"regexp"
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
	b.clause.Thresholds = thresholds
	b.clause.Filter = b.sql(b.config.Get("where"))
	build(b)

	// An argument that we don't know may change what the test means.
	if unknown := b.args.UnreadKeys(); len(unknown) > 0 {
		b.giveUp("its argument " + unknown[0] + " is not understood")
	}
}

// giveUp records why the test can't be run natively. The first reason is kept.
func (b *nativeBuilder) giveUp(why string) { b.notNativeReason = cmp.Or(b.notNativeReason, why) }

// addFilter limits the clause's rows by the condition in an argument, if there is one.
func (b *nativeBuilder) addFilter(argument string) {
	condition := b.sql(b.args.Get(argument))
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
func (b *nativeBuilder) requirePlain(v *document.Value) { b.sql(v) }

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
	if hasJinja(strings.ReplaceAll(text, contract.ThisTable, "")) {
		b.giveUp("it holds Jinja that only dbt can render")
	}
	return text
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
	_, isNumber := contract.ParseNumber(text)
	bare := isNumber || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	return contract.Literal{Text: text, Bare: bare, SQL: !bare}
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
	return b.rangeRule(test, b.args.Get("strictly").Bool(false))
}

// equalRule reads the value of a dbt_expectations test.
func (b *nativeBuilder) equalRule(test contract.RuleKind) *contract.Rule {
	value := b.unquotedLiteral(b.require("value"))
	return &contract.Rule{Test: test, Bounds: []contract.Bound{{Op: "=", Value: value}}}
}
