// Package alert holds the messages that people and programs receive, and delivers them from the outbox.
package alert

import (
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

// The events that are about no incident.
const (
	// Audited carries an Audit.
	Audited incident.Event = "audit"
	// Changed carries Changes.
	Changed incident.Event = "changed"
)

// Message is one notification. Its JSON is the body of a webhook.
type Message struct {
	// ID stays the same across retries.
	ID       string             `json:"id"`
	Event    incident.Event     `json:"event"`
	At       time.Time          `json:"at"`
	Incident *incident.Incident `json:"incident,omitempty"`
	Audit    *Audit             `json:"audit,omitempty"`
	Changes  []diff.Change      `json:"changes,omitempty"`
	// These count what was left out to keep it short.
	OmittedChecks     int `json:"omitted_checks,omitempty"`
	OmittedChanges    int `json:"omitted_changes,omitempty"`
	OmittedDownstream int `json:"omitted_downstream,omitempty"`
}

// Audit is the summary of a scheduled audit.
type Audit struct {
	Name      string       `json:"name"`
	RunID     string       `json:"run"`
	Contracts int          `json:"contracts"`
	Counts    checks.Tally `json:"counts"`
	// Checks are those that need attention.
	Checks []incident.Finding `json:"checks"`
}

// Headline is the incident's, counting the checks that were left out.
func (m Message) Headline() string { return m.Incident.HeadlineWithOmitted(m.OmittedChecks) }

// Findings returns the checks that the message lists.
func (m Message) Findings() []incident.Finding {
	if m.Audit != nil {
		return m.Audit.Checks
	}
	if m.Incident == nil {
		return nil
	}
	return m.Incident.Checks
}

// mostListed bounds each list of names in a message.
const mostListed = 10

func (m Message) withFewerChanges(n int) Message {
	m.OmittedChanges += max(0, len(m.Changes)-n)
	m.Changes = slices.Clone(m.Changes[:min(n, len(m.Changes))])
	for i := range m.Changes {
		c := &m.Changes[i]
		c.Contract, c.Column, c.Detail, c.Owners = Cut(c.Contract, 200), Cut(c.Column, 200), Cut(c.Detail, 700), cutAll(c.Owners, mostListed)
		m.OmittedDownstream += max(0, len(c.Affected)-mostListed)
		c.Affected = slices.Clone(c.Affected[:min(mostListed, len(c.Affected))])
		for j := range c.Affected {
			shorten(&c.Affected[j].Consumer)
		}
	}
	return m
}

func shorten(c *contract.Consumer) {
	c.Name, c.Kind, c.URL, c.Project, c.Owners = Cut(c.Name, 100), Cut(c.Kind, 30), Cut(c.URL, 300), Cut(c.Project, 100), cutAll(c.Owners, 3)
}

// Shortened returns a copy with at most the worst n checks, and no field of unbounded length.
func (m Message) Shortened(n int) Message {
	if m.Event == Changed {
		return m.withFewerChanges(n)
	}
	findings := slices.Clone(m.Findings())
	slices.SortStableFunc(findings, func(a, b incident.Finding) int {
		return a.Status.Rank() - b.Status.Rank()
	})
	m.OmittedChecks += max(0, len(findings)-n)
	findings = findings[:min(n, len(findings))]
	for i := range findings {
		f := &findings[i]
		f.Description, f.Message, f.Reason = Cut(f.Description, 300), Cut(f.Message, 700), Cut(f.Reason, 200)
		f.Contract, f.Table = Cut(f.Contract, 200), Cut(f.Table, 200)
		f.Owners, f.Sources, f.Columns = cutAll(f.Owners, mostListed), cutAll(f.Sources, 3), cutAll(f.Columns, 32)
		// Row values stay in the store.
		f.Sample = nil
		if len(f.Query) > 2500 {
			// Part of a query is no use to paste.
			f.Query = "-- The query is too long to send. contractd history shows it."
		}
	}
	if m.Audit != nil {
		m.Audit = new(*m.Audit)
		m.Audit.Checks = findings
		return m
	}
	i := new(*m.Incident)
	m.Incident, i.Checks, i.Mended = i, findings, nil
	i.Contract, i.Table, i.Owners, i.Tags = Cut(i.Contract, 200), Cut(i.Table, 200), cutAll(i.Owners, mostListed), cutAll(i.Tags, mostListed)
	// Dashboards matter most to a reader, and come last in the lineage.
	i.Downstream = slices.Clone(i.Downstream)
	slices.SortStableFunc(i.Downstream, func(a, b contract.Consumer) int { return rank(a) - rank(b) })
	m.OmittedDownstream += max(0, len(i.Downstream)-mostListed)
	i.Downstream = i.Downstream[:min(mostListed, len(i.Downstream))]
	for j := range i.Downstream {
		shorten(&i.Downstream[j])
	}
	return m
}

func rank(c contract.Consumer) int {
	if !c.IsExposure() {
		return 1
	}
	return 0
}

// Cut shortens text to limit bytes, and says so if it did.
func Cut(text string, limit int) string {
	const mark = "… (cut)"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(mark))], "") + mark
}

func cutAll(texts []string, most int) []string {
	cut := make([]string, min(most, len(texts)))
	for i := range cut {
		cut[i] = Cut(texts[i], 120)
	}
	return cut
}
