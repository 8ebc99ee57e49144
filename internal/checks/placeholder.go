package checks

import (
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// A clause's placeholders are kept as plain words, so that the SQL around them
// can be parsed before the catalog says what they stand for.
const (
	tableWord    = "this_table_"
	columnWord   = "this_column_"
	schemaWord   = "this_schema_"
	databaseWord = "this_database_"
)

var placeholdersToWords = strings.NewReplacer(
	contract.ThisTable, tableWord,
	contract.ThisColumn, columnWord,
	contract.ThisSchema, schemaWord,
	contract.ThisDatabase, databaseWord,
)

// wordsToLabels shows the placeholders in a description.
var wordsToLabels = strings.NewReplacer(
	tableWord, "{table}",
	columnWord, "{column}",
	schemaWord, "{schema}",
	databaseWord, "{database}",
)

// fillPlaceholders writes the resolved names into the clause's own SQL.
func (p *Planned) fillPlaceholders() {
	d := p.suite.Dialect
	path := p.own.table.Path
	if len(path) == 0 {
		return
	}

	// The schema is replaced along with its dot, since a path may have no schema.
	schemaPrefix := strings.TrimPrefix(d.QuotePath(path[:len(path)-1])+".", ".")
	pairs := []string{
		tableWord, d.QuotePath(path),
		schemaWord + ".", schemaPrefix,
		databaseWord, d.Quote(path[0]),
	}
	if len(p.own.names) > 0 {
		pairs = append(pairs, columnWord, d.QuotePath(strings.Split(p.own.names[0], ".")))
	}

	replacer := strings.NewReplacer(pairs...)
	p.Clause.Query = replacer.Replace(p.Clause.Query)
	p.Clause.Expression = replacer.Replace(p.Clause.Expression)
	p.Clause.Filter = replacer.Replace(p.Clause.Filter)
}
