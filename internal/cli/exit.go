package cli

import (
	"errors"
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/service"
)

// The exit codes. Other programs rely on these numbers.
const (
	exitOK        = 0
	exitFailed    = 1
	exitBadInput  = 2
	exitUnchecked = 3
)

// exitError ends the program with a code, and with a message unless err is nil. Any other error means bad input.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func (e exitError) Unwrap() error { return e.err }

// unchecked marks an error that is neither bad data nor bad input, such as a store that won't open.
func unchecked(err error) error {
	if err == nil {
		return nil
	}
	return exitError{code: exitUnchecked, err: err}
}

// fromService returns the user's mistakes as bad input, and marks the store's errors as unchecked.
func fromService(err error) error {
	_, isInvalid := errors.AsType[service.InvalidRequest](err)
	if isInvalid || errors.Is(err, service.ErrNotFound) {
		return err
	}
	return unchecked(err)
}

// exitFor returns the exit for a verdict, or nil for success.
func exitFor(verdict checks.Status) error {
	switch verdict {
	case checks.StatusFail:
		return exitError{code: exitFailed}
	case checks.StatusError:
		return exitError{code: exitUnchecked}
	default:
		return nil
	}
}
