package checks

import (
	"cmp"
	"fmt"
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

// clockSkew is how far ahead of our clock a value may be and still count as loaded.
const clockSkew = 5 * time.Minute

func (p *Planned) timeValue() string {
	if len(p.own.values) > 0 {
		return p.own.values[0]
	}
	return enclosed(p.Clause.Expression)
}

func (b *builder) addFreshness(p *Probe) reading {
	if p.Clause.Query != "" {
		return reading{newest: b.part("").measure(enclosed(p.Clause.Query))}
	}
	scan, value := b.scan(p), p.timeValue()
	if p.Clause.Freshness.Oldest {
		return reading{rows: scan.rows(), newest: scan.aggregate("MIN(%s)", value)}
	}
	if p.cutoff == nil {
		return reading{rows: scan.rows(), newest: scan.aggregate("MAX(%s)", value)}
	}
	cutoff := p.suite.Dialect.TimeLiteral(*p.cutoff)
	return reading{rows: scan.rows(), newest: scan.aggregate("MAX(%s)", only(value+" <= "+cutoff, value)), future: scan.countIf(value + " > " + cutoff)}
}

func (p *Probe) judgeFreshness(r Result, a *answer, now time.Time) (Result, *Probe) {
	r, next := p.judgeAge(r, a, now)
	switch {
	case p.window == nil || next != nil:
		return r, next
	case r.AgeSeconds == nil:
		// The window has no value, so the newest is somewhere before it.
		return r, p.Within(nil)
	}
	// The newest value in the window is the newest of all, but the rows weren't all counted.
	r.Rows = nil
	return r, nil
}

func (p *Probe) judgeAge(r Result, a *answer, now time.Time) (Result, *Probe) {
	limits := p.Clause.Freshness
	zone := cmp.Or(limits.Zone, time.UTC)
	var ignored string
	if future := a.count(a.future); future != nil && *future > 0 {
		ignored = "; ignored " + count(*future, "row") + " dated in the future"
	}
	value := a.row.Values()[a.newest.index]
	if value == nil {
		r.Status, r.Message = p.broken(), "no data"+ignored
		if (limits.AllowEmpty || limits.Oldest) && (r.Rows == nil || *r.Rows == 0) {
			r.Status, r.Message = StatusPass, "passed on zero rows, which the contract allows"
		}
		return r, nil
	}
	newest, isTime := value.(warehouse.Time)
	if !isTime {
		return p.Errored("freshness needs a date or timestamp, and this is neither; cast it in the contract"), nil
	}

	at := instant(newest, zone)
	switch latest := now.Add(clockSkew); {
	case !at.After(latest), limits.Oldest:
	case p.Clause.Query != "" || p.cutoff != nil:
		return p.Errored("the newest value is in the future, so it says nothing about the last load; check the data and its time zone"), nil
	default:
		return r, &Probe{Planned: p.Planned, window: p.window, cutoff: new(asFamily(latest, newest.Family, zone))}
	}

	age := max(0, now.Sub(at))
	r.AgeSeconds = new(int64(age.Seconds()))
	if at.Year() > 0 && !limits.Oldest {
		r.Newest = &at
	}
	r.Status = StatusPass
	limit := cmp.Or(limits.WarnAfter, limits.ErrorAfter)
	switch {
	case limits.ErrorAfter > 0 && age > limits.ErrorAfter:
		r.Status, limit = p.broken(), limits.ErrorAfter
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
	if newest.Family == warehouse.Date {
		r.Message += "; a date counts from its midnight in " + zone.String()
	}
	r.Message += ignored
	return r, nil
}

// instant places a value on the time line. A date is the start of its day, the one reading that can't hide stale data.
func instant(t warehouse.Time, zone *time.Location) time.Time {
	if t.Family == warehouse.Zoned {
		return t.UTC()
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()
}

// asFamily is the inverse of instant.
func asFamily(at time.Time, family warehouse.Family, zone *time.Location) warehouse.Time {
	if family != warehouse.Zoned {
		_, offset := at.In(zone).Zone()
		at = at.Add(time.Duration(offset) * time.Second)
	}
	return warehouse.Time{Time: at.UTC(), Family: family}
}
