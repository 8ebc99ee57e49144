package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
)

// Alerts is the alerts section.
type Alerts struct {
	alert.Directory
	Router incident.Router
	// RemindEvery is zero for never.
	RemindEvery time.Duration
	OpenAfter   int
}

func (c *Config) readAlerts(v *document.Value, kinds map[string]alert.Configure) {
	c.Alerts = Alerts{
		Directory:   alert.Directory{Channels: map[string]*alert.Channel{}, Redact: c.Redact},
		RemindEvery: durationOrNever(v.Get("remind_every"), 24*time.Hour),
		OpenAfter:   contract.ReadOpenAfter(v.Get("open_after")),
	}
	a := &c.Alerts
	for _, entry := range v.Get("channels").Entries() {
		if strings.EqualFold(entry.Key, incident.ToOwners) {
			entry.Value.Errorf("%q stands for the owners' e-mail addresses; give the channel another name", entry.Key)
		}
		// One with a bad type still has its name, so that routes to it raise no second error.
		channel := &alert.Channel{}
		kind := entry.Value.Require("type", "say which kind of channel it is, such as type: slack")
		if configure := kinds[kind.Choice("channel type", slices.Sorted(maps.Keys(kinds))...)]; configure != nil {
			channel = configure(alert.Settings{Value: entry.Value, Secret: c.addSecret})
			entry.Value.RejectUnknown()
		}
		if a.Channels[entry.Key] = channel; a.Mailer == nil && channel.Mail != nil {
			a.Mailer = channel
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
		for _, name := range slices.Sorted(maps.Keys(a.Channels)) {
			if a.Channels[name].Send == nil {
				name = incident.ToOwners
			}
			a.Router.Default = contract.Union(a.Router.Default, []string{name})
		}
	default:
		v.Warnf("alerts has no default, so an incident that no route takes is sent nowhere; add default: [a channel], or default: [] if that is meant")
	}
	if slices.Equal(a.Router.Default, []string{incident.ToOwners}) {
		v.Warnf("an incident whose owners have no e-mail address is sent nowhere; add a channel to default")
	}
	v.RejectUnknown()
}

func readMatch(match *document.Value) incident.Route {
	var route incident.Route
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
		name := item.Word()
		if strings.EqualFold(name, incident.ToOwners) {
			name = incident.ToOwners
		}
		if byMail := name == incident.ToOwners || a.Channels[name] == nil && incident.IsAddress(name); byMail && a.Mailer == nil {
			item.Errorf("sending to %s needs a channel of type email; add one", item.Written())
		} else if !byMail {
			name = item.Choice("channel", slices.Sorted(maps.Keys(a.Channels))...)
		}
		if channel := a.Channels[name]; channel != nil && channel.Mail != nil && channel.Send == nil {
			item.Errorf("channel %s has no recipients; give it to: [an address], or send to owner", name)
		}
		names = append(names, name)
	}
	return contract.Union(names)
}
