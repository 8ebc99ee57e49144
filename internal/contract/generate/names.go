package generate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

var (
	nonWordChars = regexp.MustCompile(`[^a-z0-9_]+`)
	plainName    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reservedWord = regexp.MustCompile(`(?i)^(` +
		`all|and|any|array|as|asc|at|between|by|case|cast|check|column|constraint|create|cross|current|default|` +
		`desc|distinct|else|end|exists|false|for|foreign|from|full|grant|group|having|in|inner|interval|into|is|` +
		`join|left|like|limit|not|null|of|offset|on|or|order|outer|partition|primary|range|references|right|row|` +
		`rows|select|set|table|then|to|true|union|unique|user|using|values|when|where|window|with)$`)
)

// unusedName turns text into a plain word that no table in the draft has as its name.
func (d *Draft) unusedName(text string) string {
	name := nonWordChars.ReplaceAllString(strings.ToLower(text), "_")
	for slices.ContainsFunc(d.tables, func(t *table) bool { return t.name == name }) {
		name += "_"
	}
	return name
}

// spell returns a stored name as a contract should write it, in lower case if that means the same name.
func (d *Draft) spell(stored string) (name string, needsQuotes bool) {
	for _, candidate := range []string{strings.ToLower(stored), stored} {
		if !plainName.MatchString(candidate) || reservedWord.MatchString(candidate) {
			continue
		}
		folded := d.dialect.Fold(contract.Name{Text: candidate})
		if folded == stored || (candidate == stored && d.dialect.IgnoresCase) {
			return candidate, false
		}
	}
	return stored, true
}

// sqlName is spell with the dialect's quotes written in, where the name needs them.
func (d *Draft) sqlName(stored string) string {
	name, needsQuotes := d.spell(stored)
	if needsQuotes {
		return d.dialect.Quote(name)
	}
	return name
}

// joinSQLNames applies sqlName to each of the stored names, and joins the results.
func (d *Draft) joinSQLNames(stored []string, separator string) string {
	return strings.Join(formatEach(stored, d.sqlName), separator)
}

// bareName is spell without quotes, unless the name would be misread that way.
func (d *Draft) bareName(stored string) string {
	name, _ := d.spell(stored)
	if contract.ParseName(name).Text == name {
		return name
	}
	return warehouse.DoubleQuote(stored)
}
