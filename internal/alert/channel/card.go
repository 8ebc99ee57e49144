// Package channel sends alerts to other services: a file for each.
package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/incident"

	"github.com/dustin/go-humanize/english"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// card is what a message says to a person, before any service's markup. All of it is plain text.
type card struct {
	title  string
	tone   tone
	facts  []fact
	items  []item
	footer string
	// link is to the page that tells more, if the daemon has an address.
	link string
}

type tone int

const (
	bad tone = iota
	worrying
	good
)

type fact struct{ name, value string }

type item struct{ text, query string }

// mostChecks is as many as a person will read in one message.
const mostChecks = 10

func changeCard(m alert.Message) card {
	c := card{tone: worrying, title: english.Plural(len(m.Changes)+m.OmittedChanges, "breaking change", "") + " to contracts that you depend on"}
	for _, changed := range m.Changes {
		var hit []string
		for _, a := range changed.Affected {
			hit = append(hit, fmt.Sprintf("%s (%s)", a.Name, strings.Join(append([]string{string(a.Use)}, a.Owners...), ", ")))
		}
		c.items = append(c.items, item{text: fmt.Sprintf("%s. It reaches %s. Its owner: %s", changed, strings.Join(hit, "; "), cmp.Or(strings.Join(changed.Owners, ", "), "nobody is named"))})
	}
	if len(m.Changes) == 1 && m.OmittedChanges == 0 {
		c.title = "Breaking change: " + m.Changes[0].String()
	}
	if m.OmittedChanges+m.OmittedDownstream > 0 {
		c.footer = fmt.Sprintf("Left out: %d changes and %d consumers. contractd diff lists them all.", m.OmittedChanges, m.OmittedDownstream)
	}
	return c
}

func newCard(m alert.Message) card {
	if m.Event == alert.Changed {
		return changeCard(m)
	}
	c := card{title: title(m), tone: toneOf(m)}
	var footer []string
	if m.OmittedChecks > 0 {
		footer = append(footer, english.Plural(m.OmittedChecks, "more check", "")+" left out.")
	}
	if m.Audit != nil {
		c.facts = []fact{{"Results", m.Audit.Counts.String()}, {"Contracts", fmt.Sprint(m.Audit.Contracts)}}
		footer = append(footer, "For every result: contractd history --run "+m.Audit.RunID)
	} else if c.facts = incidentFacts(m); m.Event != incident.Resolved {
		footer = append(footer, fmt.Sprintf("For the detail: contractd incidents %s. To stop reminders: contractd ack %[1]s", m.Incident.ID))
	}
	if c.footer = strings.Join(footer, " "); m.Incident != nil {
		c.link = m.Incident.URL
	}
	for _, f := range m.Findings() {
		line := item{text: fmt.Sprintf("[%s] %s: %s", f.Status, f.Description, f.Message), query: f.Query}
		if f.Removed {
			line = item{text: "[removed] " + f.Description}
		} else if m.Audit != nil {
			line = item{text: fmt.Sprintf("[%s] %s, %s: %s", f.Status, f.Contract, f.Description, f.Message)}
		}
		c.items = append(c.items, line)
	}
	return c
}

func title(m alert.Message) string {
	if m.Audit != nil {
		if troubled := len(m.Audit.Checks) + m.OmittedChecks; troubled > 0 {
			return fmt.Sprintf("Audit %s: %s attention", m.Audit.Name, english.Plural(troubled, "check needs", "checks need"))
		}
		if m.Audit.Contracts == 0 {
			return "Audit " + m.Audit.Name + ": nothing was selected"
		}
		return "Audit " + m.Audit.Name + ": all is well"
	}
	i := m.Incident
	if m.Event == incident.Resolved {
		return "Resolved: " + i.Title()
	}
	return map[incident.Event]string{incident.Updated: "Updated: ", incident.Reminder: "Still open: "}[m.Event] + m.Headline()
}

func toneOf(m alert.Message) tone {
	switch {
	case m.Audit != nil && m.Audit.Counts[checks.StatusFail] > 0:
		return bad
	case m.Audit != nil && (len(m.Audit.Checks)+m.OmittedChecks > 0 || m.Audit.Contracts == 0):
		return worrying
	case m.Audit != nil, m.Event == incident.Resolved:
		return good
	case m.Incident.Severity == contract.Warn:
		return worrying
	}
	return bad
}

func incidentFacts(m alert.Message) []fact {
	i := m.Incident
	since := i.Since()
	facts := []fact{
		{"Severity", string(i.Severity)},
		{"Since", fmt.Sprintf("%s (%s)", since.UTC().Format("2006-01-02 15:04 MST"), checks.Age(m.At.Sub(since)))},
	}
	if i.Table != "" {
		facts = append(facts, fact{"Table", i.Table + " on " + i.Warehouse}, fact{"Owner", cmp.Or(strings.Join(i.Owners, ", "), "nobody is named")})
	}
	var downstream []string
	for _, consumer := range i.Downstream {
		downstream = append(downstream, consumer.Name+" ("+consumer.Kind+")")
	}
	if m.OmittedDownstream > 0 {
		downstream = append(downstream, fmt.Sprintf("and %d more", m.OmittedDownstream))
	}
	if len(downstream) > 0 {
		facts = append(facts, fact{"Downstream", strings.Join(downstream, ", ")})
	}
	if i.Resolution != "" {
		facts = append(facts, fact{"Resolved because", i.Resolution})
	}
	return facts
}

// digestCard lists up to most of a storm's messages, a line each.
func digestCard(messages []alert.Message, most int) card {
	c, resolved := card{tone: good, footer: "For the detail: contractd incidents"}, 0
	for i, m := range messages {
		if c.tone = min(c.tone, toneOf(m)); m.Event == incident.Resolved {
			resolved++
		}
		if i < most {
			line := alert.Cut(title(m), 160)
			if len(m.Incident.Owners) > 0 {
				line += "; owner " + m.Incident.Owners[0]
			}
			c.items = append(c.items, item{text: line + "; incident " + m.Incident.ID})
		}
	}
	c.title = fmt.Sprintf("%d incidents at once: %d open, %d resolved", len(messages), len(messages)-resolved, resolved)
	c.link = strings.TrimSuffix(messages[0].Incident.URL, "/"+messages[0].Incident.ID)
	if len(messages) > most {
		c.footer = fmt.Sprintf("%d more left out. %s", len(messages)-most, c.footer)
	}
	return c
}

// text writes a card with no markup, and without its title.
func (c card) text() string {
	var lines []string
	if c.link != "" {
		lines = []string{c.link, ""}
	}
	for _, f := range c.facts {
		lines = append(lines, f.name+": "+f.value)
	}
	for _, item := range c.items {
		if lines = append(lines, "", item.text); item.query != "" {
			lines = append(lines, "", item.query+";")
		}
	}
	return strings.TrimSpace(strings.Join(append(lines, "", c.footer), "\n"))
}

// fitted returns the JSON of the fullest rendering, of at most n items, that is within limit bytes.
func fitted(n, limit int, render func(n int) any) []byte {
	for ; ; n-- {
		// Only maps, strings and our own structs are rendered, which cannot fail to encode.
		body, _ := json.Marshal(render(n))
		if len(body) <= limit || n <= 0 {
			return body
		}
	}
}

// chat is a channel that posts cards to an address.
func chat(address string, limit int, render func(card) any) *alert.Channel {
	const mostInDigest = 40
	return &alert.Channel{
		Send: func(ctx context.Context, m alert.Message) error {
			return post(ctx, address, fitted(mostChecks, limit, func(n int) any { return render(newCard(m.Shortened(n))) }), nil)
		},
		Digest: func(ctx context.Context, messages []alert.Message) error {
			return post(ctx, address, fitted(mostInDigest, limit, func(n int) any { return render(digestCard(messages, n)) }), nil)
		},
	}
}

const linkLabel = "Open in contractd"

type object = map[string]any

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
