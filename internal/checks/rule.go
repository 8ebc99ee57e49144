package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks/pattern"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// preparedRule returns a copy of a rule whose pattern means the same everywhere.
func preparedRule(d *warehouse.Dialect, rule contract.Rule) (*contract.Rule, string, error) {
	rule.Values, rule.Bounds = slices.Clone(rule.Values), slices.Clone(rule.Bounds)
	if rule.Test != contract.Matches && rule.Test != contract.NotMatches {
		return &rule, "", nil
	}
	text := rule.Pattern
	if rule.Escaped && d.Backslashes {
		text = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `''`, `'`).Replace(text)
	} else if rule.Escaped {
		text = strings.ReplaceAll(text, `''`, `'`)
	}
	portable, err := pattern.Portable(text)
	return &rule, portable, err
}

// ruleViolation is the condition that is true where the value breaks the clause's rule.
func (p *Planned) ruleViolation() string {
	d, rule, value, t := p.suite.Dialect, p.Clause.Rule, p.own.values[0], p.own.types[0]
	text := value
	if t.Family != warehouse.Text {
		text = "CAST(" + value + " AS " + d.TextType + ")"
	}
	switch rule.Test {
	case contract.Length:
		return "NOT (" + p.bounds("LENGTH("+text+")", warehouse.Type{Family: warehouse.Integer}) + ")"
	case contract.In:
		return p.among(value, " NOT IN ", value+" IS NOT NULL")
	case contract.NotIn:
		return p.among(value, " IN ", "FALSE")
	case contract.Present:
		return "(" + value + " IS NULL OR " + p.among(value, " IN ", "FALSE") + ")"
	case contract.Matches:
		return "NOT (" + fmt.Sprintf(d.Search, text, d.Literal(p.pattern)) + ")"
	case contract.NotMatches:
		return fmt.Sprintf(d.Search, text, d.Literal(p.pattern))
	case contract.MultipleOf:
		return fmt.Sprintf("MOD(CAST(%s AS %s), CAST(%s AS %[2]s)) <> 0", value, d.DecimalType, d.Literal(rule.Values[0].Text))
	case contract.NotBlank:
		return "TRIM(" + text + ") = ''"
	}
	return "NOT (" + p.bounds(value, t) + ")"
}

func (p *Planned) bounds(value string, t warehouse.Type) string {
	var parts []string
	for _, bound := range p.Clause.Rule.Bounds {
		sql, _ := p.literal(bound.Value, t)
		parts = append(parts, value+" "+bound.Op+" "+sql)
	}
	return and(parts...)
}

// among leaves out the listed values that the column can't hold, such as "n/a" for a number: they match no row.
func (p *Planned) among(value, operator, ifNone string) string {
	var listed []string
	for _, item := range p.Clause.Rule.Values {
		if sql, fits := p.literal(item, p.own.types[0]); fits {
			listed = append(listed, sql)
		}
	}
	if len(listed) == 0 {
		return ifNone
	}
	return value + operator + "(" + strings.Join(listed, ", ") + ")"
}

// literal writes a value in the column's own family, since warehouses differ in what they convert.
func (p *Planned) literal(l contract.Literal, t warehouse.Type) (sql string, fits bool) {
	d, family := p.suite.Dialect, t.Family
	_, isNumber := contract.Number(l.Text)
	isBoolean := strings.EqualFold(l.Text, "true") || strings.EqualFold(l.Text, "false")
	switch {
	case l.SQL:
		return enclosed(l.Text), true
	case isNumber && (t.Name == "real" || t.Name == "float"):
		// In single precision, 0.1 is equal only to a 0.1 that was rounded the same way.
		return "CAST(" + l.Text + " AS " + t.Name + ")", true
	case family == warehouse.Integer, family == warehouse.Number:
		if isNumber {
			return l.Text, true
		}
		return d.Literal(l.Text), false
	case family == warehouse.Boolean:
		for sql, words := range map[string][]string{"TRUE": {"true", "t", "yes", "y", "on", "1"}, "FALSE": {"false", "f", "no", "n", "off", "0"}} {
			if slices.Contains(words, strings.ToLower(l.Text)) {
				return sql, true
			}
		}
		return d.Literal(l.Text), false
	case family.IsTime():
		for _, layout := range []string{time.DateOnly, "2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00"} {
			if at, err := time.Parse(layout, strings.Replace(l.Text, "T", " ", 1)); err == nil && at.Nanosecond() == 0 {
				return d.TimeLiteral(warehouse.Time{Time: at.UTC(), Family: family}), true
			}
		}
		return d.Literal(l.Text), strings.ContainsAny(l.Text, "0123456789")
	case family == "" && l.Bare && (isNumber || isBoolean):
		return l.Text, true
	}
	return d.Literal(l.Text), true
}
