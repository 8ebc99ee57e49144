//go:build cgo

package duckdb

import (
	"errors"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

func classify(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}

	// Later lines quote the statement.
	message, _, _ := strings.Cut(failure.Msg, "\n")
	cause := warehouse.Rejected
	switch failure.Type {
	case driver.ErrorTypeConversion, driver.ErrorTypeInvalidInput, driver.ErrorTypeOutOfRange:
		// A quoted value can span lines, so values are hidden before the first line is taken.
		withoutStatement, _, _ := strings.Cut(failure.Msg, "\n\nLINE ")
		message, _, _ = strings.Cut(warehouse.HideValues(withoutStatement), "\n")
	case driver.ErrorTypeOutOfMemory, driver.ErrorTypeInterrupt:
		cause = warehouse.Limited
	}
	return &warehouse.Error{Cause: cause, Err: errors.New(message)}
}
