package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// What dbt runs itself is measured in dbt's session, and every other clause in UTC. Most checks give the same answer
// in both, and so can share a statement with either kind.

// Session returns the session that the check's SQL runs in when it runs alone.
func (p *Planned) Session() warehouse.SessionKind {
	if p.needsDBTSession() {
		return warehouse.DBTSession
	}
	return warehouse.UTCSession
}

// needsDBTSession is true for all that dbt runs on a view, since the view's own SQL may depend on the session.
func (p *Planned) needsDBTSession() bool {
	return p.runByDBT && (p.readsView() || p.dependsOnSession())
}

func (p *Planned) needsUTCSession() bool {
	return !p.runByDBT && p.dependsOnSession()
}

// sessionOf returns the session for probes that splitBySession has left together.
func sessionOf(probes []*Probe) warehouse.SessionKind {
	if slices.ContainsFunc(probes, (*Probe).needsDBTSession) {
		return warehouse.DBTSession
	}
	return warehouse.UTCSession
}

// splitBySession keeps probes in one group, unless some need dbt's session and others need UTC.
func splitBySession(probes []*Probe) [][]*Probe {
	if sessionOf(probes) == warehouse.UTCSession || !slices.ContainsFunc(probes, (*Probe).needsUTCSession) {
		return [][]*Probe{probes}
	}

	var inDBT, inUTC []*Probe
	for _, p := range probes {
		if p.runByDBT {
			inDBT = append(inDBT, p)
		} else {
			inUTC = append(inUTC, p)
		}
	}
	return [][]*Probe{inUTC, inDBT}
}

func (p *Planned) readsView() bool {
	isView := func(table *warehouse.Table) bool { return table != nil && table.Kind == warehouse.View }
	return isView(p.own.table) || isView(p.parent.table)
}

// dependsOnSession reports whether the check could give another answer in another session. In doubt, it could.
func (p *Planned) dependsOnSession() bool {
	// A rule may cast its column to text, or compare it with a time that has no zone.
	hasRuleOnZoned := p.Clause.Rule != nil && slices.ContainsFunc(p.own.types, hasZone)
	if p.Clause.Query != "" || hasRuleOnZoned || p.joinsZonedWithZoneless() || p.readsTimeInSessionZone() {
		return true
	}

	var columns []warehouse.Column
	for _, table := range []*warehouse.Table{p.own.table, p.parent.table} {
		if table != nil {
			columns = slices.Concat(columns, table.Columns, table.PseudoColumns)
		}
	}
	return slices.ContainsFunc(p.contractSQL(), func(sql string) bool {
		return sql != "" && sqlDependsOnSession(p.suite.Dialect, sql, columns)
	})
}

func (p *Planned) joinsZonedWithZoneless() bool {
	haveSameZoning := func(a, b warehouse.Type) bool { return hasZone(a) == hasZone(b) }
	return p.Kind == contract.ForeignKey && !slices.EqualFunc(p.own.types, p.parent.types, haveSameZoning)
}

// hasZone reports whether a type holds instants, at any depth. PostgreSQL's ranges of them are named tstz….
func hasZone(t warehouse.Type) bool {
	fieldHasZone := func(field warehouse.Column) bool { return hasZone(field.Type) }
	return t.Family == warehouse.Zoned || strings.HasPrefix(t.Name, "tstz") ||
		slices.ContainsFunc(t.Fields, fieldHasZone)
}

// zoneWord matches the types, functions and keywords that can make an instant out of a value with no zone.
var zoneWord = regexp.MustCompile(`(?i)timestamp|zone|tz$`)

// sqlDependsOnSession is dependsOnSession for one piece of a contract's SQL, which may name any of columns.
func sqlDependsOnSession(d *warehouse.Dialect, sql string, columns []warehouse.Column) bool {
	tokens, err := d.Tokens(sql)
	if err != nil {
		return true
	}
	if onlyComparesInstants(d, tokens, columns) {
		return false
	}

	return !d.Pure(sql) || slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		if i := indexOfColumn(columns, t.Name()); i >= 0 && hasZone(columns[i].Type) {
			return true
		}
		return t.Kind != sqltext.String && zoneWord.MatchString(t.Name())
	})
}

// comparisonWords can't turn an instant into a date, a local time or text.
var comparisonWords = strings.Fields(`
	( ) , < > = ! <= >= <> != and or not is null true false in between coalesce now current_timestamp`)

// onlyComparesInstants recognises conditions such as "ended_at >= started_at", which are alike in every zone.
func onlyComparesInstants(d *warehouse.Dialect, tokens []sqltext.Token, columns []warehouse.Column) bool {
	for i, t := range tokens {
		isCall := i+1 < len(tokens) && tokens[i+1].Is("(")
		column := indexOfColumn(columns, t.Name())
		switch {
		case t.Kind == sqltext.Number, slices.ContainsFunc(comparisonWords, t.Is):
		case t.Kind == sqltext.String:
			if mayBeTime := strings.ContainsAny(t.Text, "0123456789") || d.Varies(t.Text); mayBeTime {
				return false
			}
		case column < 0, isCall, !isComparedWithoutZone(columns[column].Type):
			return false
		}
	}
	return true
}

// isComparedWithoutZone is false for a type that the session's zone would turn into an instant.
// Snowflake does that to text too, but text beside an instant is far more often a status.
func isComparedWithoutZone(t warehouse.Type) bool {
	return t.Family != warehouse.Date && t.Family != warehouse.Zoneless
}
