package bigqueryrig

import (
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	bq "google.golang.org/api/bigquery/v2"
)

const secondsPerDay = 24 * 60 * 60

// variant names the field that holds a ZetaSQL value, and is empty for NULL.
func variant(value node) string {
	if !value.exists() {
		return ""
	}
	if field := value.message.WhichOneof(value.message.Descriptor().Oneofs().Get(0)); field != nil {
		return string(field.Name())
	}
	return ""
}

func isNull(value node) bool { return variant(value) == "" }

func elements(value node) []node { return value.child("array_value").list("element") }
func members(value node) []node  { return value.child("struct_value").list("field") }

func timestampOf(value node) time.Time {
	stamp := value.child("timestamp_value")
	return time.Unix(stamp.number("seconds"), int64(scalar[int32](stamp, "nanos"))).UTC()
}

func powerOfTen(exponent int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(exponent), nil)
}

// decimalOf unpacks a NUMERIC or BIGNUMERIC: a scaled little-endian integer in two's complement.
func decimalOf(value node) (unscaled *big.Int, scale int64) {
	packed := slices.Clone(scalar[[]byte](value, variant(value)))
	slices.Reverse(packed)
	unscaled = new(big.Int).SetBytes(packed)
	if len(packed) > 0 && packed[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(packed))))
	}
	if variant(value) == "bignumeric_value" {
		return unscaled, 38
	}
	return unscaled, 9
}

func setDecimal(value node, unscaled *big.Int) {
	size := unscaled.BitLen()/8 + 1
	packed := new(big.Int).Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	slices.Reverse(packed)
	object{variant(value): packed}.fill(value.message)
}

// logicalSize is the number of bytes that BigQuery bills for reading a value.
func logicalSize(value node) (size int64) {
	switch kind := variant(value); kind {
	case "":
		return 0
	case "bool_value":
		return 1
	case "numeric_value", "interval_value":
		return 16
	case "bignumeric_value":
		return 32
	case "json_value":
		return int64(len(value.text(kind)))
	case "string_value":
		return 2 + int64(len(value.text(kind)))
	case "bytes_value":
		return 2 + int64(len(scalar[[]byte](value, kind)))
	case "array_value", "struct_value":
		for _, part := range append(elements(value), members(value)...) {
			size += logicalSize(part)
		}
		return size
	}
	return 8
}

// conformRows does to rows what writing them to a table does, and a query's result is a table too.
func conformRows(fields []*bq.TableFieldSchema, rows [][]node) error {
	for _, row := range rows {
		if err := conformFields(fields, row, ""); err != nil {
			return err
		}
	}
	return nil
}

func conformFields(fields []*bq.TableFieldSchema, values []node, prefix string) error {
	for i, field := range fields {
		path := prefix + field.Name
		items := values[i : i+1]
		if field.Mode == "REPEATED" {
			if isNull(values[i]) {
				object{"array_value": object{}}.fill(values[i].message)
			}
			items = elements(values[i])
			if slices.ContainsFunc(items, isNull) {
				return invalidQuery("Array cannot have a null element; error in writing field %s", path)
			}
		}
		for _, item := range items {
			if err := conform(field, item, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func conform(field *bq.TableFieldSchema, value node, path string) error {
	switch {
	case isNull(value):
		if field.Mode == "REQUIRED" {
			return invalidQuery("Required field %s cannot be null", path)
		}
	case field.Type == "RECORD":
		return conformFields(field.Fields, members(value), path+".")
	case field.MaxLength > 0:
		length := utf8.RuneCountInString(value.text("string_value")) + len(scalar[[]byte](value, "bytes_value"))
		if int64(length) > field.MaxLength {
			return invalidQuery("Field %[1]s: %[2]s(%[3]d) has maximum length %[3]d but got a value with length %[4]d",
				path, field.Type, field.MaxLength, length)
		}
	case field.Precision > 0:
		unscaled, scale := decimalOf(value)
		step := powerOfTen(scale - field.Scale)
		// Halves round away from zero.
		rounded := new(big.Int).Abs(unscaled)
		rounded.Add(rounded, new(big.Int).Rsh(step, 1)).Quo(rounded, step)
		if rounded.Cmp(powerOfTen(field.Precision)) >= 0 {
			return invalidQuery("Field %s: %s(%d, %d) got a value that is out of range",
				path, field.Type, field.Precision, field.Scale)
		}
		setDecimal(value, rounded.Mul(rounded, step).Mul(rounded, big.NewInt(int64(unscaled.Sign()))))
	}
	return nil
}
