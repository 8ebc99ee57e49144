package warehouse

import (
	"regexp"
	"strings"
)

// HiddenMessage stands for an error that may be nothing but data.
const HiddenMessage = "the message is hidden, since it may hold a row's value; run the check's query to see it"

var (
	quotedValue = regexp.MustCompile(`(?s)['"].*['"]`)
	// A value is left after a colon, or after a quote that was cut short.
	trailingValue = regexp.MustCompile(`(?s)(: |['"]).*`)
	number        = regexp.MustCompile(`-?\b\d[\w.:+-]*`)
)

// HideQuoted blanks the quoted part of an error.
func HideQuoted(message string) string { return quotedValue.ReplaceAllString(message, "'…'") }

// HideValues blanks what may be a row's value in an error that the warehouse itself worded:
// the quoted part, all that follows a colon, and numbers.
func HideValues(message string) string {
	const placeholder = "\x00"
	message = quotedValue.ReplaceAllString(message, placeholder)
	message = trailingValue.ReplaceAllString(message, "$1…")
	message = number.ReplaceAllString(message, "…")
	return strings.ReplaceAll(message, placeholder, "'…'")
}

// KeepOpening is for an error that a row may have worded, as with error(column).
// It keeps only the opening words that known matches, which must be anchored and fixed.
func KeepOpening(message string, known *regexp.Regexp) string {
	switch opening := known.FindString(message); opening {
	case "":
		return HiddenMessage
	case message:
		return message
	default:
		return opening + " …"
	}
}
