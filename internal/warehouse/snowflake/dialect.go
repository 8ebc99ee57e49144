package snowflake

import (
	"slices"
	"strings"
	"time"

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
		// A VARIANT can't hold a vector.
		AsTextByType: map[string]string{"vector": "CAST(CAST(%s AS ARRAY) AS VARCHAR)"},
		UnionType:    unionType,
	}
}

func fold(name contract.Name) string {
	if name.Quoted {
		return name.Text
	}
	return strings.ToUpper(name.Text)
}

func literal(text string) string { return warehouse.SingleQuote(strings.ReplaceAll(text, `\`, `\\`)) }

// timeLiteral names its format, since a cast would read the text in the session's DATE_INPUT_FORMAT.
func timeLiteral(t warehouse.Time) string {
	switch t.Family {
	case warehouse.Date:
		return "TO_DATE('" + t.Format(time.DateOnly) + "', 'YYYY-MM-DD')"
	case warehouse.Zoned:
		return "TO_TIMESTAMP_TZ('" + t.UTC().Format(time.DateTime) + " +00:00', 'YYYY-MM-DD HH24:MI:SS TZH:TZM')"
	}
	return "TO_TIMESTAMP_NTZ('" + t.Format(time.DateTime) + "', 'YYYY-MM-DD HH24:MI:SS')"
}

// unionType reconciles the kinds of timestamp, which UNION ALL refuses to do. A comparison would also read one with
// no zone in the session's.
func unionType(a, b warehouse.Type) string {
	isZoned := a.Family == warehouse.Zoned || b.Family == warehouse.Zoned
	if a.Name != b.Name && a.Family.IsTime() && b.Family.IsTime() && isZoned {
		return "TIMESTAMP_LTZ"
	}
	return ""
}

// withDefaultLength names a type whose length may be one of the defaults that Snowflake has had, oldest first.
// No one chose such a length, so they all count as one, and are spelt as none.
func withDefaultLength(t warehouse.Type, name string, family warehouse.Family, defaults ...string) warehouse.Type {
	if len(t.Args) == 1 && slices.Contains(defaults, t.Args[0]) {
		t.Args = []string{defaults[0]}
		t.Spelling = strings.ToUpper(name)
	}
	return t.WithName(name, family, defaults[0])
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
		return withDefaultLength(t, "varchar", warehouse.Text, "16777216", "134217728")
	case "binary", "varbinary":
		return withDefaultLength(t, "binary", "", "8388608", "67108864")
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
