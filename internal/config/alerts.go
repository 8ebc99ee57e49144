package config

import (
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/document"
	"github.com/contractd/contractd/internal/selector"
)

// Alerts is the alerts section.
type Alerts struct {
	Channels map[string]alert.Channel
	Router   alert.Router
}

// Channel returns the channel that a destination names, or nil.
func (a Alerts) Channel(destination string) alert.Channel { return a.Channels[destination] }

func (c *Config) readAlerts(v *document.Value, kinds map[string]alert.Configure) {
	a := &c.Alerts
	a.Channels = map[string]alert.Channel{}
	for _, entry := range v.Get("channels").Entries() {
		a.Channels[entry.Key] = nil
		kind := entry.Value.Require("type", "say which kind of channel it is, such as type: webhook")
		if configure := kinds[kind.Choice("channel type", slices.Sorted(maps.Keys(kinds))...)]; configure != nil {
			a.Channels[entry.Key] = configure(alert.Settings{Value: entry.Value, Secret: c.addSecret})
			entry.Value.RejectUnknown()
		}
	}
	for _, entry := range v.Get("routes").Items() {
		route := readMatch(entry.Get("match"))
		route.To = a.readDestinations(entry.Require("to", "list the channels that it sends to"))
		a.Router.Routes = append(a.Router.Routes, route)
		entry.RejectUnknown()
	}
	fallback := v.Get("default")
	switch a.Router.Default = a.readDestinations(fallback); {
	case fallback != nil, len(a.Channels) == 0:
	case len(a.Router.Routes) == 0:
		a.Router.Default = slices.Sorted(maps.Keys(a.Channels))
	default:
		v.Warnf("alerts has no default, so an incident that no route takes is sent nowhere; add default: [a channel], or default: [] if that is meant")
	}
	v.RejectUnknown()
}

func readMatch(match *document.Value) alert.Route {
	var route alert.Route
	for _, field := range selector.Fields() {
		var alternatives []selector.Term
		for _, pattern := range match.Get(field).OneOrMany() {
			term, err := selector.NewTerm(field, pattern.Word())
			if err != nil {
				pattern.Errorf("%v", err)
			}
			alternatives = append(alternatives, term)
		}
		if alternatives != nil {
			route.Conditions = append(route.Conditions, alternatives)
		}
	}
	for _, severity := range match.Get("severity").OneOrMany() {
		route.Severities = append(route.Severities, contract.ReadSeverity(severity))
	}
	match.RejectUnknown()
	return route
}

func (a *Alerts) readDestinations(list *document.Value) []string {
	var names []string
	for _, item := range list.OneOrMany() {
		names = append(names, item.Choice("channel", slices.Sorted(maps.Keys(a.Channels))...))
	}
	return contract.Union(names)
}
