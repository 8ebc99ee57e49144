//go:build !cgo

package duckdb

import (
	"context"
	"errors"

	"github.com/contractd/contractd/internal/warehouse"
)

var errNoCgo = errors.New("this is the static build of contractd, which has no DuckDB; " +
	"install one built with CGO_ENABLED=1 and a C compiler")

func open(context.Context, string, string, warehouse.Limits, warehouse.Purpose) (warehouse.Conn, error) {
	return nil, &warehouse.Error{Cause: warehouse.Unreachable, Err: errNoCgo}
}

// Exec needs a build with cgo.
func Exec(context.Context, string, string) error { return errNoCgo }
