package document

import (
	"regexp"
	"slices"
)

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// Expand replaces ${NAME} and ${NAME:-default} in every scalar at or below v.
// $${NAME} stands for that text itself. missing is told of each name that
// lookup doesn't know, and no later problem is reported for its value.
func (v *Value) Expand(lookup func(name string) (string, bool), missing func(v *Value, name string)) {
	if v == nil {
		return
	}
	for _, item := range v.items {
		item.Expand(lookup, missing)
	}
	for _, entry := range v.entries {
		entry.Value.Expand(lookup, missing)
	}
	if v.kind != scalar || !variable.MatchString(v.text) {
		return
	}
	unset := false
	v.written = v.text
	v.text = variable.ReplaceAllStringFunc(v.text, func(use string) string {
		if use[1] == '$' {
			return use[1:]
		}
		parts := variable.FindStringSubmatch(use)
		value, found := lookup(parts[1])
		if value == "" && parts[2] != "" {
			return parts[2][len(":-"):]
		}
		if !found {
			missing(v, parts[1])
			unset = true
		}
		return value
	})
	v.unset = unset
}

// HasUnset reports whether a variable is missing at or below v, in which case an empty value is no mistake of its own.
func (v *Value) HasUnset() bool {
	return v != nil && (v.unset || slices.ContainsFunc(v.items, (*Value).HasUnset) ||
		slices.ContainsFunc(v.entries, func(entry Entry) bool { return entry.Value.HasUnset() }))
}
