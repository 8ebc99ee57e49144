package checks

import (
	"slices"
	"strings"
	"unicode"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// underPolicies turns a verdict into an error if a policy could be the cause of it.
func (p *Probe) underPolicies(r Result, row warehouse.Answer) Result {
	if policy, voids := p.voidingPolicy(r.Status, row); voids && r.Status != StatusError {
		return p.Errored("could not check under a policy: " + remedyOf(policy) + "; " + warehouse.ExemptionHint)
	}

	// A rebuild can drop the login's exemption, and then it sees no row at all.
	if policy, isExempt := p.exemptedRowPolicy(row); isExempt && r.Unproven {
		return p.Errored("this login sees no row, and may have lost its exemption: " + remedyOf(policy) +
			"; if the table may be empty, set allow_empty: true on it")
	}
	return r
}

// exemptedRowPolicy returns a row policy that only the user's word keeps from voiding the probe's verdict.
func (p *Probe) exemptedRowPolicy(row warehouse.Answer) (warehouse.Policy, bool) {
	for _, policy := range slices.Concat(p.own.table.Exempted, row.Exempted) {
		if policy.Kind == warehouse.HidesRows {
			return policy, true
		}
	}
	return warehouse.Policy{}, false
}

func remedyOf(policy warehouse.Policy) string {
	if len(policy.Grants) == 0 {
		return policy.Remedy
	}
	return policy.Remedy + " (" + strings.Join(policy.Grants, " ") + ")"
}

func (p *Probe) voidingPolicy(status Status, row warehouse.Answer) (warehouse.Policy, bool) {
	// A bad row that was seen is bad whatever else is hidden. A count or a newest time may be the policy's doing.
	k := kindOf(p.Kind)
	sawBadRow := status.Broken() && k.windowed && !k.windowIsShortcut
	for _, policy := range p.own.table.Policies {
		if p.isVoidedBy(policy, sawBadRow, p.namesRead()) {
			return policy, true
		}
	}

	// Hiding a parent's rows can only make orphans.
	if parent := p.parent.table; parent != nil {
		for _, policy := range parent.Policies {
			if p.isVoidedBy(policy, !status.Broken(), p.parent.names) {
				return policy, true
			}
		}
	}

	// An answer doesn't say on which of its tables a policy is.
	for _, policy := range row.Policies {
		if p.isVoidedBy(policy, sawBadRow && p.parent.table == nil, slices.Concat(p.namesRead(), p.parent.names)) {
			return policy, true
		}
	}
	return warehouse.Policy{}, false
}

func (p *Probe) isVoidedBy(policy warehouse.Policy, standsOnSomeRows bool, names []string) bool {
	switch policy.Kind {
	case warehouse.HidesRows:
		return !standsOnSomeRows
	case warehouse.MasksValues:
		// A query may read every column with a star, and a view may filter on one that it doesn't show.
		return p.Clause.Query != "" || len(policy.Columns) == 0 || slices.ContainsFunc(names, policy.Masks)
	}
	return true
}

// namesRead returns every name by which the probe may read a column of its own table.
func (p *Probe) namesRead() []string {
	isSeparator := func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	sql := strings.Join(p.sqlTexts(), " ")
	names := slices.Concat(p.own.names, strings.FieldsFunc(sql, isSeparator))
	for _, column := range p.own.table.Columns {
		// A name that needs quotes is more than one word.
		if strings.ContainsFunc(column.Name, isSeparator) && strings.Contains(sql, column.Name) {
			names = append(names, column.Name)
		}
	}
	if p.window != nil {
		names = append(names, p.window.Column)
	}
	return names
}

// sqlTexts returns the parts of the probe that the contract gave as SQL.
func (p *Probe) sqlTexts() []string {
	texts := []string{p.Clause.Expression, p.Clause.Filter}
	for _, column := range p.Clause.Columns {
		if column.SQL {
			texts = append(texts, column.Text)
		}
	}
	if rule := p.Clause.Rule; rule != nil && p.Clause.Origin == contract.FromDBTTest {
		// dbt pastes a bound into its SQL, so a bound can name another column.
		texts = append(texts, rule.String())
	}
	return texts
}
