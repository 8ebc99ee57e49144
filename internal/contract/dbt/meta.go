package dbt

import (
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// readSettings reads meta.contractd, and warns of keys that look like a slip for it.
func readSettings(meta *document.Value) contract.Settings {
	for _, entry := range meta.Entries() {
		key := strings.ToLower(entry.Key)
		isIntended := key == "contractd" || key == "contract" || key == "contracts"
		if !isIntended && problem.Closest(key, []string{"contractd"}) != "" {
			entry.Value.Warnf("meta.%s is ignored (did you mean \"contractd\"?)", entry.Key)
		}
	}

	v := meta.Get("contractd")
	settings := contract.ReadSettings(v)
	v.RejectUnknown()
	return settings
}

// isPersonal looks for the marks that teams use, such as the tag pii or meta: {contains_pii: true}.
func isPersonal(meta *document.Value, tags []string) bool {
	return contract.SaysPersonal(tags...) || slices.ContainsFunc(meta.Entries(), func(e document.Entry) bool {
		key := strings.ToLower(e.Key)
		isInKey := func(word string) bool { return strings.Contains(key, word) }
		if slices.ContainsFunc([]string{"classification", "sensitivity", "masking"}, isInKey) {
			return !e.Value.IsScalar() || contract.Classified(e.Value.Word())
		}
		return contract.SaysPersonal(key) && e.Value.ToGo() != false
	})
}

// readOwners takes any of the shapes that people use: a name, a list, or {name, email}.
func readOwners(v *document.Value) []string {
	var owners []string
	for _, item := range v.OneOrMany() {
		switch {
		case item.IsMapping():
			named := contract.Union(readOwners(item.Get("name")), readOwners(item.Get("email")))
			if len(named) == 0 {
				for _, entry := range item.Entries() {
					named = append(named, readOwners(entry.Value)...)
				}
			}
			owners = append(owners, named...)
		case item.IsList():
			owners = append(owners, readOwners(item)...)
		default:
			owners = append(owners, item.Words()...)
		}
	}
	return contract.Union(owners)
}
