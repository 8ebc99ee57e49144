package dbt

import (
	"errors"
	"fmt"
)

// Limits on one string.
const (
	maxJinjaBytes = 64 << 10
	maxJinjaDepth = 100
	// maxLookups and maxLookupBytes limit the calls of var and env_var, and what they return.
	maxLookups     = 1000
	maxLookupBytes = 1 << 20
	// maxVarDepth limits how deeply one var may refer to another.
	maxVarDepth = 10
)

// Limits on the strings of one project together.
const (
	maxProjectBytes = 64 << 20
	// maxPlainDepth is the depth up to which a string's bytes count once. Beyond it they count once for each level,
	// as gonja copies them at every level of a concatenation or an error.
	maxPlainDepth = 20
)

// errVarDepth is no overLimitError, because a var that refers to itself works in dbt when --vars overrides it.
var errVarDepth = fmt.Errorf("its vars refer to each other more than %d levels deep, or in a circle", maxVarDepth)

// overLimitError makes a file unusable, unlike Jinja that merely needs dbt.
type overLimitError string

func (e overLimitError) Error() string { return string(e) }

func overLimitf(format string, args ...any) error {
	return overLimitError(fmt.Sprintf(format, args...))
}

func isOverLimit(err error) bool { return errors.As(err, new(overLimitError)) }

// jinjaBudget counts the bytes that a project's Jinja has read and written.
type jinjaBudget struct{ spent int }

func (b *jinjaBudget) isUsedUp() bool { return b.spent > maxProjectBytes }

func (b *jinjaBudget) spend(bytes int) error {
	b.spent += bytes
	if b.isUsedUp() {
		return overLimitf("with this string, the project's Jinja passes the limit of %d MB of text; "+
			"use smaller vars, or read the project's manifest", maxProjectBytes>>20)
	}
	return nil
}

// admit decides whether gonja may see text, and starts to count what rendering it uses.
func (b *jinjaBudget) admit(text string) (*jinjaUsage, error) {
	if len(text) > maxJinjaBytes {
		return nil, overLimitf("this string holds Jinja and is over the limit of %d KB; "+
			"shorten it, or read the project's manifest", maxJinjaBytes>>10)
	}
	if err := b.spend(len(text)); err != nil {
		return nil, err
	}
	depth, err := inspectJinja(text)
	if err != nil {
		return nil, err
	}

	if depth <= maxPlainDepth {
		return &jinjaUsage{budget: b, weight: 1}, nil
	}
	return &jinjaUsage{budget: b, weight: depth}, b.spend(len(text) * depth)
}

// jinjaUsage counts what the lookups of one string have used.
type jinjaUsage struct {
	budget *jinjaBudget
	// weight is how often each byte counts against the budget.
	weight  int
	lookups int
	bytes   int
	// err is the first limit that the string broke.
	err error
}

func (u *jinjaUsage) add(lookups, bytes int) error {
	u.lookups += lookups
	u.bytes += bytes
	switch {
	case u.err != nil:
	case u.lookups > maxLookups:
		u.err = overLimitf("this Jinja passes the limit of %d calls of var and env_var, counting those inside vars; "+
			"use fewer, or read the project's manifest", maxLookups)
	case u.bytes > maxLookupBytes:
		u.err = overLimitf("this Jinja passes the limit of %d MB read from var and env_var; "+
			"use smaller values, or read the project's manifest", maxLookupBytes>>20)
	default:
		u.err = u.budget.spend(bytes * u.weight)
	}
	return u.err
}
