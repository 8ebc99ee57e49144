package odcs

import (
	"regexp"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

var (
	isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	// yearLastDate is a date in digits whose order only a format can settle, such as 02/04/2020.
	yearLastDate  = regexp.MustCompile(`^\d\d?[-/. ]\d\d?[-/. ]\d\d(\d\d)?\b`)
	shortYearDate = regexp.MustCompile(`^\d\d?[-/. ]\d\d?[-/. ]\d\d\b`)
	// sortableFormat is a format in which later dates are also later in the alphabet.
	sortableFormat = regexp.MustCompile(`^(?i:yyyy|uuuu)[-/. ]?(?i:mm)[-/. ]?(?i:dd)[^ha]*$`)
	formatField    = regexp.MustCompile(`'[^']*'|[.,]S+|[yYu]+|M+|[dD]+|H+|h+|m+|s+|E+|X+|x+|Z+|[A-Za-z]`)
	dateSeparator  = regexp.MustCompile(`[-/. ]`)
)

// layoutFields maps the fields of a Java date format, which ODCS uses, to Go's.
var layoutFields = map[string]string{
	"yyyy": "2006", "uuuu": "2006", "YYYY": "2006", "y": "2006", "yy": "06", "uu": "06", "YY": "06",
	"MMMM": "January", "MMM": "Jan", "MM": "1", "M": "1", "dd": "2", "d": "2", "DD": "2",
	"EEEE": "Monday", "EEE": "Mon", "E": "Mon",
	"HH": "15", "H": "15", "hh": "3", "h": "3", "a": "PM", "mm": "4", "m": "4", "ss": "5", "s": "5",
	"X": "Z07", "XX": "Z0700", "XXX": "Z07:00", "x": "Z07", "xx": "Z0700", "xxx": "Z07:00", "Z": "Z0700",
}

// Layouts for a bound that has no format, or doesn't follow it.
var (
	plainDateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}
	clockLayouts = []string{
		"", " 15:04", " 15:04:05", " 15:04:05Z07:00", " 15:04:05Z0700", " 3:04 PM", " 3:04:05 PM",
		"T15:04", "T15:04:05", "T15:04:05Z07:00", "T15:04:05Z0700",
	}
)

// readDate works out which time the one bound of a rule means. format is the property's, or "".
// A bound that isn't recognized is left for the warehouse to read, unless it could be read in two ways.
func readDate(rule *contract.Rule, v *document.Value, format string) {
	bound := &rule.Bounds[0].Value
	text := strings.TrimSpace(bound.Text)
	layout, hasLayout := goLayout(format)

	at, err := time.Parse(layout, text)
	followsFormat := hasLayout && err == nil
	isKnown := followsFormat
	if !followsFormat {
		at, isKnown = parseDate(text)
	}
	if !isKnown && yearLastDate.MatchString(text) {
		v.Errorf("the date %q could be read in more than one way; "+
			"write it as year-month-day, or give a format that it follows, such as dd/MM/yyyy", text)
	}

	sameForm := followsFormat || (isoDate.MatchString(text) && strings.HasPrefix(strings.ToLower(format), "yyyy-"))
	if hasLayout {
		rule.UnsortedDates = !sameForm || !sortableFormat.MatchString(format)
	} else {
		rule.UnsortedDates = isKnown && !strings.HasPrefix(text, at.Format("2006"))
	}
	if !isKnown {
		return
	}

	bound.Time = at.UTC().Format(time.RFC3339Nano)
	// The text is in the check's id, which must tell 2 April from 4 February.
	if monthFirst, isValid := parseYearLast(text, "1/2/"); isValid && !monthFirst.Equal(at) {
		bound.Text = strings.TrimSuffix(bound.Time, "T00:00:00Z")
	}
}

// goLayout translates a Java date format. It reports false unless the format gives a year, a month and a day.
func goLayout(format string) (string, bool) {
	if !strings.ContainsAny(format, "MHh") {
		// With no hour, dd/mm/yyyy can't mean minutes.
		format = strings.ReplaceAll(format, "m", "M")
	}

	isKnown := true
	layout := formatField.ReplaceAllStringFunc(format, func(field string) string {
		switch field[0] {
		case '\'':
			return strings.Trim(field, "'")
		case '.', ',':
			// Go reads a fraction after the seconds unasked.
			return ""
		}
		isKnown = isKnown && layoutFields[field] != ""
		return layoutFields[field]
	})
	hasDate := strings.ContainsAny(format, "yYu") && strings.Contains(format, "M") && strings.ContainsAny(format, "dD")
	return layout, isKnown && hasDate
}

// parseDate reads a date that has only one meaning.
func parseDate(text string) (time.Time, bool) {
	for _, layout := range plainDateLayouts {
		if at, isValid := parseWithClock(layout, text); isValid {
			return at, true
		}
	}

	dayFirst, mayBeDayFirst := parseYearLast(text, "2/1/")
	monthFirst, mayBeMonthFirst := parseYearLast(text, "1/2/")
	switch {
	case shortYearDate.MatchString(text):
		// A year of two digits could as well come first.
		return time.Time{}, false
	case !mayBeDayFirst:
		return monthFirst, mayBeMonthFirst
	}
	return dayFirst, !mayBeMonthFirst || monthFirst.Equal(dayFirst)
}

// parseYearLast reads a yearLastDate with its day and month in the order of a layout such as "2/1/".
func parseYearLast(text, order string) (time.Time, bool) {
	date := yearLastDate.FindString(text)
	text = dateSeparator.ReplaceAllString(date, "/") + text[len(date):]
	if at, isValid := parseWithClock(order+"2006", text); isValid {
		return at, true
	}
	return parseWithClock(order+"06", text)
}

func parseWithClock(dateLayout, text string) (time.Time, bool) {
	for _, clock := range clockLayouts {
		if at, err := time.Parse(dateLayout+clock, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
