package alert

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/selector"
)

// Router picks the destinations of an incident.
type Router struct {
	Routes []Route
	// Default takes whatever no route does.
	Default []string
}

// Route sends the incidents that meet all of its conditions.
type Route struct {
	// Conditions each list alternatives for one field.
	Conditions [][]selector.Term
	// Severities is empty for any.
	Severities []contract.Severity
	To         []string
}

// Destinations returns the channels of every route that matches, or else the default ones.
func (r Router) Destinations(incident *Incident) []string {
	var to []string
	for _, route := range r.Routes {
		if route.matches(incident) {
			to = contract.Union(to, route.To)
		}
	}
	if len(to) == 0 {
		return r.Default
	}
	return to
}

func (r Route) matches(i *Incident) bool {
	subject := selector.Subject{Contract: i.Contract, Warehouse: i.Warehouse, Group: i.Group, Tags: i.Tags, Owners: i.Owners}
	for _, alternatives := range r.Conditions {
		if !slices.ContainsFunc(alternatives, func(t selector.Term) bool { return t.Matches(subject) }) {
			return false
		}
	}
	return len(r.Severities) == 0 || slices.Contains(r.Severities, i.Severity)
}
