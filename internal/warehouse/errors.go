package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"
)

// Cause classes a failure by what can be done about it.
type Cause int

// The causes of a failure.
const (
	// Rejected is a fault in some part of the statement, so the other parts may work without it.
	Rejected Cause = iota
	// Denied is Rejected for want of a grant.
	Denied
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

// Fail makes an Error.
func Fail(cause Cause, format string, args ...any) error {
	return &Error{Cause: cause, Err: fmt.Errorf(format, args...)}
}

// ErrReadOnly is what Write returns on a connection that wasn't opened for it.
var ErrReadOnly = errors.New("this connection only reads")

// Retry calls try until it succeeds or says that its error is not transient, four times at most.
func Retry(ctx context.Context, try func() (transient bool, err error)) error {
	const attempts = 4
	for attempt, wait := 1, 250*time.Millisecond; ; attempt, wait = attempt+1, wait*3 {
		transient, err := try()
		if err == nil || !transient || attempt == attempts {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// IsFatal reports whether err leaves no point in going on to the next table.
func IsFatal(err error) bool {
	return err != nil && (CauseOf(err) == Unreachable || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded))
}

// EachTable describes tables several at a time. An error that concerns one table is left in its Err.
func EachTable(ctx context.Context, tables []*Table, concurrency int, describe func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, table := range tables {
		group.Go(func() error {
			err := describe(ctx, i)
			if IsFatal(err) {
				return err
			}
			table.Err = cmp.Or(table.Err, err)
			return nil
		})
	}
	return group.Wait()
}
