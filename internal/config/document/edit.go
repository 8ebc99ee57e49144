package document

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
)

// Walk visits every scalar at or below v, except below a key that skip takes.
func (v *Value) Walk(skip func(key string) bool, visit func(scalar *Value)) {
	if v.IsScalar() {
		visit(v)
	}
	if v == nil {
		return
	}
	for _, item := range v.items {
		item.Walk(skip, visit)
	}
	for _, entry := range v.entries {
		if !skip(entry.Key) {
			entry.Value.Walk(skip, visit)
		}
	}
}

// SetText replaces a scalar's text. Messages still show what was written.
func (v *Value) SetText(text string) { v.written, v.text = v.Written(), text }

// Become makes v hold what other does, in v's own place.
func (v *Value) Become(other *Value) { *v = *FromGo(other.ToGo(), v.Pos, v.problems) }

// Pick returns a mapping of the entries that rename gives a key for.
func (v *Value) Pick(rename func(entry Entry) string) *Value {
	if !v.IsMapping() {
		return nil
	}
	picked := &Value{Pos: v.Pos, kind: mapping, problems: v.problems}
	for _, entry := range v.entries {
		if entry.Key = rename(entry); entry.Key != "" {
			picked.entries = append(picked.entries, entry)
		}
	}
	return picked
}

// Keep returns a mapping of the entries that wanted takes.
func (v *Value) Keep(wanted func(entry Entry) bool) *Value {
	return v.Pick(func(entry Entry) string {
		if wanted(entry) {
			return entry.Key
		}
		return ""
	})
}

// IsOneOf reports whether the entry has one of keys, in any letter case.
func (e Entry) IsOneOf(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, e.Key) })
}

// Unasked returns the keys with a value that no Get has asked for.
func (v *Value) Unasked() (keys []string) {
	for _, entry := range v.unknown(nil) {
		if entry.Value.IsSet() {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// FromGo makes a tree of maps, lists and scalars. It is nil for anything else.
func FromGo(data any, pos problem.Pos, problems *problem.List) *Value {
	v := &Value{}
	if text, err := json.Marshal(data); err != nil || v.UnmarshalJSON(text) != nil {
		return nil
	}
	return v.Place(pos, problems)
}

// ToGo is the inverse of FromGo.
func (v *Value) ToGo() any {
	switch {
	case v.IsList():
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.ToGo()
		}
		return items
	case v.IsMapping():
		entries := map[string]any{}
		for _, entry := range v.entries {
			entries[entry.Key] = entry.Value.ToGo()
		}
		return entries
	case !v.IsSet():
		return nil
	case v.isString:
		return v.text
	}
	if whole, err := strconv.Atoi(v.text); err == nil {
		return whole
	}
	if truth, err := strconv.ParseBool(v.text); err == nil {
		return truth
	}
	return v.text
}
