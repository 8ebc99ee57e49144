package warehouse

import (
	"slices"
	"strings"
)

// Policy is a rule of the warehouse's that may keep this login from seeing a table as it is.
type Policy struct {
	Kind PolicyKind
	// Columns are those that a mask applies to, a nested field as "address.zip". With none, it may be any.
	Columns []string
	// Remedy says how to exempt the login. Grants are statements for that, if any can be written.
	Remedy string
	Grants []string
}

// PolicyKind is what a policy does to a query.
type PolicyKind int

// The kinds of policy.
const (
	HidesRows PolicyKind = iota
	MasksValues
	// LimitsQueries is a policy that merges small groups, adds noise or refuses some queries.
	LimitsQueries
)

// The caveats about policies.
const (
	RowPolicy     = "a row access policy may hide bad rows from this login"
	MaskingPolicy = "a masking policy may change the values that this login sees"
	QueryPolicy   = "an aggregation, projection, join or privacy policy may change the answers that this login gets"
	// UnknownPolicies is for a table whose policies this login cannot read.
	UnknownPolicies = "it is unknown whether a policy hides rows or values from this login"
)

// Caveat says what the policy may do.
func (p Policy) Caveat() string {
	switch p.Kind {
	case HidesRows:
		return RowPolicy
	case MasksValues:
		return MaskingPolicy
	}
	return QueryPolicy
}

// Masks reports whether the policy may change the values of a column or a nested field, or of any part of it.
func (p Policy) Masks(column string) bool {
	overlaps := func(masked string) bool {
		a := strings.ToLower(masked) + "."
		b := strings.ToLower(column) + "."
		return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
	}
	return p.Kind == MasksValues && (len(p.Columns) == 0 || slices.ContainsFunc(p.Columns, overlaps))
}

// Visibility is what may keep a login from seeing the bad rows, of a table or in an answer.
type Visibility struct {
	// Caveats qualify a verdict, and Policies void it.
	Caveats  []string
	Policies []Policy
	// Exempted are the policies that the user says don't touch this login.
	Exempted []Policy
}

// AddPolicy adds a policy, and its caveat.
func (v *Visibility) AddPolicy(policy Policy) {
	v.Policies = append(v.Policies, policy)
	if !slices.Contains(v.Caveats, policy.Caveat()) {
		v.Caveats = append(v.Caveats, policy.Caveat())
	}
}

// Exempt takes the user's word that the login sees everything. What is left of the policies is their caveats.
func (v *Visibility) Exempt() {
	v.Exempted = append(v.Exempted, v.Policies...)
	v.Policies = nil
}

// ExemptionHint ends a remedy. contractd can't read whom a policy exempts, so the user has to say.
const ExemptionHint = "once the login sees everything, set sees_all_data: true on the warehouse"
