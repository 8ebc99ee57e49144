package snowflake

import (
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

func newDialect() *warehouse.Dialect {
	return &warehouse.Dialect{
		Syntax:      sqltext.Syntax{Backslashes: true, DollarQuotes: true, LineComment: "//"},
		Fold:        fold,
		Quote:       warehouse.DoubleQuote,
		Literal:     literal,
		TimeLiteral: timeLiteral,
		TextType:    "VARCHAR",
		DecimalType: "NUMBER(38, 9)",
		Numbers:     warehouse.Numbers{Double: "float", Decimal: warehouse.Decimal38},
		AsText:      "CAST(TO_VARIANT(%s) AS VARCHAR)",
		Search:      "REGEXP_COUNT(%s, %s) > 0",
		Canonical:   canonical,
		TrustedKey:  "RELY",

		SearchAnyCase: "REGEXP_COUNT(%s, %s, 1, 'i') > 0",
	}
}

func fold(name contract.Name) string {
	if name.Quoted {
		return name.Text
	}
	return strings.ToUpper(name.Text)
}

func literal(text string) string { return warehouse.SingleQuote(strings.ReplaceAll(text, `\`, `\\`)) }

func timeLiteral(t warehouse.Time) string {
	switch t.Family {
	case warehouse.Date:
		return t.Format("CAST('2006-01-02' AS DATE)")
	case warehouse.Zoned:
		return t.UTC().Format("CAST('2006-01-02 15:04:05 +00:00' AS TIMESTAMP_TZ)")
	}
	return t.Format("CAST('2006-01-02 15:04:05' AS TIMESTAMP_NTZ)")
}

func canonical(t warehouse.Type) warehouse.Type {
	switch t.Name {
	case "int", "integer", "bigint", "smallint", "tinyint", "byteint":
		// A table stores these as NUMBER(38,0), but a view gives each expression its own precision.
		t.Args = []string{warehouse.AnyArg, "0"}
		return t.WithName("number", warehouse.Integer, "38", "0")
	case "number", "numeric", "decimal", "dec":
		if len(t.Args) == 2 && t.Args[1] == "0" {
			return t.WithName("number", warehouse.Integer)
		}
		return t.WithName("number", warehouse.Number, "38", "0")
	case "float", "float4", "float8", "double", "double precision", "real":
		return t.WithName("float", warehouse.Number)
	case "char", "character", "nchar":
		if len(t.Args) == 0 {
			t.Args = []string{"1"}
		}
		return t.WithName("varchar", warehouse.Text)
	case "varchar", "string", "text", "nvarchar", "nvarchar2", "varchar2",
		"char varying", "character varying", "nchar varying":
		return t.WithName("varchar", warehouse.Text)
	case "binary", "varbinary":
		return t.WithName("binary", "")
	case "boolean":
		return t.WithName("boolean", warehouse.Boolean)
	case "date":
		return t.WithName("date", warehouse.Date)
	case "time":
		return t.WithName("time", warehouse.TimeOfDay)
	case "timestamp", "datetime", "timestamp_ntz", "timestampntz", "timestamp without time zone":
		return t.WithName("timestamp_ntz", warehouse.Zoneless)
	case "timestamp_ltz", "timestampltz", "timestamp with local time zone":
		return t.WithName("timestamp_ltz", warehouse.Zoned)
	case "timestamp_tz", "timestamptz", "timestamp with time zone":
		return t.WithName("timestamp_tz", warehouse.Zoned)
	case "object":
		// SHOW COLUMNS is not relied on for what structured types hold.
		t.Fields = nil
		return t.WithName("object", warehouse.Struct)
	case "array", "map", "vector":
		t.Fields = nil
		t.Args = nil
	}
	return t
}
