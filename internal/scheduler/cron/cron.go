// Package cron reads cron text and finds the next due time. No other package
// uses robfig/cron, so the workarounds for that library are all here.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/contractd/contractd/internal/config/document"
)

// Schedule is a set of due times.
type Schedule struct {
	text  string
	zone  *time.Location
	every time.Duration
	spec  *robfig.SpecSchedule
}

// Parse reads five cron fields, a descriptor such as @hourly, or "@every 30s".
// A leading TZ=Name or CRON_TZ=Name overrides zone.
func Parse(text string, zone *time.Location) (Schedule, error) {
	fields := strings.Fields(text)
	s := Schedule{text: strings.Join(fields, " "), zone: zone}

	var err error
	if name, hasZone := zoneName(fields); hasZone {
		s.zone, err = time.LoadLocation(name)
		if err != nil {
			return s, fmt.Errorf("unknown time zone %q; use an IANA name such as Europe/Berlin", name)
		}
		fields = fields[1:]
	}

	fields = strings.Fields(strings.ToLower(strings.Join(fields, " ")))
	if len(fields) > 0 && fields[0] == "@every" {
		s.every, err = parseInterval(fields[1:])
	} else {
		s.spec, err = parseSpec(fields)
	}
	return s, err
}

// zoneName returns the name in a leading TZ=Name or CRON_TZ=Name.
func zoneName(fields []string) (name string, found bool) {
	if len(fields) == 0 {
		return "", false
	}
	key, name, _ := strings.Cut(fields[0], "=")
	return name, strings.EqualFold(key, "TZ") || strings.EqualFold(key, "CRON_TZ")
}

// parseInterval reads the fields after @every.
func parseInterval(fields []string) (time.Duration, error) {
	// Go's spelling has units that the config's lacks, such as us, and the config's has days and weeks.
	every, err := time.ParseDuration(strings.Join(fields, ""))
	ok := err == nil
	if !ok {
		every, ok = document.ParseDuration(strings.Join(fields, " "))
	}
	if !ok || every < time.Second {
		return 0, errors.New(`@every needs a time of 1s or more, such as "@every 15m" or "@every 2d"`)
	}
	return every, nil
}

// parseSpec reads five cron fields or a descriptor. The result is in UTC, because Next applies the zone.
func parseSpec(fields []string) (*robfig.SpecSchedule, error) {
	if len(fields) > 0 && strings.Contains(fields[0], "=") {
		return nil, errors.New("only one TZ= may come before the cron fields")
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := robfig.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf(
			`%w; write five cron fields such as "*/15 * * * *", @hourly, @daily or "@every 30m"`, err)
	}

	spec, ok := parsed.(*robfig.SpecSchedule)
	if ok {
		spec.Location = time.UTC
	}
	if !ok || spec.Next(time.Unix(0, 0)).IsZero() {
		return spec, errors.New("that date never comes; check the day of the month")
	}
	return spec, nil
}

// sundayAsZero rewrites weekday 7, which crontab allows and the library refuses.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		from, isRange := strings.CutSuffix(part, "-7")
		switch {
		case part == "7", part == "7-7":
			parts[i] = "0"
		case isRange:
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// String identifies the schedule, zone included.
func (s Schedule) String() string {
	if s.every > 0 || s.zone == time.UTC || strings.Contains(s.text, "=") {
		return s.text
	}
	return "TZ=" + s.zone.String() + " " + s.text
}

// Next returns the first due time after t. A time of day that the spring clock
// change skips is due at the change, and one that autumn repeats is due once.
// A schedule that runs in every hour keeps the same interval through both changes.
func (s Schedule) Next(t time.Time) time.Time {
	if s.every > 0 {
		// Anchored to the calendar, not to the caller, so that restarts and replicas agree.
		return t.Truncate(s.every).Add(s.every)
	}

	const allHours = 1<<24 - 1
	if s.spec.Hour&allHours == allHours {
		return s.nextInAnyHour(t)
	}

	wall := wallClock(t, s.zone)
	for {
		wall = s.nextOnWall(wall)
		if due := firstMomentAt(wall, s.zone); due.After(t) {
			return due
		}
	}
}

// nextOnWall returns the next due wall-clock time. Both times are written as UTC.
func (s Schedule) nextOnWall(wall time.Time) time.Time {
	if next := s.spec.Next(wall); !next.IsZero() {
		return next
	}
	// The library looks five years ahead, and leap days can be eight apart.
	return s.spec.Next(wall.AddDate(4, 0, 0))
}

// nextInAnyHour walks the zone's periods of constant offset, so no wall-clock time is ambiguous.
func (s Schedule) nextInAnyHour(t time.Time) time.Time {
	for from := t; ; {
		local := from.Add(time.Nanosecond).In(s.zone)
		_, offset := local.Zone()
		_, end := local.ZoneBounds()
		shift := time.Duration(offset) * time.Second
		due := s.nextOnWall(from.UTC().Add(shift)).Add(-shift)
		if end.IsZero() || due.Before(end) {
			return due
		}
		from = end.Add(-time.Nanosecond)
	}
}

// wallClock returns what a clock in zone shows at t, as a UTC time.
func wallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstMomentAt returns the first moment at which zone's clocks show wall. If
// the clocks skip that time, the result is the moment of the jump.
func firstMomentAt(wall time.Time, zone *time.Location) time.Time {
	for _, side := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(side).In(zone).Zone()
		if t := wall.Add(-time.Duration(offset) * time.Second); wallClock(t, zone).Equal(wall) {
			return t
		}
	}

	_, jump := wall.Add(-24 * time.Hour).In(zone).ZoneBounds()
	return jump.UTC()
}
