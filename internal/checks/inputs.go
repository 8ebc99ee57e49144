package checks

import (
	"slices"
	"strings"
	"unicode"
)

// When a statement fails, the fault may lie in a check's SQL or in what the checks read, such as a view that divides
// by zero. These statements read the input with no check's SQL, so that one failure can answer for many checks.

// InputTest is a statement that reads what some probes read. If it fails, so would each of them.
type InputTest struct {
	SQL    string
	Probes []*Probe
}

// ReadsAnyInput returns a statement that reads every column that any of the probes does.
// If it works, the fault is in a check.
func (s Statement) ReadsAnyInput() string {
	var columns []string
	for _, p := range s.Probes {
		columns = append(columns, p.columnsRead()...)
	}
	slices.Sort(columns)
	return s.Probes[0].readColumns(slices.Compact(columns), sharedScope(s.Probes))
}

// InputTests returns a test of the bare table, and then one for each set of columns that at least minProbes read.
func (s Statement) InputTests(minProbes int) []InputTest {
	probes := slices.DeleteFunc(slices.Clone(s.Probes), func(p *Probe) bool { return p.Clause.Query != "" })
	if len(probes) == 0 {
		return nil
	}

	tests := []InputTest{{SQL: probes[0].readColumns(nil, sharedScope(probes)), Probes: probes}}
	places := map[string]int{}
	for _, p := range probes {
		sql := p.readColumns(p.columnsRead(), p.scope())
		if sql == tests[0].SQL {
			continue
		}
		if _, listed := places[sql]; !listed {
			places[sql] = len(tests)
			tests = append(tests, InputTest{SQL: sql})
		}
		tests[places[sql]].Probes = append(tests[places[sql]].Probes, p)
	}
	return slices.DeleteFunc(tests, func(test InputTest) bool { return len(test.Probes) < minProbes })
}

// sharedScope returns the condition on rows that every probe has, or "".
func sharedScope(probes []*Probe) string {
	scope := probes[0].scope()
	if slices.ContainsFunc(probes, func(p *Probe) bool { return p.scope() != scope }) {
		return ""
	}
	return scope
}

// columnsRead returns the table's columns that the probe names, in its clause or in its expression.
func (p *Probe) columnsRead() []string {
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := slices.Concat(p.own.names, strings.FieldsFunc(p.Clause.Expression, isSeparator))

	var columns []string
	for _, column := range p.own.table.Columns {
		if slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, column.Name) }) {
			columns = append(columns, column.Name)
		}
	}
	return columns
}

func (p *Probe) readColumns(columns []string, scope string) string {
	b := &builder{}
	scan := b.part(p.own.wholeTable().from(scope))
	scan.measure("COUNT(*)")
	for _, column := range columns {
		scan.measure("COUNT(" + p.own.alias + "." + p.suite.Dialect.Quote(column) + ")")
	}
	sql, _ := b.build()
	return p.suite.Dialect.Indent(sql)
}
