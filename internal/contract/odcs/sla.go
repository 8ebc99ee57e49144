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
	isAge, isRetention := slices.Contains([]string{"latency", "ly", "freshness", "frequency", "fy"}, kind), kind == "retention" || kind == "re"
	// A frequency may be a range, of which the longer end is the promise.
	value := strings.Join(document.First(v.Get("valueExt"), v.Get("value")).Words(), " ")
	age, isLength := parseLength(value, v.Get("unit").Word())
	for element := range strings.SplitSeq(cmp.Or(v.Get("element").Word(), defaultElement), ",") {
		o, column := findElement(objects, strings.TrimSpace(element))
		clause := contract.Clause{Kind: contract.Other, Label: "sla " + property, Pos: v.Pos, Expression: strings.Join(strings.Fields(property+" "+value+" "+v.Get("unit").Word()), " ")}
		switch {
		case !isAge && !isRetention:
			clause.Untestable = "no query shows whether this service level is met"
			if meant := problem.Closest(kind, []string{"latency", "freshness", "frequency", "retention"}); meant != "" {
				v.Warnf("%q is not tested (did you mean %q?)", property, meant)
			}
		case column == nil:
			clause.Untestable = "its element names no property that holds each row's time; write element: object.property"
		case !isLength:
			clause.Untestable = "its value and unit are not a length of time, such as 6 and h"
		default:
			clause.Kind, clause.Columns, clause.Expression, clause.Schedule = contract.Fresh, column, "", readSchedule(v)
			clause.Freshness = &contract.Freshness{ErrorAfter: age, Oldest: isRetention, Zone: o.zones[column[0]]}
		}
		if (isAge || isRetention) && clause.Untestable != "" {
			v.Warnf("this %s is not tested: %s", property, clause.Untestable)
		}
		o.Clauses = append(o.Clauses, clause)
	}
	v.WarnMisspelt()
}

// findElement reads "object.property", or a bare property. It falls back on the first object, with no column.
func findElement(objects []*object, element string) (*object, []contract.Name) {
	for _, o := range objects {
		name, property, _ := strings.Cut(element, ".")
		if _, isOwn := o.properties[strings.ToLower(element)]; isOwn && len(objects) == 1 {
			return o, o.columns([]string{element})
		}
		if strings.EqualFold(name, o.Name) || strings.EqualFold(name, o.Table.Name.Text) {
			if property == "" {
				return o, nil
			}
			return o, o.columns([]string{property})
		}
	}
	return objects[0], nil
}

var (
	isoLength  = regexp.MustCompile(`^p(?:(\d+)y)?(?:(\d+)m)?(?:(\d+)w)?(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?)?$`)
	longLength = regexp.MustCompile(`^([\d.]+) *(y|yrs?|years?|mo|months?)$`)
)

// parseLength takes a month as 31 days and a year as 366, so that no calendar makes a kept promise look broken.
func parseLength(value, unit string) (time.Duration, bool) {
	text := strings.ToLower(strings.TrimSpace(value + unit))
	if m := isoLength.FindStringSubmatch(strings.ToLower(value)); m != nil {
		text = ""
		for i, seconds := range []int{366 * 86400, 31 * 86400, 7 * 86400, 86400, 3600, 60, 1} {
			n, _ := strconv.ParseFloat(m[i+1], 64)
			text += strconv.FormatFloat(n*float64(seconds), 'f', 0, 64) + "s"
		}
	} else if m := longLength.FindStringSubmatch(text); m != nil {
		n, _ := strconv.ParseFloat(m[1], 64)
		text = strconv.FormatFloat(n*map[byte]float64{'y': 366, 'm': 31}[m[2][0]], 'f', -1, 64) + "d"
	}
	return document.ParseDuration(cmp.Or(map[string]string{"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "31d"}[text], text))
}
