package duckdb

import (
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

func newDialect() *warehouse.Dialect {
	return &warehouse.Dialect{
		Syntax:      sqltext.Syntax{DollarQuotes: true, DollarTags: true, NestedComments: true},
		Fold:        func(name contract.Name) string { return strings.ToLower(name.Text) },
		IgnoresCase: true,
		OneDatabase: true,
		Quote:       warehouse.DoubleQuote,
		Literal:     warehouse.SingleQuote,
		TimeLiteral: warehouse.StandardTime,
		TextType:    "VARCHAR",
		DecimalType: "DECIMAL(38, 9)",
		Numbers:     warehouse.Numbers{Double: "double", Single: "float", Decimal: warehouse.Decimal38},
		AsText:      "CAST(%s AS VARCHAR)",
		Search:      "regexp_matches(%s, %s)",
		Canonical:   canonical,
		Unnest: func(array, alias string) (string, string) {
			return "UNNEST(" + array + ") AS " + alias + " (" + alias + ")", alias + "." + alias
		},
		RecencyInstant: "CAST(%s AS TIMESTAMPTZ)",
	}
}

var timestampPrecisions = map[string]string{
	"timestamp_s":  "0",
	"timestamp_ms": "3",
	"timestamp_us": "6",
	"timestamp_ns": "9",
}

func canonical(t warehouse.Type) warehouse.Type {
	switch t.Name {
	case "tinyint", "int1":
		return t.WithName("tinyint", warehouse.Integer)
	case "smallint", "int2", "int16", "short":
		return t.WithName("smallint", warehouse.Integer)
	case "integer", "int", "int4", "int32", "signed":
		return t.WithName("integer", warehouse.Integer)
	case "bigint", "int8", "int64", "long":
		return t.WithName("bigint", warehouse.Integer)
	case "hugeint", "int128":
		return t.WithName("hugeint", warehouse.Integer)
	case "utinyint", "usmallint", "uinteger", "ubigint", "uhugeint":
		return t.WithName(t.Name, warehouse.Integer)
	case "decimal", "numeric", "dec":
		return t.WithName("decimal", warehouse.Number)
	case "float", "float4", "real":
		name := "float"
		if bits, _ := strconv.Atoi(strings.Join(t.Args, "")); bits > 24 {
			name = "double"
		}
		t.Args = nil
		return t.WithName(name, warehouse.Number)
	case "double", "float8", "double precision":
		return t.WithName("double", warehouse.Number)
	case "varchar", "text", "string", "char", "character", "bpchar", "character varying", "nvarchar":
		// DuckDB accepts a length and discards it.
		t.Args = nil
		return t.WithName("varchar", warehouse.Text)
	case "boolean", "bool", "logical":
		return t.WithName("boolean", warehouse.Boolean)
	case "blob", "bytea", "binary", "varbinary":
		return t.WithName("blob", "")
	case "date":
		return t.WithName("date", warehouse.Date)
	case "time", "time without time zone":
		return t.WithName("time", warehouse.TimeOfDay, "6")
	case "timetz", "time with time zone":
		return t.WithName("timetz", warehouse.TimeOfDay, "6")
	case "timestamptz", "timestamp with time zone":
		return t.WithName("timestamptz", warehouse.Zoned, "6")
	case "timestamp", "datetime", "timestamp without time zone":
		if digits, err := strconv.Atoi(strings.Join(t.Args, "")); err == nil {
			// A precision is rounded up to 0, 3, 6 or 9, the four that exist.
			t.Args = []string{strconv.Itoa(min(9, (digits+2)/3*3))}
		}
		return t.WithName("timestamp", warehouse.Zoneless, "6")
	case "timestamp_s", "timestamp_ms", "timestamp_us", "timestamp_ns":
		t.Args = []string{timestampPrecisions[t.Name]}
		return t.WithName("timestamp", warehouse.Zoneless)
	case "struct", "row":
		return t.WithName("struct", warehouse.Struct)
	case "list":
		return t.WithName("array", warehouse.Array)
	}
	return t
}
