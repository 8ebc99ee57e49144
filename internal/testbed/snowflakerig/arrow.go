package snowflakerig

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// encodeArrow writes rows as an Arrow stream, in the layouts that the driver's converter reads.
func encodeArrow(columns []column, rows []row) ([]byte, error) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowType(c, rows, i), Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)

	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for _, r := range rows {
		for i, cell := range r {
			if cell == nil {
				builder.Field(i).AppendNull()
			} else if err := appendCell(builder.Field(i), columns[i], *cell); err != nil {
				return nil, fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
	}
	batch := builder.NewRecordBatch()
	defer batch.Release()

	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	err := errors.Join(writer.Write(batch), writer.Close())
	return stream.Bytes(), err
}

func arrowType(c column, rows []row, index int) arrow.DataType {
	instant := []arrow.Field{
		{Name: "epoch", Type: arrow.PrimitiveTypes.Int64},
		{Name: "fraction", Type: arrow.PrimitiveTypes.Int32},
	}
	switch c.Type {
	case "fixed":
		return narrowestType(c, rows, index)
	case "real":
		return arrow.PrimitiveTypes.Float64
	case "boolean":
		return arrow.FixedWidthTypes.Boolean
	case "binary":
		return arrow.BinaryTypes.Binary
	case "date":
		return arrow.FixedWidthTypes.Date32
	case "time":
		return arrow.PrimitiveTypes.Int64
	case "timestamp_ntz", "timestamp_ltz":
		return arrow.StructOf(instant...)
	case "timestamp_tz":
		return arrow.StructOf(append(instant, arrow.Field{Name: "timezone", Type: arrow.PrimitiveTypes.Int32})...)
	}
	return arrow.BinaryTypes.String
}

// narrowestType holds a NUMBER column's digits. Snowflake picks it for each chunk, whatever the column's precision.
func narrowestType(c column, rows []row, index int) arrow.DataType {
	bits := 0
	for _, r := range rows {
		if r[index] != nil {
			bits = max(bits, scaled(*r[index], c.Scale).BitLen())
		}
	}
	switch {
	case bits < 8:
		return arrow.PrimitiveTypes.Int8
	case bits < 16:
		return arrow.PrimitiveTypes.Int16
	case bits < 32:
		return arrow.PrimitiveTypes.Int32
	case bits < 64:
		return arrow.PrimitiveTypes.Int64
	}
	return &arrow.Decimal128Type{Precision: 38, Scale: int32(c.Scale)}
}

// scaled returns a decimal's digits, with the point moved scale places to the right.
func scaled(decimal string, scale int) *big.Int {
	whole, fraction, _ := strings.Cut(decimal, ".")
	fraction += strings.Repeat("0", scale)
	digits, _ := new(big.Int).SetString(whole+fraction[:scale], 10)
	return digits
}

func appendCell(builder array.Builder, c column, cell string) error {
	switch builder := builder.(type) {
	case *array.Int8Builder, *array.Int16Builder, *array.Int32Builder, *array.Int64Builder:
		return builder.AppendValueFromString(scaled(cell, c.Scale).String())
	case *array.Decimal128Builder:
		builder.Append(decimal128.FromBigInt(scaled(cell, c.Scale)))
	case *array.Date32Builder:
		builder.Append(arrow.Date32(scaled(cell, 0).Int64()))
	case *array.StructBuilder:
		return appendTimestamp(builder, cell)
	case *array.StringBuilder:
		builder.Append(cell)
	case *array.BooleanBuilder:
		builder.Append(cell == "1")
	case *array.Float64Builder:
		number, err := strconv.ParseFloat(cell, 64)
		builder.Append(number)
		return err
	case *array.BinaryBuilder:
		data, err := hex.DecodeString(cell)
		builder.Append(data)
		return err
	}
	return nil
}

// appendTimestamp reads seconds since 1970, which a TIMESTAMP_TZ follows with its offset.
func appendTimestamp(builder *array.StructBuilder, cell string) error {
	seconds, offset, hasOffset := strings.Cut(cell, " ")
	epoch, fraction := new(big.Int).DivMod(scaled(seconds, 9), big.NewInt(1e9), new(big.Int))

	builder.Append(true)
	err := errors.Join(
		builder.FieldBuilder(0).AppendValueFromString(epoch.String()),
		builder.FieldBuilder(1).AppendValueFromString(fraction.String()),
	)
	if hasOffset {
		err = errors.Join(err, builder.FieldBuilder(2).AppendValueFromString(offset))
	}
	return err
}
