// Package document reads YAML and JSON into a tree that remembers positions.
// Its accessors never fail: they record a problem and return a zero value, so a
// reader can go on and report everything at once. A nil *Value is an absent one.
package document

import (
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
)

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string {
	switch k {
	case scalar:
		return "a single value"
	case list:
		return "a list"
	case mapping:
		return "a mapping of keys to values"
	default:
		return "nothing"
	}
}

// Value is a scalar, list or mapping.
type Value struct {
	Pos problem.Pos

	kind     kind
	text     string
	isString bool
	// unquoted marks a YAML scalar with no quotes and no tag.
	unquoted bool
	items    []*Value
	entries  []Entry
	// written is the text before ${NAME} was expanded. Messages show it, as the result may be a secret.
	written string
	// unset marks a value whose variable is missing, so that one cause gives one message.
	unset bool
	// isBareTag marks a YAML tag with no value, which is how an unquoted !secret reads.
	isBareTag bool
	// asked lists the keys that Get has been called with. Any other key is unknown.
	asked    []string
	problems *problem.List
}

// Entry is one key of a mapping.
type Entry struct {
	Key   string
	Pos   problem.Pos
	Value *Value
}

// IsSet reports whether the value is present and not null.
func (v *Value) IsSet() bool { return v != nil && v.kind != null }

// IsScalar reports whether the value is text, a number or a boolean.
func (v *Value) IsScalar() bool { return v != nil && v.kind == scalar }

// IsString reports whether the value is text rather than a number or a boolean.
func (v *Value) IsString() bool { return v.IsScalar() && v.isString }

// IsUnquoted reports whether the value is a YAML scalar whose type its reader had to infer, such as yes or 010.
func (v *Value) IsUnquoted() bool { return v.IsScalar() && v.unquoted }

// IsList reports whether the value is a list.
func (v *Value) IsList() bool { return v != nil && v.kind == list }

// IsMapping reports whether the value is a mapping.
func (v *Value) IsMapping() bool { return v != nil && v.kind == mapping }

// Errorf records an error at the value.
func (v *Value) Errorf(format string, args ...any) {
	if v != nil && !v.unset {
		v.problems.Errorf(v.Pos, format, v.hideInErrors(args)...)
	}
}

// Warnf records a warning at the value.
func (v *Value) Warnf(format string, args ...any) {
	if v != nil && !v.unset {
		v.problems.Warnf(v.Pos, format, v.hideInErrors(args)...)
	}
}

// Written returns a scalar as it stands in the file, without what looks like a secret. That is safe to show.
func (v *Value) Written() string {
	if v != nil && v.written != "" {
		return HideSecret(v.written)
	}
	return HideSecret(v.Text())
}

// is reports whether the value has the wanted kind. A value of another kind is an error, unless it is absent or null.
func (v *Value) is(want kind) bool {
	if v.IsSet() && v.kind != want {
		remedy := "check the indentation"
		if want == mapping && joinedKey.MatchString(v.text) {
			remedy = missingSpaceRemedy
		}
		v.Errorf("expected %s here, found %s; %s", want, v.kind, remedy)
	}
	return v != nil && v.kind == want
}

// Items returns the elements of a list.
func (v *Value) Items() []*Value {
	if !v.is(list) {
		return nil
	}
	return v.items
}

// OneOrMany returns the elements of a list, or a lone value as a list of one.
func (v *Value) OneOrMany() []*Value {
	if v.IsSet() && !v.IsList() {
		return []*Value{v}
	}
	return v.Items()
}

// Entries returns a mapping's keys and values in file order.
func (v *Value) Entries() []Entry {
	if !v.is(mapping) {
		return nil
	}
	return v.entries
}

// Get returns a mapping's value for key, in any letter case.
func (v *Value) Get(key string) *Value {
	if !v.is(mapping) {
		return nil
	}
	if !slices.Contains(v.asked, key) {
		v.asked = append(v.asked, key)
	}

	var found *Entry
	for i, entry := range v.entries {
		if !strings.EqualFold(entry.Key, key) {
			continue
		}
		if found != nil {
			v.problems.Errorf(entry.Pos, "%q repeats %q from line %d in another letter case; keep one",
				entry.Key, found.Key, found.Pos.Line)
			continue
		}
		found = &v.entries[i]
	}
	if found == nil {
		return nil
	}
	return found.Value
}

// Require is Get for a key that must have a value. The hint says what to put there.
func (v *Value) Require(key, hint string) *Value {
	value := v.Get(key)
	blank := value.IsScalar() && value.text == "" && !value.unset
	missing := !value.IsSet() || blank
	// Get has already reported a scalar or a list in place of a mapping.
	wrongKind := v.IsSet() && !v.IsMapping()
	if missing && !wrongKind {
		v.Errorf("%q is missing: %s", key, hint)
		return nil
	}
	return value
}

// RejectUnknown reports each key that no Get has asked for.
func (v *Value) RejectUnknown() {
	for _, entry := range v.unknown(nil) {
		hint := problem.Hint(entry.Key, v.asked)
		isMisspelling := lettersOnly.MatchString(entry.Key) && problem.Closest(entry.Key, v.asked) != ""
		if isMisspelling || isSafeToShow(entry.Key, entry.Value) {
			v.problems.Errorf(entry.Pos, "unknown key %q %s", entry.Key, hint)
		} else {
			v.problems.Errorf(entry.Pos, "unknown key, not shown as it may be a secret %s", hint)
		}
	}
}

// WarnMisspelt is for formats that others own and extend. It reports only the
// unknown keys that look like a misspelling of one that was asked for.
func (v *Value) WarnMisspelt(alsoKnown ...string) {
	for _, entry := range v.unknown(alsoKnown) {
		if meant := problem.Closest(entry.Key, v.asked); meant != "" {
			v.problems.Warnf(entry.Pos, "unknown key %q is ignored (did you mean %q?)", entry.Key, meant)
		}
	}
}

func (v *Value) unknown(alsoKnown []string) []Entry {
	if !v.IsMapping() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.entries), func(entry Entry) bool {
		same := func(key string) bool { return strings.EqualFold(key, entry.Key) }
		return slices.ContainsFunc(v.asked, same) || slices.ContainsFunc(alsoKnown, same)
	})
}

// First returns the first value that is present, even if it is null.
func First(values ...*Value) *Value {
	for _, v := range values {
		if v != nil {
			return v
		}
	}
	return nil
}

// Overlay merges mappings key by key, later ones winning. Absent layers are skipped.
func Overlay(layers ...*Value) *Value {
	var merged *Value
	for _, layer := range layers {
		if !layer.is(mapping) {
			continue
		}
		if merged == nil {
			merged = &Value{kind: mapping, problems: layer.problems}
		}
		merged.Pos = layer.Pos
		inLayer := map[string]bool{}
		for _, entry := range layer.entries {
			inLayer[strings.ToLower(entry.Key)] = true
		}
		isReplaced := func(old Entry) bool { return inLayer[strings.ToLower(old.Key)] }
		merged.entries = slices.DeleteFunc(merged.entries, isReplaced)
		merged.entries = append(merged.entries, layer.entries...)
	}
	return merged
}
