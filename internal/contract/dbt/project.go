// Package dbt reads dbt manifests and property files into contracts.
package dbt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// Project is the resources of one manifest, or of property files that are read together.
type Project struct {
	// Adapter is the platform that dbt built for, where known.
	Adapter string
	// DisabledTests counts those that Contracts left out, as dbt does.
	DisabledTests int
	// Disabled names the models that are switched off.
	Disabled []string

	nodes   []*node
	byName  map[string][]*node
	byID    map[string]*node
	byTable map[string][]*node
	// groups maps a group's name to its owners.
	groups map[string][]string
	// tests are those that don't stand under their resource.
	tests    []test
	problems *problem.List
}

func newProject(problems *problem.List) *Project {
	return &Project{byName: map[string][]*node{}, byTable: map[string][]*node{}, byID: map[string]*node{}, groups: map[string][]string{}, problems: problems}
}

func (p *Project) add(n *node) {
	key, table := strings.ToLower(n.ref.name), strings.ToLower(n.contract.Table.Name.Text)
	p.nodes = append(p.nodes, n)
	p.byName[key] = append(p.byName[key], n)
	p.byTable[table] = append(p.byTable[table], n)
	if n.id != "" {
		p.byID[n.id] = n
	}
}

func (p *Project) addGroup(name string, owner *document.Value) {
	p.groups[strings.ToLower(name)] = readOwners(owner)
}

// Contracts resolves references and returns every model, source, seed and
// snapshot, in name order. A reference that p can't resolve is tried in peers.
// Call it once.
func (p *Project) Contracts(peers []*Project, withTests bool) []*contract.Contract {
	scope := scope{home: p, peers: peers}
	for _, t := range p.tests {
		n := cmp.Or(p.byID[t.onID], scope.find(&node{}, t.on))
		if n == nil && t.on.name != "" && !t.singular {
			// Its resource is disabled, and so is the test.
			p.DisabledTests++
			continue
		}
		if n == nil {
			n = newNode(resource{kind: "test", ref: reference{name: t.name}, pos: t.pos, unknowable: "this test belongs to no one table"})
			p.nodes = append(p.nodes, n)
		}
		n.tests = append(n.tests, t)
	}
	p.tests = nil
	var contracts []*contract.Contract
	for _, n := range p.nodes {
		c := n.contract
		c.Owners = contract.Union(c.Owners, p.groups[strings.ToLower(c.Group)])
		if len(c.Owners) == 0 && c.Group != "" {
			c.Owners = []string{c.Group}
		}
		c.Node.Owners = c.Owners
		for i := 0; withTests && i < len(n.tests); i++ {
			scope.addTest(n, n.tests[i])
		}
		n.tests = nil
		scope.link(n)
		if n.ref.name != "" {
			contracts = append(contracts, c)
		}
	}
	slices.SortStableFunc(contracts, func(a, b *contract.Contract) int { return cmp.Compare(a.Name, b.Name) })
	return contracts
}
