package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Probe is one attempt to measure a check. An answer that doesn't settle it leads to a second probe.
type Probe struct {
	*Planned
	// screenedRows is set once a hash screen has failed to prove a key unique.
	screenedRows *int64
	// cutoff is set once the newest value has turned out to be in the future.
	cutoff *warehouse.Time
	window *Window
}

// Statement is one query, which gives one row.
type Statement struct {
	SQL    string
	Probes []*Probe
	// readings say, for each probe, where its numbers are in the row.
	readings []reading
	width    int
}

// reading holds the places of a probe's numbers. Those that it doesn't use are nil.
type reading struct {
	rows, failures *slot
	// repeated is the number of keys that repeat. complete and distinct make up a hash screen.
	repeated, complete, distinct *slot
	newest, future               *slot
	// value is a query's answer, and badValues the number of distinct values that fail.
	value, badValues *slot
}

// A probe takes up to three columns, and PostgreSQL allows 1,664.
const mostProbes = 500

// Compile writes the statements that measure probes of one table. The same
// probes always give the same text, so that warehouses can answer from cache.
func Compile(probes []*Probe) []Statement {
	var keys []string
	groups := map[string][]*Probe{}
	for _, p := range probes {
		key := p.group()
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], p)
	}
	var statements []Statement
	for _, key := range keys {
		for chunk := range slices.Chunk(groups[key], mostProbes) {
			statements = append(statements, compile(chunk))
		}
	}
	return statements
}

// group says which statement a probe joins. Where keys are screened, they do
// better on connections of their own than in the scan.
func (p *Probe) group() string {
	switch {
	case p.Kind == contract.SQL:
		// Anything may be in it, so it can't slow or break the others.
		return p.ID
	case p.suite.Dialect.KeyHash == nil:
		return ""
	case p.screen() != "":
		return "screens"
	case p.Kind == contract.Unique, p.Kind == contract.ForeignKey, p.Clause.Query != "":
		return p.ID
	}
	return ""
}

// Split halves a statement that the warehouse rejected, so that the culprit ends up alone.
func (s Statement) Split() []Statement {
	if len(s.Probes) < 2 {
		return nil
	}
	half := len(s.Probes) / 2
	return []Statement{compile(s.Probes[:half]), compile(s.Probes[half:])}
}

// part is a SELECT of aggregates, and so of one row. A statement is its parts side by side.
type part struct {
	measures []string
	slots    map[string]*slot
	tail     string
}

// slot is the place of a measure in the statement's row.
type slot struct{ index int }

func (p *part) measure(sql string) *slot {
	if p.slots[sql] == nil {
		p.slots[sql] = &slot{}
		p.measures = append(p.measures, sql)
	}
	return p.slots[sql]
}

type builder struct {
	parts []*part
	// sharedFilter is the filter that every probe has, if any. It goes in WHERE, where it can prune.
	sharedFilter string
}

func (b *builder) part(tail string) *part {
	if i := slices.IndexFunc(b.parts, func(p *part) bool { return p.tail == tail }); i >= 0 {
		return b.parts[i]
	}
	b.parts = append(b.parts, &part{tail: tail, slots: map[string]*slot{}})
	return b.parts[len(b.parts)-1]
}

func compile(probes []*Probe) Statement {
	b := &builder{sharedFilter: probes[0].Clause.Filter}
	if slices.ContainsFunc(probes, func(p *Probe) bool { return p.Clause.Filter != b.sharedFilter }) {
		b.sharedFilter = ""
	}
	s := Statement{Probes: probes}
	for _, p := range probes {
		s.readings = append(s.readings, b.add(p))
	}
	selects := make([]string, len(b.parts))
	for i, part := range b.parts {
		selects[i] = "SELECT " + eachJoined(part.measures, ",\n", func(_ int, measure string) string {
			part.slots[measure].index = s.width
			s.width++
			return fmt.Sprintf("%s AS m%d", measure, s.width)
		}) + "\n" + part.tail
	}
	if s.SQL = selects[0]; len(selects) > 1 {
		s.SQL = "SELECT *\nFROM " + eachJoined(selects, "\nCROSS JOIN ", func(i int, sql string) string {
			return subquery(sql, fmt.Sprintf("part%d", i+1))
		})
	}
	s.SQL = probes[0].suite.Dialect.Indent(s.SQL)
	return s
}

func (b *builder) add(p *Probe) reading {
	switch p.Kind {
	case contract.Unique:
		return b.addUnique(p)
	case contract.ForeignKey:
		return b.addForeignKey(p)
	case contract.Fresh:
		return b.addFreshness(p)
	case contract.RowCount:
		rows := b.scan(p).rows()
		return reading{rows: rows, value: rows}
	case contract.SQL:
		if p.Clause.Measure != "" {
			return reading{value: b.part("FROM " + subquery(p.Clause.Query, "dbt_internal_test")).measure(p.Clause.Measure)}
		}
		return reading{value: b.part("").measure(enclosed(p.Clause.Query))}
	}
	scan := b.scan(p)
	r := reading{rows: scan.rows(), failures: scan.countIf(p.violation())}
	if p.Kind == contract.AcceptedValues && p.counts(contract.Groups) {
		r.badValues = scan.aggregate("COUNT(DISTINCT %s)", only(p.violation(), p.own.values[0]))
	}
	return r
}

// scan is a probe's share of the one pass over its table.
type scan struct {
	part   *part
	filter string
}

func (b *builder) scan(p *Probe) scan {
	if p.Kind == contract.Fresh && p.Clause.Filter != "" {
		// Such a filter is there to prune partitions, which it does only in WHERE.
		return scan{part: b.part(p.own.from(p.scope()))}
	}
	s := scan{part: b.part(p.own.from(p.inWindow(), enclosed(b.sharedFilter)))}
	if b.sharedFilter == "" {
		s.filter = enclosed(p.Clause.Filter)
	}
	return s
}

// aggregate applies a call such as "MAX(%s)" to a value in the rows that the probe's filter lets through.
func (s scan) aggregate(call, value string) *slot {
	return s.part.measure(fmt.Sprintf(call, only(s.filter, value)))
}

func (s scan) countIf(condition string) *slot { return s.aggregate("COUNT(%s)", only(condition, "1")) }

func (s scan) rows() *slot {
	if s.filter == "" {
		return s.part.measure("COUNT(*)")
	}
	return s.aggregate("COUNT(%s)", "1")
}

// only is value where condition is true, and NULL elsewhere.
func only(condition, value string) string {
	if condition == "" {
		return value
	}
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// violation is the condition that is true for the rows which break a row check. Unknown passes.
func (p *Planned) violation() string {
	switch {
	case p.Clause.Rule != nil:
		return p.ruleViolation()
	case p.Kind != contract.NotNull:
		return "NOT " + enclosed(p.Clause.Expression)
	case p.Clause.IfParentPresent && p.own.holder != p.own.alias:
		return and(p.own.values[0]+" IS NULL", p.own.holder+" IS NOT NULL")
	}
	if isNull := p.suite.Dialect.IsNull; isNull != nil {
		return isNull(p.own.values[0], p.own.table)
	}
	return p.own.values[0] + " IS NULL"
}

// badRows returns a query that a person can paste to see what failed.
func (p *Probe) badRows() string {
	const limit = "\nLIMIT 100"
	head, filter := "SELECT "+p.own.alias+".*\n", p.scope()
	switch {
	case p.Clause.Query != "":
		return p.Clause.Query
	case p.Kind == contract.RowCount:
		return "SELECT COUNT(*)\n" + p.own.from(filter)
	case p.Kind == contract.Fresh:
		order := p.timeValue() + " DESC"
		if p.Clause.Freshness.Oldest {
			order = p.timeValue()
		}
		return head + p.own.from(filter, p.timeValue()+" IS NOT NULL") + "\nORDER BY " + order + limit
	case p.Kind == contract.Unique:
		return head + p.withKeysIn(p.repeatedKeys(), "") + "\nORDER BY " + strings.Join(p.own.values, ", ") + limit
	case p.Kind == contract.ForeignKey:
		return head + p.orphanRows() + limit
	}
	return head + p.own.from(filter, p.violation()) + limit
}
