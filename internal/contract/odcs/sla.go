package odcs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// readSLA adds a service level to each element that it names.
func readSLA(v *document.Value, objects []*object, defaultElement string) {
	property := v.Get("property").Word()
	kind := strings.ToLower(property)
	isRetention := kind == "retention" || kind == "re"
	limitsAge := isRetention || slices.Contains([]string{"latency", "ly", "freshness", "frequency", "fy"}, kind)

	// A frequency may be a range, of which the longer end is the promise.
	value := strings.Join(document.First(v.Get("valueExt"), v.Get("value")).Words(), " ")
	unit := v.Get("unit").Word()
	age, isDuration := parseDuration(value, unit)
	written := strings.Join(strings.Fields(property+" "+value+" "+unit), " ")

	for element := range strings.SplitSeq(cmp.Or(v.Get("element").Word(), defaultElement), ",") {
		o, column := findElement(objects, strings.TrimSpace(element))
		clause := contract.Clause{Kind: contract.Other, Label: "sla " + property, Pos: v.Pos, Expression: written}
		switch {
		case !limitsAge:
			clause.UntestableReason = "no query shows whether this service level is met"
			if meant := problem.Closest(kind, []string{"latency", "freshness", "frequency", "retention"}); meant != "" {
				v.Warnf("%q is not tested (did you mean %q?)", property, meant)
			}
		case column == nil:
			clause.UntestableReason = "its element names no property that holds each row's time; " +
				"write element: object.property"
		case !isDuration:
			clause.UntestableReason = "its value and unit are not a length of time, such as 6 and h"
		default:
			clause.Kind = contract.Fresh
			clause.Columns = column
			clause.Expression = ""
			clause.Schedule = readSchedule(v)
			clause.Freshness = &contract.Freshness{ErrorAfter: age, Oldest: isRetention, Zone: o.zones[column[0]]}
		}
		if limitsAge && clause.UntestableReason != "" {
			v.Warnf("this %s is not tested: %s", property, clause.UntestableReason)
		}
		o.Clauses = append(o.Clauses, clause)
	}
	v.WarnMisspelt()
}

// findElement reads "object.property", or a bare property. It falls back on the first object, with no column.
func findElement(objects []*object, element string) (*object, []contract.Name) {
	first := objects[0]
	if _, isOwn := first.properties[strings.ToLower(element)]; isOwn && len(objects) == 1 {
		return first, first.columns([]string{element})
	}
	if i := slices.IndexFunc(objects, func(o *object) bool { return o.hasName(element) }); i >= 0 {
		return objects[i], nil
	}
	if o, property := findProperty(objects, element); o != nil {
		return o, o.columns([]string{property})
	}
	return first, nil
}

const (
	// A month and a year are at their longest, so that no calendar makes a kept promise look broken.
	daysPerMonth  = 31
	daysPerYear   = 366
	secondsPerDay = 86400
)

var (
	isoDuration = regexp.MustCompile(
		`^p(?:(\d+)y)?(?:(\d+)m)?(?:(\d+)w)?(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?)?$`,
	)
	// isoUnitSeconds is the length of the unit of each of isoDuration's groups.
	isoUnitSeconds = []float64{
		daysPerYear * secondsPerDay, daysPerMonth * secondsPerDay, 7 * secondsPerDay, secondsPerDay, 3600, 60, 1,
	}
	monthsOrYears  = regexp.MustCompile(`^([\d.]+) *(y|yrs?|years?|mo|months?)$`)
	namedDurations = map[string]string{"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "31d"}
)

// parseDuration reads a number with its unit, an ISO 8601 duration such as PT6H, or a word such as daily.
func parseDuration(value, unit string) (time.Duration, bool) {
	if m := isoDuration.FindStringSubmatch(strings.ToLower(value)); m != nil {
		text := ""
		for i, seconds := range isoUnitSeconds {
			n, _ := strconv.ParseFloat(m[i+1], 64)
			text += strconv.FormatFloat(n*seconds, 'f', 0, 64) + "s"
		}
		return document.ParseDuration(text)
	}

	text := strings.ToLower(strings.TrimSpace(value + unit))
	if m := monthsOrYears.FindStringSubmatch(text); m != nil {
		n, _ := strconv.ParseFloat(m[1], 64)
		days := n * daysPerMonth
		if strings.HasPrefix(m[2], "y") {
			days = n * daysPerYear
		}
		return document.ParseDuration(strconv.FormatFloat(days, 'f', -1, 64) + "d")
	}
	return document.ParseDuration(cmp.Or(namedDurations[text], text))
}
