package diff

import "github.com/contractd/contractd/internal/contract"

// Rebuilt is a model whose values may have changed.
type Rebuilt struct {
	Old, New Item
	Why      string
}

// Rebuilds returns the models that are in both sets and whose SQL has changed, with their direct children.
// An ephemeral model has no table, and counts as part of its children's SQL.
func Rebuilds(old, current []Item) []Rebuilt {
	oldItems := map[consumerKey]Item{}
	for _, item := range old {
		if item.Node != nil {
			oldItems[keyOf(item.Node.Consumer)] = item
		}
	}

	reasons := rebuildReasons{}
	var changed []*contract.Node
	for _, item := range current {
		if item.Node == nil || item.Node.Code == "" {
			continue
		}
		was, known := oldItems[keyOf(item.Node.Consumer)]
		if known && was.Node.SourceHash != item.Node.SourceHash {
			reasons[item.Node] = "its SQL changed"
			changed = append(changed, item.Node)
		}
	}
	for _, node := range changed {
		reasons.addChildren(node, node.Name, true)
	}

	var rebuilt []Rebuilt
	for _, item := range current {
		if reasons[item.Node] == "" || item.NoTableReason != "" {
			continue
		}
		was, known := oldItems[keyOf(item.Node.Consumer)]
		if known && was.NoTableReason == "" {
			rebuilt = append(rebuilt, Rebuilt{Old: was, New: item, Why: reasons[item.Node]})
		}
	}
	return rebuilt
}

// rebuildReasons says why each model's values may have changed.
type rebuildReasons map[*contract.Node]string

// addChildren gives a reason to the children of parent, and looks past ephemeral models to their children.
// sqlChanged means that parent is the model named by cause, or has that model's SQL inlined.
func (r rebuildReasons) addChildren(parent *contract.Node, cause string, sqlChanged bool) {
	isEphemeral := parent.Contract != nil && parent.Contract.Materialization == "ephemeral"
	if !sqlChanged && !isEphemeral {
		return
	}
	for _, child := range parent.Children {
		if r[child] == "" {
			r[child] = "it reads " + cause + ", whose SQL changed"
			r.addChildren(child, cause, sqlChanged && isEphemeral)
		}
	}
}
