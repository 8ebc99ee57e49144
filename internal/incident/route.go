package incident

import (
	"net/mail"
	"slices"

	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
)

// Router picks the destinations of an incident.
type Router struct {
	Routes []Route
	// Default gets the incidents that no route sends anywhere.
	Default []string
}

// Route sends the incidents that meet all of the route's conditions.
type Route struct {
	// Conditions has one list of terms for each field. Any term in a list may match.
	Conditions [][]selector.Term
	// Severities is empty to match every severity.
	Severities []contract.Severity
	To         []string
}

// ToOwners is the destination that stands for the e-mail addresses among an incident's owners.
const ToOwners = "owner"

// IsAddress reports whether text is one bare e-mail address.
func IsAddress(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text
}

// Destinations returns the destinations of every route that matches.
// If there are none, as when no owner has an address, the result is the default.
func (r Router) Destinations(incident *Incident) []string {
	var to []string
	for _, route := range r.Routes {
		if route.matches(incident) {
			to = contract.Union(to, expandOwners(route.To, incident))
		}
	}
	if len(to) == 0 {
		return expandOwners(r.Default, incident)
	}
	return to
}

// expandOwners replaces ToOwners with the e-mail addresses among the incident's owners.
func expandOwners(destinations []string, incident *Incident) []string {
	i := slices.Index(destinations, ToOwners)
	if i < 0 {
		return destinations
	}
	addresses := slices.DeleteFunc(slices.Clone(incident.Owners), func(owner string) bool { return !IsAddress(owner) })
	return contract.Union(destinations[:i], addresses, destinations[i+1:])
}

func (r Route) matches(i *Incident) bool {
	subject := i.selectable()
	for _, alternatives := range r.Conditions {
		if !slices.ContainsFunc(alternatives, func(t selector.Term) bool { return t.Matches(subject) }) {
			return false
		}
	}
	return len(r.Severities) == 0 || slices.Contains(r.Severities, i.Severity)
}
