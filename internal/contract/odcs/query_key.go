package odcs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

var (
	quotedPlaceholder = regexp.MustCompile("[\"`]?\\$?\\{(\\w+)\\}[\"`]?")
	dropQualifiers    = strings.NewReplacer(
		contract.ThisDatabase+"."+contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisSchema+"."+contract.ThisTable, contract.ThisTable,
		contract.ThisDatabase+"."+contract.ThisSchema, contract.ThisSchema)
	wordAfterFrom = regexp.MustCompile(`(?i)\b(from|join)(\s+)(\w+)([^\w.(]|$)`)
)

// queryKey returns the text that stands for a rule's query in its check's id. It need not be valid SQL.
// Stores hold these ids, so any change here would cut rules off from their history and their incidents.
func queryKey(query string, ownTables []string) string {
	key := dropQualifiers.Replace(translatePlaceholders(query, quotedPlaceholder))
	return wordAfterFrom.ReplaceAllStringFunc(key, func(use string) string {
		m := wordAfterFrom.FindStringSubmatch(use)
		word := m[3]
		isOwn := slices.ContainsFunc(ownTables, func(table string) bool { return strings.EqualFold(table, word) })
		if !isOwn || regexp.MustCompile(`(?i)\b`+word+`\s+as\s*\(`).MatchString(key) {
			return use
		}
		return m[1] + m[2] + contract.ThisSchema + "." + word + m[4]
	})
}
