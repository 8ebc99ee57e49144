package odcs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// placeholders maps the placeholders of an SQL rule to the contract package's.
var placeholders = map[string]string{
	"object":   contract.ThisTable,
	"table":    contract.ThisTable,
	"model":    contract.ThisTable,
	"property": contract.ThisColumn,
	"column":   contract.ThisColumn,
	"field":    contract.ThisColumn,
	"schema":   contract.ThisSchema,
	"dataset":  contract.ThisSchema,
	"database": contract.ThisDatabase,
	"project":  contract.ThisDatabase,
	"catalog":  contract.ThisDatabase,
}

var (
	placeholderPattern = regexp.MustCompile("[\"`]?\\$?\\{(\\w+)\\}[\"`]?")
	dropQualifiers     = strings.NewReplacer(
		contract.ThisDatabase+"."+contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisDatabase+"."+contract.ThisSchema, contract.ThisSchema)
)

// withPlaceholders translates both {object} and ${object}.
// The contract package's placeholders bring their own quotes and qualifiers, so the query's are dropped.
func withPlaceholders(query string) string {
	translated := placeholderPattern.ReplaceAllStringFunc(query, func(use string) string {
		name := placeholderPattern.FindStringSubmatch(use)[1]
		return cmp.Or(placeholders[strings.ToLower(name)], use)
	})
	return dropQualifiers.Replace(translated)
}

var bareTable = regexp.MustCompile(`(?i)\b(from|join)(\s+)(\w+)([^\w.(]|$)`)

// qualifyTables points a rule's bare table names at the contract's schema, where the rule's author ran it.
func (o *object) qualifyTables(siblings []*object) {
	for i := range o.Clauses {
		query := o.Clauses[i].Query
		o.Clauses[i].Query = bareTable.ReplaceAllStringFunc(query, func(use string) string {
			m := bareTable.FindStringSubmatch(use)
			table := m[3]
			isSibling := slices.ContainsFunc(siblings, func(s *object) bool {
				return strings.EqualFold(s.Table.Name.Text, table) && s.Table.Schema == o.Table.Schema
			})
			if !isSibling || definesCTE(query, table) {
				return use
			}
			return m[1] + m[2] + contract.ThisSchema + "." + table + m[4]
		})
	}
}

// definesCTE reports whether a query has a common table expression of that name.
func definesCTE(query, name string) bool {
	return regexp.MustCompile(`(?i)\b` + name + `\s+as\s*\(`).MatchString(query)
}
