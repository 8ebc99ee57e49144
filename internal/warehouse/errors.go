package warehouse

import (
	"context"
	"errors"
	"regexp"
)

// Cause classes a failure by what can be done about it.
type Cause int

// The causes of a failure.
const (
	// Rejected is a fault in some part of the statement, so the other parts may work without it.
	Rejected Cause = iota
	// Unreachable is a dead server or a refused login. No statement can work.
	Unreachable
	// Limited is a time-out or quota. Sending the parts again would only cost more.
	Limited
)

// Error is a failure with its cause.
type Error struct {
	Cause Cause
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// CauseOf returns the cause of err.
func CauseOf(err error) Cause {
	if classed, ok := errors.AsType[*Error](err); ok {
		return classed.Cause
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return Limited
	}
	return Rejected
}

var quotedValue = regexp.MustCompile(`(?s)['"].*['"]`)

// HideValues blanks the quoted part of an error about data, which may be a row's value.
func HideValues(message string) string { return quotedValue.ReplaceAllString(message, "'…'") }
