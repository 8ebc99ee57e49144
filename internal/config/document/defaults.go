package document

import (
	"slices"

	"github.com/contractd/contractd/internal/config/problem"
)

// AddDefaults gives a mapping each of the keys that it doesn't have. A problem with one is reported at pos.
func (v *Value) AddDefaults(keys map[string]any, pos problem.Pos) {
	for _, entry := range FromGo(keys, pos, v.problems).Entries() {
		if !slices.ContainsFunc(v.entries, func(own Entry) bool { return own.IsOneOf(entry.Key) }) {
			v.entries = append(v.entries, entry)
		}
	}
}
