package checks

import (
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// A clause's placeholders are kept as plain words, so that the SQL around them
// can be parsed before the catalog says what they stand for.
const (
	tableWord    = "contractd_this_table_"
	columnWord   = "contractd_this_column_"
	schemaWord   = "contractd_this_schema_"
	databaseWord = "contractd_this_database_"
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
	path := p.own.table.Path
	if len(path) == 0 {
		return
	}

	if p.Clause.Template != nil {
		query, err := p.fillTemplate()
		if err != nil {
			p.Fault = "the query cannot be run: " + err.Error()
			return
		}
		p.Clause.Query = query
		return
	}

	// dbt writes the whole quoted name wherever {{ this }} stands, even in a string.
	replacer := strings.NewReplacer(tableWord, p.suite.Dialect.QuotePath(path))
	p.Clause.Query = replacer.Replace(p.Clause.Query)
	p.Clause.Expression = replacer.Replace(p.Clause.Expression)
	p.Clause.Filter = replacer.Replace(p.Clause.Filter)
}
