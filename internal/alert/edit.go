package alert

import (
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/incident"
)

// Fingerprints returns each channel's fingerprint by its name, and the mailer's under incident.ToOwners.
func (d Directory) Fingerprints() map[string]Fingerprint {
	fingerprints := map[string]Fingerprint{}
	for name, channel := range d.Channels {
		fingerprints[name] = channel.Fingerprint
	}
	if d.Mailer != nil {
		fingerprints[incident.ToOwners] = d.Mailer.Mail("").Fingerprint
	}
	return fingerprints
}

// Edit is how the channels differ between two results of Directory.Fingerprints.
type Edit struct{ Before, After map[string]Fingerprint }

// Departed returns the names that are gone, or lead somewhere else now.
func (e Edit) Departed() []string {
	var names []string
	for name, before := range e.Before {
		if e.After[name] != before {
			names = append(names, name)
		}
	}
	return names
}

// IsRedirected reports whether a channel or an e-mail address is still there, but leads somewhere else.
func (e Edit) IsRedirected(name string) bool {
	if e.After[name] == "" && incident.IsAddress(name) {
		name = incident.ToOwners
	}
	return e.Before[name] != "" && e.After[name] != "" && e.Before[name] != e.After[name]
}

// NewName returns the name that a channel now has, which is the old one unless it was renamed.
//
// A channel that was renamed and redirected at once can't be recognized by its fingerprint. A new channel of its type
// stands in for it if routes, the destinations of the incident in question, include the new channel. Routes is nil for
// a message about no incident, and then the new channel must be the only one of its type.
func (e Edit) NewName(name string, routes []string) string {
	before := e.Before[name]
	if before == "" || before == e.After[name] || name == incident.ToOwners {
		return name
	}
	isGone := e.After[name] == ""

	var renamed, merged, sameType []string
	for _, other := range slices.Sorted(maps.Keys(e.After)) {
		after := e.After[other]
		switch {
		case other == incident.ToOwners:
		case after == before && e.Before[other] != after:
			renamed = append(renamed, other)
		case after == before && isGone:
			merged = append(merged, other)
		case isGone && after.Type() == before.Type() && e.isNew(other):
			sameType = append(sameType, other)
		}
	}

	if sameDestination := slices.Concat(renamed, merged); len(sameDestination) > 0 {
		routed := slices.IndexFunc(sameDestination, func(other string) bool { return slices.Contains(routes, other) })
		return sameDestination[max(0, routed)]
	}
	for _, other := range sameType {
		if slices.Contains(routes, other) || (routes == nil && len(sameType) == 1) {
			return other
		}
	}
	return name
}

// isNew reports whether neither a channel's name nor its destination was there before.
func (e Edit) isNew(name string) bool {
	return e.Before[name] == "" && !slices.Contains(slices.Collect(maps.Values(e.Before)), e.After[name])
}
