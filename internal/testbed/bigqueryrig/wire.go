package bigqueryrig

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

// wireRow spells a row as the REST API does: every scalar is a string.
func wireRow(fields []*bq.TableFieldSchema, values []node, format bq.DataFormatOptions) *bq.TableRow {
	row := &bq.TableRow{}
	for i, field := range fields {
		row.F = append(row.F, wireCell(field, values[i], format))
	}
	return row
}

func wireCell(field *bq.TableFieldSchema, value node, format bq.DataFormatOptions) *bq.TableCell {
	switch variant(value) {
	case "":
		return &bq.TableCell{NullFields: []string{"V"}}
	case "struct_value":
		return &bq.TableCell{V: wireRow(field.Fields, members(value), format)}
	case "array_value":
		cells := []*bq.TableCell{}
		for _, element := range elements(value) {
			cells = append(cells, wireCell(field, element, format))
		}
		return &bq.TableCell{V: cells}
	}
	return &bq.TableCell{V: wireScalar(value, format)}
}

func wireScalar(value node, format bq.DataFormatOptions) string {
	switch kind := variant(value); kind {
	case "double_value":
		return wireFloat(scalar[float64](value, kind))
	case "bytes_value":
		return base64.StdEncoding.EncodeToString(scalar[[]byte](value, kind))
	case "numeric_value", "bignumeric_value":
		unscaled, scale := decimalOf(value)
		digits := new(big.Rat).SetFrac(unscaled, powerOfTen(scale)).FloatString(int(scale))
		return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	case "date_value":
		return time.Unix(int64(scalar[int32](value, kind))*secondsPerDay, 0).UTC().Format(time.DateOnly)
	case "timestamp_value":
		return wireTimestamp(timestampOf(value), format)
	case "datetime_value":
		bits := value.child(kind).number("bit_field_datetime_seconds")
		clock := wireClock(bits, int64(scalar[int32](value.child(kind), "nanos")))
		return fmt.Sprintf("%04d-%02d-%02dT%s", bits>>26, bits>>22&15, bits>>17&31, clock)
	case "time_value":
		return wireClock(value.number(kind)>>30, value.number(kind)&(1<<30-1))
	case "interval_value":
		return wireInterval(scalar[[]byte](value, kind))
	default:
		return fmt.Sprint(scalar[any](value, kind))
	}
}

func wireFloat(number float64) string {
	switch {
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(number, 'G', -1, 64)
}

func wireTimestamp(at time.Time, format bq.DataFormatOptions) string {
	switch {
	case format.TimestampOutputFormat == "ISO8601_STRING":
		return at.Format("2006-01-02T15:04:05.000000Z")
	case format.TimestampOutputFormat == "INT64" || format.UseInt64Timestamp:
		return strconv.FormatInt(at.UnixMicro(), 10)
	}
	return wireFloat(float64(at.UnixMicro()) / 1e6)
}

// wireClock reads hours, minutes and seconds from the lowest 5, 6 and 6 bits.
func wireClock(bits, nanos int64) string {
	clock := fmt.Sprintf("%02d:%02d:%02d", bits>>12&31, bits>>6&63, bits&63)
	if nanos != 0 {
		clock += fmt.Sprintf(".%06d", nanos/1000)
	}
	return clock
}

// wireInterval unpacks 64 bits of microseconds, 32 of days, and months as a sign bit and 18 bits of size.
func wireInterval(packed []byte) string {
	var full [16]byte // a zero interval comes as no bytes at all
	copy(full[:], packed)
	micros := int64(binary.LittleEndian.Uint64(full[:]))
	days := int32(binary.LittleEndian.Uint32(full[8:]))
	months := binary.LittleEndian.Uint32(full[12:]) >> 13

	var monthSign, timeSign string
	if months >= 1<<18 {
		monthSign = "-"
		months -= 1 << 18
	}
	if micros < 0 {
		timeSign = "-"
		micros = -micros
	}

	seconds := micros / 1e6
	text := fmt.Sprintf("%s%d-%d %d %s%d:%d:%d",
		monthSign, months/12, months%12, days, timeSign, seconds/3600, seconds/60%60, seconds%60)
	if micros%1e6 != 0 {
		text += fmt.Sprintf(".%06d", micros%1e6)
	}
	return text
}
