package contract

import "slices"

// Consumer is something that reads a table: a model, or an exposure such as a dashboard.
type Consumer struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Owners []string `json:"owners"`
	URL    string   `json:"url,omitempty"`
	// Project is the dbt project or package that it belongs to, where known.
	Project string `json:"project,omitempty"`
	// Group and Tags are for routing.
	Group string   `json:"-"`
	Tags  []string `json:"-"`
}

// IsExposure reports whether it is something outside the warehouse.
func (c Consumer) IsExposure() bool {
	return c.Kind != "model" && c.Kind != "snapshot" && c.Kind != "seed" && c.Kind != "source"
}

// Node is one item of the lineage graph.
type Node struct {
	Consumer
	// Contract is what it declares, which may be nothing.
	Contract *Contract
	// Code is its SQL, compiled where that is at hand.
	Code string
	// SourceHash is a digest of its source and of the macros that it calls.
	SourceHash string
	Children   []*Node
}

// Readers returns what reads the node directly.
func (n *Node) Readers() (readers []Consumer) {
	for i := 0; n != nil && i < len(n.Children); i++ {
		readers = append(readers, n.Children[i].Consumer)
	}
	return readers
}

// Descendants returns everything that reads any of the nodes at any depth, nearest first.
func Descendants(nodes ...*Node) (found []*Node) {
	seen := map[*Node]bool{}
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		for i := 0; queue[0] != nil && i < len(queue[0].Children); i++ {
			if child := queue[0].Children[i]; !seen[child] {
				seen[child] = true
				found, queue = append(found, child), append(queue, child)
			}
		}
	}
	return found
}

// Downstream returns everything else that reads the node at any depth, nearest first.
func (n *Node) Downstream() []Consumer {
	consumers := []Consumer{}
	for _, node := range Descendants(n) {
		if node != n {
			consumers = append(consumers, node.Consumer)
		}
	}
	return consumers
}
