package warehouse

import (
	"context"
	"errors"
	"fmt"
)

// Cause classifies a failure by what can be done about it.
type Cause int

// The causes of a failure.
const (
	// Rejected is a fault in some part of the statement, so the other parts may work without that part.
	Rejected Cause = iota
	// Denied is like Rejected, but the fault is a missing grant.
	Denied
	// Unreachable is a dead server or a refused login. No statement can work.
	Unreachable
	// Limited is a time-out or quota. Sending the parts again would only cost more.
	Limited
	// Refused is a statement that was not started and cost nothing, since it is over the cap, is too complex or lacks
	// a partition filter. Some of its parts may work.
	Refused
)

// Error is a failure with its cause.
type Error struct {
	Cause Cause
	Err   error
	// TimedOut means that a statement used up its whole timeout, here or on the server.
	TimedOut bool
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// CauseOf returns the cause of err.
func CauseOf(err error) Cause {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Cause
	}
	if isContextError(err) {
		return Limited
	}
	return Rejected
}

// Errorf makes an Error.
func Errorf(cause Cause, format string, args ...any) error {
	return &Error{Cause: cause, Err: fmt.Errorf(format, args...)}
}

// Timeoutf makes the Error of a statement that used up its whole timeout.
func Timeoutf(format string, args ...any) error {
	return &Error{Cause: Limited, Err: fmt.Errorf(format, args...), TimedOut: true}
}

// IsTimeout reports whether any Error that err wraps has TimedOut set.
func IsTimeout(err error) bool {
	classified, ok := errors.AsType[*Error](err)
	return ok && (classified.TimedOut || IsTimeout(classified.Err))
}

// ErrReadOnly is what Write returns on a connection that wasn't opened for writing.
var ErrReadOnly = errors.New("this connection only reads")

// IsFatal reports whether err leaves no point in going on to the next table.
func IsFatal(err error) bool {
	return err != nil && (CauseOf(err) == Unreachable || isContextError(err))
}

func isContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
