package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// maxClockSkew is how far ahead of our clock a value may be and still count as loaded.
const maxClockSkew = 5 * time.Minute

// freshnessKind limits the age of the newest value in a column. For retention, it limits that of the oldest.
func freshnessKind() kind {
	return kind{
		name:               contract.Fresh,
		describe:           describeFreshness,
		mergeLimits:        mergeFreshness,
		alwaysTestedReason: "no warehouse enforces freshness",
		windowed:           true,
		acceptsWindow:      freshnessAcceptsWindow,
		windowIsShortcut:   true,
		statementKey:       freshnessStatement,
		measure:            measureFreshness,
		judge:              judgeFreshness,
		reusable:           func(p *Probe) bool { return p.cutoff == nil },
		badRows:            rowsByAge,
		sampled:            true,
	}
}

func describeFreshness(clause contract.Clause) string {
	if clause.Freshness != nil && clause.Freshness.Oldest {
		return withDetail("retention", subjectOf(clause))
	}
	return describeByColumns(clause)
}

func mergeFreshness(clause *contract.Clause, duplicate contract.Clause) {
	own := clause.Freshness
	other := duplicate.Freshness
	if own == nil || other == nil {
		return
	}
	// The merged check has the higher severity, which must not turn a warning's limit into a failure's.
	switch clause.Severity {
	case duplicate.Severity:
	case contract.Warn:
		own = warningOnly(*own)
	default:
		other = warningOnly(*other)
	}
	clause.Freshness = &contract.Freshness{
		WarnAfter:  shorterLimit(own.WarnAfter, other.WarnAfter),
		ErrorAfter: shorterLimit(own.ErrorAfter, other.ErrorAfter),
		Zone:       cmp.Or(own.Zone, other.Zone),
		AllowEmpty: own.AllowEmpty && other.AllowEmpty,
		Oldest:     own.Oldest,
	}
}

func warningOnly(limits contract.Freshness) *contract.Freshness {
	limits.WarnAfter = shorterLimit(limits.WarnAfter, limits.ErrorAfter)
	limits.ErrorAfter = 0
	return &limits
}

// shorterLimit returns the stricter of two limits, where zero is no limit.
func shorterLimit(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// freshnessAcceptsWindow allows only a window on the measured column, since only that must hold the newest value.
func freshnessAcceptsWindow(p *Planned, path []warehouse.Column) bool {
	if len(path) != 1 || p.Clause.Freshness.Oldest {
		return false
	}
	return slices.Equal(p.own.names, []string{path[0].Name})
}

func freshnessStatement(p *Probe) string {
	if p.Clause.Query != "" {
		return ownStatementIfKeysHash(p)
	}
	return sharedStatement
}

// timeValue is the SQL of the column or expression that holds each row's time.
func timeValue(p *Probe) string {
	if len(p.own.values) > 0 {
		return p.own.values[0]
	}
	return enclosed(p.Clause.Expression)
}

// usesSessionClock reports whether a clause is dbt's recency test, on a warehouse where that test compares a time
// with the session's own clock. dbt's source freshness reads a time with no zone as UTC everywhere.
func usesSessionClock(d *warehouse.Dialect, clause contract.Clause) bool {
	isRecency := clause.Freshness != nil && clause.Origin == contract.FromDBTTest
	return isRecency && clause.Freshness.Zone == nil && d.RecencyInstant != ""
}

// differInZone reports whether two clauses on one value may give it different ages, and so can't be one check.
func differInZone(d *warehouse.Dialect, a, b contract.Clause) bool {
	return usesSessionClock(d, a) != usesSessionClock(d, b)
}

// readsTimeInSessionZone reports whether the warehouse must turn the measured time into an instant.
func (p *Planned) readsTimeInSessionZone() bool {
	if !usesSessionClock(p.suite.Dialect, p.Clause) {
		return false
	}
	isExpression := len(p.own.types) == 0
	return isExpression || p.own.types[0].Family == warehouse.Zoneless || p.own.types[0].Family == warehouse.Date
}

func measureFreshness(p *Probe, b *builder) reading {
	if p.Clause.Query != "" {
		return reading{newest: b.scalarQuery(p.Clause.Query)}
	}

	scan := freshnessScan(p, b)
	value := timeValue(p)
	newest := "MAX(%s)"
	if p.readsTimeInSessionZone() {
		newest = fmt.Sprintf(p.suite.Dialect.RecencyInstant, newest)
	}

	r := reading{rows: scan.rows()}
	switch {
	case p.Clause.Freshness.Oldest:
		r.newest = scan.aggregate("MIN(%s)", value)
	case p.cutoff == nil:
		r.newest = scan.aggregate(newest, value)
	default:
		cutoff := p.suite.Dialect.TimeLiteral(*p.cutoff)
		r.newest = scan.aggregate(newest, caseWhen(value+" <= "+cutoff, value))
		r.futureRows = scan.countIf(value + " > " + cutoff)
	}
	return r
}

func freshnessScan(p *Probe, b *builder) scan {
	if p.Clause.Filter == "" {
		return b.scan(p)
	}
	// A freshness filter is there to prune partitions, which it does only in WHERE.
	return scan{part: b.part(p.own.from(p.scope()))}
}

func judgeFreshness(p *Probe, a *answer, now time.Time) (Result, *Probe) {
	r, next := judgeTimeValue(p, a, now)
	switch {
	case p.window == nil || next != nil:
		return r, next
	case r.AgeSeconds == nil:
		// The window has no value, so the newest is somewhere before the window.
		return r, p.Within(nil)
	}

	// The newest value in the window is the newest of all, but the rows weren't all counted.
	r.Rows = nil
	return r, nil
}

// judgeTimeValue judges the measured time. For a time in the future, it asks for a probe that leaves such rows out.
func judgeTimeValue(p *Probe, a *answer, now time.Time) (Result, *Probe) {
	limits := p.Clause.Freshness
	r := p.resultWithCounts(a)

	var futureNote string
	if future := a.count(a.futureRows); future != nil && *future > 0 {
		futureNote = "; ignored " + plural(*future, "row") + " dated in the future"
	}

	value := a.at(a.newest)
	if value == nil {
		return judgeNoTime(p, r, futureNote), nil
	}
	newest, isTime := value.(warehouse.Time)
	if !isTime {
		return p.Errored("freshness needs a date or timestamp, and this is neither; cast it in the contract"), nil
	}

	zone := cmp.Or(limits.Zone, time.UTC)
	at := toInstant(newest, zone)
	if latest := now.Add(maxClockSkew); at.After(latest) && !limits.Oldest {
		if p.Clause.Query != "" || p.cutoff != nil {
			return p.Errored("the newest value is in the future, so it says nothing about the last load; " +
				"check the data and its time zone"), nil
		}
		cutoff := fromInstant(latest, newest.Family, zone)
		return r, &Probe{Planned: p.Planned, window: p.window, cutoff: &cutoff}
	}

	r = judgeAge(p, r, at, now)
	if newest.Family == warehouse.Date {
		r.Message += "; a date counts from its midnight in " + zone.String()
	}
	if p.readsTimeInSessionZone() && len(p.own.types) > 0 {
		r.Message += "; as in dbt, it is read in the session's time zone"
	}
	r.Message += futureNote
	return r, nil
}

// judgeNoTime judges a table that is empty, or whose times are all NULL or in the future.
func judgeNoTime(p *Probe, r Result, futureNote string) Result {
	mayBeEmpty := p.Clause.Freshness.AllowEmpty || p.Clause.Freshness.Oldest
	isEmpty := r.Rows == nil || *r.Rows == 0
	if mayBeEmpty && isEmpty {
		r.Status = StatusPass
		r.Message = "passed on zero rows, which the contract allows"
		return r
	}

	r.Status = p.brokenStatus()
	r.Message = "no data" + futureNote
	return r
}

// judgeAge holds the age of a time to the limits. The message names the limit that was passed, or else the nearest.
func judgeAge(p *Probe, r Result, at, now time.Time) Result {
	limits := p.Clause.Freshness
	age := max(0, now.Sub(at))
	r.AgeSeconds = new(int64(age.Seconds()))
	if at.Year() > 0 && !limits.Oldest {
		r.Newest = &at
	}

	r.Status = StatusPass
	limit := cmp.Or(limits.WarnAfter, limits.ErrorAfter)
	switch {
	case limits.ErrorAfter > 0 && age > limits.ErrorAfter:
		r.Status = p.brokenStatus()
		limit = limits.ErrorAfter
	case limits.WarnAfter > 0 && age > limits.WarnAfter:
		r.Status = StatusWarn
	case limits.ErrorAfter > 0:
		limit = min(limit, limits.ErrorAfter)
	}

	which := "newest"
	if limits.Oldest {
		which = "oldest"
	}
	r.Message = fmt.Sprintf("the %s value is %s old; the limit is %s", which, Age(age), Age(limit))
	return r
}

// rowsByAge selects the newest rows, or for retention the oldest.
func rowsByAge(p *Probe) string {
	if p.Clause.Query != "" {
		return p.Clause.Query
	}

	value := timeValue(p)
	order := value + " DESC"
	if p.Clause.Freshness.Oldest {
		order = value
	}
	return p.selectRows(p.own.from(p.scope(), value+" IS NOT NULL") + "\nORDER BY " + order)
}
