package bigquery

import (
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

func newDialect() *warehouse.Dialect {
	return &warehouse.Dialect{
		Syntax: sqltext.Syntax{Backslashes: true, Backticks: true, LineComment: "#"},
		// Datasets and tables keep their case and are matched by it. Columns keep theirs and aren't.
		Fold:        func(name contract.Name) string { return name.Text },
		IgnoresCase: true,
		Quote:       func(name string) string { return quote("`", name) },
		Literal:     func(text string) string { return quote("'", text) },
		TimeLiteral: timeLiteral,
		TextType:    "STRING",
		DecimalType: "BIGNUMERIC",
		Numbers:     warehouse.Numbers{Double: "float64", Decimal: func(int) string { return "BIGNUMERIC" }},
		AsText:      "NULLIF(TO_JSON_STRING(%s), 'null')",
		// REGEXP_CONTAINS refuses a value that has a collation, such as und:ci.
		Search:     "REGEXP_CONTAINS(COLLATE(%s, ''), %s)",
		Canonical:  canonical,
		TrustedKey: "NOT ENFORCED",
		Unnest:     func(array, alias string) (string, string) { return "UNNEST(" + array + ") AS " + alias, alias },

		PrunesByWhere: true,
	}
}

// quote escapes with backslashes: a doubled quote or a raw line break is an error here.
func quote(mark, text string) string {
	return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", `\n`, "\r", `\r`).Replace(text) + mark
}

func timeLiteral(t warehouse.Time) string {
	switch t.Family {
	case warehouse.Date:
		return t.Format("DATE '2006-01-02'")
	case warehouse.Zoned:
		return t.UTC().Format("TIMESTAMP '2006-01-02 15:04:05+00:00'")
	}
	return t.Format("DATETIME '2006-01-02 15:04:05'")
}

func canonical(t warehouse.Type) warehouse.Type {
	switch t.Name {
	case "int64", "int", "integer", "bigint", "smallint", "tinyint", "byteint":
		return t.WithName("int64", warehouse.Integer)
	case "numeric", "decimal":
		return t.WithName("numeric", warehouse.Number, "38", "9")
	case "bignumeric", "bigdecimal":
		return t.WithName("bignumeric", warehouse.Number, "76", "38")
	case "float64", "float":
		return t.WithName("float64", warehouse.Number)
	case "string", "text":
		return t.WithName("string", warehouse.Text)
	case "bool", "boolean":
		return t.WithName("bool", warehouse.Boolean)
	case "date":
		return t.WithName("date", warehouse.Date)
	case "time":
		return t.WithName("time", warehouse.TimeOfDay)
	case "datetime":
		return t.WithName("datetime", warehouse.Zoneless)
	case "timestamp":
		return t.WithName("timestamp", warehouse.Zoned)
	case "struct", "record":
		return t.WithName("struct", warehouse.Struct)
	case "range":
		t.Args = nil
	}
	return t
}
