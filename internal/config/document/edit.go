package document

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/problem"
)

// Walk visits every scalar at or below v, except below a key for which skip returns true.
// It doesn't enter what visit puts in a scalar's place.
func (v *Value) Walk(skip func(key string) bool, visit func(scalar *Value)) {
	if v.IsScalar() {
		visit(v)
		return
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

// Size estimates the bytes that a copy of v takes.
func (v *Value) Size() int {
	const bytesPerValue = 64
	if v == nil {
		return 0
	}
	size := bytesPerValue + len(v.text)
	for _, item := range v.items {
		size += item.Size()
	}
	for _, entry := range v.entries {
		size += len(entry.Key) + entry.Value.Size()
	}
	return size
}

// SetText replaces a scalar's text. Messages still show what was written.
func (v *Value) SetText(text string) {
	v.written = v.Written()
	v.text = text
}

// Replace replaces v's content with a copy of other's, and keeps v's position.
func (v *Value) Replace(other *Value) { *v = *FromGo(other.ToGo(), v.Pos, v.problems) }

// Pick returns a mapping of the entries under the keys that rename gives them. A key of "" drops the entry.
func (v *Value) Pick(rename func(entry Entry) string) *Value {
	if !v.IsMapping() {
		return nil
	}
	picked := &Value{Pos: v.Pos, kind: mapping, problems: v.problems}
	for _, entry := range v.entries {
		entry.Key = rename(entry)
		if entry.Key != "" {
			picked.entries = append(picked.entries, entry)
		}
	}
	return picked
}

// Keep returns a mapping of the entries for which wanted returns true.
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

// UnreadKeys returns the keys with a value that no Get has asked for.
func (v *Value) UnreadKeys() (keys []string) {
	for _, entry := range v.unknown(nil) {
		if entry.Value.IsSet() {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// FromGo makes a tree of maps, lists and scalars. It returns nil for anything else.
func FromGo(data any, pos problem.Pos, problems *problem.List) *Value {
	text, err := json.Marshal(data)
	if err != nil {
		return nil
	}
	v := &Value{}
	if err := v.UnmarshalJSON(text); err != nil {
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

	if number, err := strconv.Atoi(v.text); err == nil {
		return number
	}
	if boolean, err := strconv.ParseBool(v.text); err == nil {
		return boolean
	}
	return v.text
}
