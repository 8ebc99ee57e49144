package contract

// Consumer is something that reads a table: a model, or an exposure such as a dashboard.
type Consumer struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Owners []string `json:"owners"`
	URL    string   `json:"url,omitempty"`
}

// Node is one item of the lineage graph.
type Node struct {
	Consumer
	Children []*Node
}

// Downstream returns everything that reads the node at any depth, nearest first.
func (n *Node) Downstream() []Consumer {
	consumers := []Consumer{}
	if n == nil {
		return consumers
	}
	seen := map[*Node]bool{n: true}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].Children {
			if !seen[child] {
				seen[child] = true
				consumers = append(consumers, child.Consumer)
				queue = append(queue, child)
			}
		}
	}
	return consumers
}
