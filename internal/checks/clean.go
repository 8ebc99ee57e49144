package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// clean makes the clause's SQL safe to embed: it proves that each fragment keeps to its place, and strips comments.
// It sets Fault if the check cannot run. Of several faults, the last one stands.
func (c *Check) clean(d *warehouse.Dialect) {
	clause := &c.Clause
	if clause.UntestableReason != "" {
		return
	}

	c.cleanFragment("expression", &clause.Expression, d.Expression)
	c.cleanFragment("filter", &clause.Filter, d.Expression)
	c.cleanFragment("query", &clause.Query, d.Query)
	c.cleanFragment("fail_calc", &clause.Measure, d.Expression)
	clause.Columns = c.cleanNames(d, clause.Columns)
	if parent := clause.Parent; parent != nil {
		clause.Parent = &contract.Parent{Table: parent.Table, Columns: c.cleanNames(d, parent.Columns)}
	}
	if clause.Rule != nil {
		clause.Rule = c.cleanRule(d, *clause.Rule)
	}

	c.Fault = cmp.Or(templateFault(*clause), c.Fault)
	if validate := kindOf(c.Kind).validate; validate != nil {
		c.Fault = cmp.Or(validate(*clause), c.Fault)
	}
}

// cleanFragment rewrites one piece of SQL in place. what names the piece in a fault.
func (c *Check) cleanFragment(what string, sql *string, parse func(string) (string, error)) {
	if *sql == "" {
		return
	}
	cleaned, err := parse(placeholdersToWords.Replace(*sql))
	if err != nil {
		c.Fault = fmt.Sprintf("the %s cannot be run: %v", what, err)
		return
	}
	*sql = cleaned
}

// cleanNames returns a copy, since the contract owns the names.
func (c *Check) cleanNames(d *warehouse.Dialect, names []contract.Name) []contract.Name {
	names = slices.Clone(names)
	for i := range names {
		if names[i].SQL {
			c.cleanFragment("column expression", &names[i].Text, d.Expression)
		}
	}
	return names
}

// cleanRule returns a copy, since the contract owns the rule. A pattern that isn't portable makes the check untestable.
func (c *Check) cleanRule(d *warehouse.Dialect, rule contract.Rule) *contract.Rule {
	var err error
	if !c.isDBTRule() {
		c.portablePattern, err = portablePattern(d, rule)
	}
	if err != nil {
		c.Clause.UntestableReason = err.Error()
	}

	rule.Values = slices.Clone(rule.Values)
	for i := range rule.Values {
		if value := &rule.Values[i]; value.SQL {
			c.cleanFragment("value", &value.Text, d.Expression)
		}
	}

	rule.Bounds = slices.Clone(rule.Bounds)
	for i := range rule.Bounds {
		if value := &rule.Bounds[i].Value; value.SQL {
			c.cleanFragment("bound", &value.Text, d.Expression)
		}
	}
	return &rule
}
