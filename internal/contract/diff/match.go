package diff

import (
	"regexp"
	"slices"
	"strings"
)

var versionSuffix = regexp.MustCompile(`\.v\d[\w.]*$`)

// family is a contract's name without its version.
func family(name string) string { return versionSuffix.ReplaceAllString(name, "") }

// match pairs each old shape with the item that it has become, or nil. The closest pairs are made first.
func match(old []Shape, items []Item) (matches []*Item, added []*Item) {
	byFamily, taken := map[string][]*Item{}, map[*Item]bool{}
	for i := range items {
		key := strings.ToLower(family(items[i].Name))
		byFamily[key] = append(byFamily[key], &items[i])
	}
	named := func(s Shape, i *Item) bool { return strings.EqualFold(s.Name, i.Name) }
	related := func(s Shape, i *Item) bool { return s.Project == i.project() || s.Project == "" || i.project() == "" }
	sameTable := func(s Shape, i *Item) bool { return strings.EqualFold(s.Table, i.Table.Name.Text) }
	matches = make([]*Item, len(old))
	for _, fits := range []func(Shape, *Item) bool{
		// Another project of a mesh may hold a bare stub of the same model.
		func(s Shape, i *Item) bool {
			return named(s, i) && related(s, i) && sameTable(s, i) && s.Warehouse == i.Warehouse && (len(s.Columns)+len(s.Promises) > 0) == i.Promises()
		},
		func(s Shape, i *Item) bool { return named(s, i) && related(s, i) && i.Promises() },
		func(s Shape, i *Item) bool { return named(s, i) && related(s, i) },
		// A model that gains versions goes on as the one that keeps its table, or else the first.
		func(s Shape, i *Item) bool { return related(s, i) && sameTable(s, i) },
		func(s Shape, i *Item) bool { return related(s, i) && family(s.Name) == s.Name },
	} {
		for j, was := range old {
			for _, item := range byFamily[strings.ToLower(family(was.Name))] {
				isOtherVersion := !named(was, item) && family(was.Name) != was.Name && family(item.Name) != item.Name
				if matches[j] == nil && !taken[item] && !isOtherVersion && (was.Fileless || !item.Fileless) && fits(was, item) {
					matches[j], taken[item] = item, true
				}
			}
		}
	}
	for i := range items {
		if !taken[&items[i]] && items[i].Promises() && !(items[i].Fileless && slices.ContainsFunc(old, func(s Shape) bool { return named(s, &items[i]) })) {
			added = append(added, &items[i])
		}
	}
	return matches, added
}
