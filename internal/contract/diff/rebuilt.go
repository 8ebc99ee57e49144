package diff

import "github.com/contractd/contractd/internal/contract"

// Rebuilt is a model whose values may have changed.
type Rebuilt struct {
	Old, New Item
	Why      string
}

// Rebuilds returns the models that are in both sets and whose SQL has changed, with their direct children.
// An ephemeral model has no table: it is part of its children's SQL.
func Rebuilds(old, current []Item) (rebuilt []Rebuilt) {
	before, why := map[consumerKey]Item{}, map[*contract.Node]string{}
	for _, item := range old {
		if item.Node != nil {
			before[keyOf(item.Node.Consumer)] = item
		}
	}
	var changed []*contract.Node
	for _, item := range current {
		if item.Node == nil || item.Node.Code == "" {
			continue
		}
		if was, known := before[keyOf(item.Node.Consumer)]; known && was.Node.SourceHash != item.Node.SourceHash {
			why[item.Node], changed = "its SQL changed", append(changed, item.Node)
		}
	}
	var reach func(parent *contract.Node, cause string, direct bool)
	reach = func(parent *contract.Node, cause string, direct bool) {
		isInlined := parent.Contract != nil && parent.Contract.Materialization == "ephemeral"
		for i := 0; (direct || isInlined) && i < len(parent.Children); i++ {
			if child := parent.Children[i]; why[child] == "" {
				why[child] = "it reads " + cause + ", whose SQL changed"
				reach(child, cause, direct && isInlined)
			}
		}
	}
	for _, node := range changed {
		reach(node, node.Name, true)
	}
	for _, item := range current {
		if why[item.Node] == "" || item.NoTable != "" {
			continue
		}
		if was, known := before[keyOf(item.Node.Consumer)]; known && was.NoTable == "" {
			rebuilt = append(rebuilt, Rebuilt{was, item, why[item.Node]})
		}
	}
	return rebuilt
}
