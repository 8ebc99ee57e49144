package checks

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Memory is what one run leaves for the next, by check id.
type Memory struct {
	Measurements map[string]Measurement `json:"measurements,omitempty"`
	// FailedOn has the rows that each failing check failed on, where its contract has a window.
	FailedOn map[string]*Window `json:"failed_on,omitempty"`
	// SeenUntil is when each check under a window last gave a verdict.
	SeenUntil map[string]time.Time `json:"seen_until,omitempty"`
}

// Measurement is a probe's numbers. They are kept in place of the verdict, so
// that an edited threshold, or the passing of time, is judged afresh.
type Measurement struct {
	// InputHash is a digest of the SQL and of the state of every table that it read.
	InputHash string            `json:"proof"`
	At        time.Time         `json:"at"`
	Window    *Window           `json:"window,omitempty"`
	Counts    map[string]*int64 `json:"counts"`
	Newest    *time.Time        `json:"newest,omitempty"`
	Family    warehouse.Family  `json:"family,omitempty"`
	QueryID   string            `json:"query_id,omitempty"`
	// Cost is its share of its statement's.
	Cost Cost `json:"cost"`
	// Sample is reused only by a result that would send the query that SampleProof is a digest of.
	Sample     *Sample `json:"sample,omitempty"`
	SampleHash string  `json:"sample_proof,omitempty"`
}

func (r reading) counts() map[string]*slot {
	return map[string]*slot{"rows": r.rows, "failures": r.failures, "repeated": r.repeated, "bad_values": r.badValues}
}

// proof is "" unless the probe must give the same numbers for as long as it stays the same.
func (p *Probe) proof() string {
	if p.Clause.Query != "" || p.cutoff != nil || p.screen() != "" {
		return ""
	}
	var states []string
	for _, table := range []*warehouse.Table{p.own.table, p.parent.table} {
		if table == nil {
			continue
		}
		if table.Version == "" || len(table.Caveats) > 0 {
			return ""
		}
		states = append(states, table.Version)
	}
	if slices.ContainsFunc(p.fragments(), func(sql string) bool { return !p.suite.Dialect.Pure(sql) }) {
		return ""
	}
	return Digest(states, compile([]*Probe{p}).SQL)
}

// fragments are the pieces of the probe's SQL that the contract wrote.
func (p *Probe) fragments() []string {
	all := []string{p.Clause.Expression, p.Clause.Filter}
	names := p.Clause.Columns
	if p.Clause.Parent != nil {
		names = slices.Concat(names, p.Clause.Parent.Columns)
	}
	for _, name := range names {
		if name.SQL {
			all = append(all, name.Text)
		}
	}
	if rule := p.Clause.Rule; rule != nil {
		values := slices.Clone(rule.Values)
		for _, bound := range rule.Bounds {
			values = append(values, bound.Value)
		}
		for _, value := range values {
			if value.SQL {
				all = append(all, value.Text)
			}
		}
	}
	return all
}

// Measurements returns what can be kept of a statement's answer, by check id.
func (s Statement) Measurements(row warehouse.Answer, cost Cost, now time.Time) map[string]Measurement {
	if len(row.Caveats) > 0 || len(row.Values()) != s.width {
		return nil
	}
	kept := map[string]Measurement{}
	for i, p := range s.Probes {
		m := Measurement{InputHash: p.proof(), At: now, Window: p.window, QueryID: row.ID, Cost: cost.Times(1 / float64(len(s.Probes))), Counts: map[string]*int64{}}
		if m.InputHash == "" {
			continue
		}
		a := &answer{row: row, reading: s.readings[i]}
		for name, place := range a.counts() {
			if place != nil {
				m.Counts[name] = a.count(place)
			}
		}
		if a.newest != nil && row.Values()[a.newest.index] != nil {
			newest, isTime := row.Values()[a.newest.index].(warehouse.Time)
			if !isTime || newest.Year() < 1 || newest.Year() > 9999 {
				continue
			}
			m.Newest, m.Family = &newest.Time, newest.Family
		}
		if a.err == nil {
			kept[p.ID] = m
		}
	}
	return kept
}

// ReuseMeasurement returns the probe's own statement and the answer that it would get, if a measurement proves that.
func (p *Probe) ReuseMeasurement(m Measurement) (Statement, warehouse.Answer, bool) {
	// Rows that had no failure have none among fewer of them, so a window that has moved on needs no new look.
	failures := m.Counts["failures"]
	if clean := failures != nil && *failures == 0; p.Kind == contract.Fresh && (m.Window == nil || p.window != nil) || clean && m.Window.Covers(p.window) {
		p = p.Within(m.Window)
	}
	if m.InputHash == "" || m.InputHash != p.proof() {
		return Statement{}, warehouse.Answer{}, false
	}
	s := compile([]*Probe{p})
	values := make([]any, s.width)
	for name, place := range s.readings[0].counts() {
		if n := m.Counts[name]; place != nil && n != nil {
			values[place.index] = *n
		}
	}
	if m.Newest != nil {
		values[s.readings[0].newest.index] = warehouse.Time{Time: *m.Newest, Family: m.Family}
	}
	return s, warehouse.Answer{Rows: [][]any{values}, ID: m.QueryID}, true
}
