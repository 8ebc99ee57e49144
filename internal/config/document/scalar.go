package document

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/problem"
)

// Text returns a scalar's text, or "" when it is absent.
func (v *Value) Text() string {
	if !v.is(scalar) {
		return ""
	}
	return v.text
}

// Word returns a scalar's text without surrounding space, as suits a name.
func (v *Value) Word() string { return strings.TrimSpace(v.Text()) }

// Words returns a list of names. A lone name counts as a list of one.
func (v *Value) Words() []string {
	var words []string
	for _, item := range v.OneOrMany() {
		if word := item.Word(); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// Choice returns the one of choices that the value spells, in any letter case.
func (v *Value) Choice(what string, choices ...string) string {
	word := v.Word()
	for _, choice := range choices {
		if strings.EqualFold(word, choice) {
			return choice
		}
	}
	if v.IsScalar() {
		v.Errorf("unknown %s %q %s", what, v.Written(), problem.Hint(word, choices))
	}
	return ""
}

// Bool returns a boolean in any YAML spelling, or fallback when it is absent.
func (v *Value) Bool(fallback bool) bool {
	switch strings.ToLower(v.Word()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	if v.IsScalar() {
		v.Errorf("%q is not a boolean; write true or false", v.Written())
	}
	return fallback
}

// Int returns a whole number from minValue to maxValue, or fallback when it is absent.
func (v *Value) Int(fallback, minValue, maxValue int) int {
	if !v.is(scalar) {
		return fallback
	}
	n, err := strconv.Atoi(v.Word())
	if err != nil || n < minValue || n > maxValue {
		v.Errorf("%q is not a whole number from %d to %d", v.Written(), minValue, maxValue)
		return fallback
	}
	return n
}

// Duration returns a positive length of time, or fallback when it is absent.
func (v *Value) Duration(fallback time.Duration) time.Duration {
	if !v.is(scalar) {
		return fallback
	}
	d, ok := ParseDuration(v.text)
	if !ok {
		v.Errorf("%q is not a length of time; write it like 30s, 15m, 6h or 2d", v.Written())
		return fallback
	}
	return d
}

var durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-z]+) *`)

// ParseDuration reads "90m", "1h30m" or "2 days". The result is positive and under 200 years.
func ParseDuration(text string) (time.Duration, bool) {
	const maxDuration = 200 * 365 * 24 * float64(time.Hour)
	var total float64
	for rest := strings.ToLower(strings.TrimSpace(text)); rest != ""; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil || durationUnit(part[2]) == 0 {
			return 0, false
		}
		count, _ := strconv.ParseFloat(part[1], 64)
		total += count * float64(durationUnit(part[2]))
		rest = rest[len(part[0]):]
	}
	return time.Duration(total), total >= 1 && total < maxDuration
}

func durationUnit(name string) time.Duration {
	switch name {
	case "ms":
		return time.Millisecond
	case "s", "sec", "second", "seconds":
		return time.Second
	case "m", "min", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}

// Zone returns an IANA time zone, or fallback when it is absent.
func (v *Value) Zone(fallback *time.Location) *time.Location {
	name := v.Word()
	if name == "" {
		return fallback
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		v.Errorf("unknown time zone %q; use an IANA name such as Europe/Berlin, in that letter case", v.Written())
		return fallback
	}
	return zone
}
