package diff

import (
	"regexp"
	"slices"
	"strings"
)

var versionSuffix = regexp.MustCompile(`\.v\d[\w.]*$`)

// baseName is a contract's name without its version: orders for orders.v2.
func baseName(name string) string { return versionSuffix.ReplaceAllString(name, "") }

func isVersioned(name string) bool { return baseName(name) != name }

// matchRules pair an old shape with an item of the same base name. The strictest rule comes first.
var matchRules = []func(Shape, *Item) bool{
	// Another project of a mesh may hold a bare stub of the same model, which must not be taken for the model.
	func(was Shape, item *Item) bool {
		samePlace := sameTable(was, item) && was.Warehouse == item.Warehouse
		hadPromises := len(was.Columns)+len(was.Promises) > 0
		return sameName(was, item) && samePlace && hadPromises == item.HasPromises()
	},
	func(was Shape, item *Item) bool { return sameName(was, item) && item.HasPromises() },
	sameName,
	// A model that gains versions continues as the version that keeps its table, or else as the first version.
	sameTable,
	func(was Shape, _ *Item) bool { return !isVersioned(was.Name) },
}

func sameName(was Shape, item *Item) bool { return strings.EqualFold(was.Name, item.Name) }

func sameTable(was Shape, item *Item) bool { return strings.EqualFold(was.Table, item.Table.Name.Text) }

// canMatch holds the conditions that apply under every rule.
func canMatch(was Shape, item *Item) bool {
	isOtherProject := was.Project != "" && item.project() != "" && was.Project != item.project()
	isOtherVersion := !sameName(was, item) && isVersioned(was.Name) && isVersioned(item.Name)
	lostSQLFile := item.Fileless && !was.Fileless
	return !isOtherProject && !isOtherVersion && !lostSQLFile
}

// match returns, for each old shape, the item that the shape has become or nil. added are the new contracts.
func match(old []Shape, items []Item) (matches, added []*Item) {
	byBaseName := map[string][]*Item{}
	for i := range items {
		key := strings.ToLower(baseName(items[i].Name))
		byBaseName[key] = append(byBaseName[key], &items[i])
	}

	matches = make([]*Item, len(old))
	taken := map[*Item]bool{}
	for _, rule := range matchRules {
		for i, was := range old {
			if matches[i] != nil {
				continue
			}
			for _, item := range byBaseName[strings.ToLower(baseName(was.Name))] {
				if !taken[item] && canMatch(was, item) && rule(was, item) {
					matches[i] = item
					taken[item] = true
					break
				}
			}
		}
	}

	for i := range items {
		if item := &items[i]; !taken[item] && item.HasPromises() && !isLeftover(item, old) {
			added = append(added, item)
		}
	}
	return matches, added
}

// isLeftover reports whether item only describes an old model whose SQL file is gone. Such an item is not new.
func isLeftover(item *Item, old []Shape) bool {
	return item.Fileless && slices.ContainsFunc(old, func(was Shape) bool { return sameName(was, item) })
}
