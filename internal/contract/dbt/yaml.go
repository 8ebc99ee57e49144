package dbt

import (
	"slices"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// promiseKeys are the keys of a dbt file that hold promises.
var promiseKeys = []string{
	"tests", "data_tests", "constraints", "data_type", "freshness", "contract", "+contract", "contractd",
}

// ParseYAML parses one of dbt's own files. As in dbt, the last of a repeated key wins.
// A repeat is an error only where that would drop a promise, or where it shows that a list item lacks its dash.
func ParseYAML(path string, data []byte, problems *problem.List) (*document.Value, bool) {
	mayDrop := func(earlier document.Entry) bool {
		startsListItem := earlier.IsOneOf("name", "type")
		return !startsListItem && !holdsPromise(earlier)
	}
	return document.ParseYAMLWithRepeats(path, data, mayDrop, problems)
}

func holdsPromise(entry document.Entry) bool {
	return (entry.IsOneOf(promiseKeys...) && entry.Value.IsSet()) || hasPromiseBelow(entry.Value)
}

func hasPromiseBelow(v *document.Value) bool {
	if v.IsList() {
		return slices.ContainsFunc(v.Items(), hasPromiseBelow)
	}
	return v.IsMapping() && slices.ContainsFunc(v.Entries(), holdsPromise)
}
