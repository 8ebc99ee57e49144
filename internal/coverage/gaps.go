package coverage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/project"
)

// Gap is something that no promise, or no person, covers.
type Gap struct {
	Kind      string `json:"gap"`
	Name      string `json:"name"`
	Warehouse string `json:"warehouse"`
	Detail    string `json:"detail"`
}

// The kinds of gap.
const (
	NoOwner = "no_owner"
	NoRoute = "no_route"
	Exposed = "exposed_without_contract"
	Between = "uncontracted_upstream"
)

func gaps(p *project.Project, suites []*checks.Suite) []Gap {
	found := []Gap{}
	for _, suite := range suites {
		if len(suite.Contract.Owners) == 0 {
			found = append(found, Gap{NoOwner, suite.Contract.Name, suite.Warehouse, "it has no owner; set meta.owner, a group or a team"})
		}
		c := suite.Contract
		subject, severity := incident.Subject{Contract: c.Name, Warehouse: suite.Warehouse, Group: c.Group, Owners: c.Owners, Tags: c.Tags}, cmp.Or(c.Severity, contract.Error)
		if len(p.Config.Alerts.Router.Destinations(&incident.Incident{Subject: subject, Severity: severity})) == 0 {
			found = append(found, Gap{NoRoute, suite.Contract.Name, suite.Warehouse, "its alerts would go nowhere; add a route or a default"})
		}
	}
	if len(suites) == len(p.Suites) {
		found = append(found, uncontracted(p.Declared().Items)...)
	}
	slices.SortStableFunc(found, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(found)
}

// uncontracted looks among dbt models. Tests alone are no contract; an ODCS one on the same table is.
func uncontracted(items []diff.Item) (found []Gap) {
	place := func(item diff.Item) string {
		return strings.ToLower(item.Warehouse + " " + item.Dialect.Path(item.Table).String())
	}
	contractedTables := map[string]bool{}
	for _, item := range items {
		contractedTables[place(item)] = contractedTables[place(item)] || item.Closed || item.Stated
	}
	var sources []*contract.Node
	contracted := map[*contract.Node]bool{}
	for _, item := range items {
		if contracted[item.Node] = contractedTables[place(item)]; item.Node != nil && item.Node.Kind == "source" {
			sources = append(sources, item.Node)
		}
	}
	fed, feeds := map[*contract.Node]bool{}, map[*contract.Node]string{}
	for _, node := range contract.Descendants(sources...) {
		fed[node] = true
	}
	for _, item := range items {
		if item.Node == nil || item.Node.Kind != "model" || contracted[item.Node] || item.Materialization == "ephemeral" {
			continue
		}
		readers := item.Node.Readers()
		if i := slices.IndexFunc(readers, contract.Consumer.IsExposure); i >= 0 {
			found = append(found, Gap{Exposed, item.Name, item.Warehouse, "it has no contract, and the " + readers[i].Kind + " " + readers[i].Name + " reads it"})
		} else if item.Access == "public" {
			found = append(found, Gap{Exposed, item.Name, item.Warehouse, "it has no contract, and is public"})
		}
		if child := firstContracted(item.Node, contracted, feeds); fed[item.Node] && child != "" {
			found = append(found, Gap{Between, item.Name, item.Warehouse, "it has no contract, and stands between a source and " + child})
		}
	}
	return found
}

// firstContracted names a contracted model downstream of a node, or "". known spares a second walk.
func firstContracted(node *contract.Node, contracted map[*contract.Node]bool, known map[*contract.Node]string) string {
	if _, walked := known[node]; !walked {
		known[node] = ""
		for i := 0; known[node] == "" && i < len(node.Children); i++ {
			if child := node.Children[i]; contracted[child] {
				known[node] = child.Name
			} else {
				known[node] = firstContracted(child, contracted, known)
			}
		}
	}
	return known[node]
}
