package odcs

import (
	"cmp"
	"regexp"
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
	placeholderPattern = regexp.MustCompile(`\$?\{(\w+)\}`)
	// backtickedPlaceholders lose their backticks, which most warehouses would refuse.
	backtickedPlaceholders = regexp.MustCompile("`(\\$?\\{\\w+\\}(?:\\.\\$?\\{\\w+\\})*)`")
)

// prepareQueries readies the object's SQL rules for the checks package, which knows the warehouse's syntax.
func (o *object) prepareQueries(siblings []*object) {
	var tables []string
	for _, sibling := range siblings {
		if sibling.Table.Schema == o.Table.Schema {
			tables = append(tables, sibling.Table.Name.Text)
		}
	}

	for i := range o.Clauses {
		clause := &o.Clauses[i]
		if clause.Kind != contract.SQL {
			continue
		}
		clause.Template = &contract.Template{Tables: tables, Key: queryKey(clause.Query, tables)}
		unquoted := backtickedPlaceholders.ReplaceAllString(clause.Query, "$1")
		clause.Query = translatePlaceholders(unquoted, placeholderPattern)
	}
}

// translatePlaceholders replaces each match of a pattern whose group is a placeholder's name.
func translatePlaceholders(query string, pattern *regexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(query, func(use string) string {
		name := pattern.FindStringSubmatch(use)[1]
		return cmp.Or(placeholders[strings.ToLower(name)], use)
	})
}
