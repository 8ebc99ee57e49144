//go:build cgo

package duckdb

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// knownOpening matches how DuckDB starts its common errors about a value.
var knownOpening = regexp.MustCompile(`^(?i:` + strings.Join([]string{
	`Could not (convert string|convert|cast value|parse string|parse)`,
	`Overflow (in|on) (addition|subtraction|multiplication|division|negation|abs|left shift)`,
	`(invalid )?(date|time|timestamp) field (value out of range|format)`,
	`(Date|Time) out of range`,
	`Malformed JSON|JSON path error|Failed to cast value|Casting value|Unimplemented type for cast`,
	`Unknown TimeZone|Division by zero|More than one row returned by a subquery`,
	`cannot take (logarithm|square root) of (zero|a negative number)`,
	`missing [\])]|invalid (escape sequence|perl operator|character class)|no argument for repetition operator`,
}, "|") + `)`)

// failedCast matches a failed cast of text, and captures the type.
var failedCast = regexp.MustCompile(
	`(?s)^Conversion Error: Could not convert string ['"].*['"] to (U?INT(?:8|16|32|64|128)|DOUBLE|FLOAT|BOOL|DECIMAL)`)

// mayHoldData is true of any error of DuckDB's that is not about the machine.
func mayHoldData(err error) bool {
	aboutMachine := []driver.ErrorType{driver.ErrorTypeOutOfMemory, driver.ErrorTypeInterrupt, driver.ErrorTypeIO}
	failure, ok := errors.AsType[*driver.Error](err)
	return ok && !slices.Contains(aboutMachine, failure.Type)
}

// withoutData rewords an error that arose while rows were read. DuckDB writes values with no quotes,
// and error() lets a row word the whole message, so only known words are kept.
func withoutData(err error) error {
	if cast := failedCast.FindStringSubmatch(err.Error()); cast != nil {
		return warehouse.Errorf(warehouse.Rejected, "Conversion Error: Could not convert string '…' to %s", cast[1])
	}
	kind, message, hasKind := strings.Cut(err.Error(), " Error: ")
	if !hasKind {
		return warehouse.Errorf(warehouse.Rejected, "%s", warehouse.HiddenMessage)
	}
	return warehouse.Errorf(warehouse.Rejected, "%s Error: %s", kind, warehouse.KeepOpening(message, knownOpening))
}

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
		message, _, _ = strings.Cut(warehouse.HideQuoted(withoutStatement), "\n")
	case driver.ErrorTypeOutOfMemory, driver.ErrorTypeInterrupt:
		cause = warehouse.Limited
	}
	return &warehouse.Error{Cause: cause, Err: errors.New(message)}
}
