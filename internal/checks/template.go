package checks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// This file fills in the query of an ODCS rule. It works on tokens, since a
// placeholder means one thing in a string and another in a name.

const anyPlaceholderWord = "(" + tableWord + "|" + columnWord + "|" + schemaWord + "|" + databaseWord + ")"

var (
	placeholderWord = regexp.MustCompile(anyPlaceholderWord)
	// quotedPlaceholders is a name on every warehouse, even on one where double quotes make a string.
	quotedPlaceholders = regexp.MustCompile(`^"` + anyPlaceholderWord + `(\.` + anyPlaceholderWord + `)*"$`)
)

// templateFault says why a cleaned query's placeholders can't be filled in on any table, or returns "".
func templateFault(clause contract.Clause) string {
	if clause.Template != nil && len(clause.Columns) == 0 && strings.Contains(clause.Query, columnWord) {
		return "the query has a placeholder for a column, but the rule is not under a property; " +
			"move the rule, or write the column's name"
	}
	return ""
}

// template is a rule's query with the stored names that its placeholders stand for.
type template struct {
	dialect *warehouse.Dialect
	// path is the table's, and names has the bare name for each placeholder word.
	path  warehouse.Path
	names map[string]string
	// ownTables are the names that belong to the table's schema.
	ownTables []string
}

// fillTemplate returns the clause's query as it is to be run.
func (p *Planned) fillTemplate() (string, error) {
	path := p.own.table.Path
	padded := slices.Concat([]string{"", ""}, path)
	last := len(padded) - 1
	t := template{
		dialect:   p.suite.Dialect,
		path:      path,
		ownTables: p.Clause.Template.Tables,
		names: map[string]string{
			tableWord:    padded[last],
			schemaWord:   padded[last-1],
			databaseWord: cmp.Or(padded[last-2], p.suite.Contract.Table.Database.Text),
			columnWord:   strings.Join(p.own.names, ""),
		},
	}
	return t.fill(p.Clause.Query)
}

func (t template) fill(query string) (string, error) {
	tokens, err := t.dialect.Tokens(query)
	if err != nil {
		return "", err
	}
	for i, token := range tokens {
		if quotedPlaceholders.MatchString(token.Text) {
			tokens[i].Kind = sqltext.QuotedName
		}
	}
	tables := sqltext.TableNames(tokens, func(token sqltext.Token) string {
		return canonicalName(t.dialect, nameOf(token))
	})

	var filled []sqltext.Token
	for i := 0; i < len(tokens); {
		token := tokens[i]
		length := 1
		switch {
		case token.Kind == sqltext.String:
			token.Text, err = t.fillString(token.Text)
		case token.IsName():
			length = dottedLength(tokens[i:])
			isField := i > 0 && tokens[i-1].Is(".")
			isAlias := i > 0 && tokens[i-1].Is("as")
			token.Text = t.fillName(tokens[i:i+length], slices.Contains(tables, i), isField || isAlias)
		}
		if err != nil {
			return "", err
		}
		filled = append(filled, token)
		i += length
	}
	return sqltext.Join(filled), nil
}

func nameOf(token sqltext.Token) contract.Name {
	return contract.Name{Text: token.Name(), Quoted: token.Kind == sqltext.QuotedName}
}

// dottedLength returns the number of tokens in the name, such as a.b.c, that tokens start with.
func dottedLength(tokens []sqltext.Token) int {
	length := 1
	for length+1 < len(tokens) && tokens[length].Is(".") && tokens[length+1].IsName() {
		length += 2
	}
	return length
}

// fillString writes bare names into a string literal.
func (t template) fillString(literal string) (string, error) {
	isPlain := strings.HasPrefix(literal, "'") && !strings.HasPrefix(literal, "'''")

	var err error
	filled := placeholderWord.ReplaceAllStringFunc(literal, func(word string) string {
		name := t.names[word]
		switch {
		case name == "":
			err = errors.New("the contract doesn't say what " + wordsToLabels.Replace(word) + " is; " +
				"give it under servers, or write the name in the query")
		case !isPlain && strings.ContainsAny(name, "'\"\\$\r\n"):
			err = fmt.Errorf("the name %q can go only in a plain '…' string; change the query's quotes", name)
		}
		quoted := t.dialect.Literal(name)
		return quoted[1 : len(quoted)-1]
	})
	return filled, err
}

// fillName writes a dotted name. isTable means that the query reads a table of that name, and staysBare that
// the name stands where nothing may qualify it.
func (t template) fillName(tokens []sqltext.Token, isTable, staysBare bool) string {
	parts := splitName(tokens)
	first := parts[0].Name()
	isAlone := len(parts) == 1
	isOwnTable := slices.ContainsFunc(t.ownTables, func(name string) bool { return strings.EqualFold(name, first) })

	var qualifiers warehouse.Path
	switch {
	case staysBare:
	case isAlone && first == tableWord, isAlone && isTable && (isOwnTable || strings.Contains(first, tableWord)):
		qualifiers = t.path[:len(t.path)-1]
	case !isAlone && first == schemaWord:
		qualifiers = t.path[:max(0, len(t.path)-2)]
	}

	written := []string{t.dialect.QuotePath(qualifiers)}
	for _, part := range parts {
		written = append(written, t.fillPart(part))
	}
	return strings.Join(slices.DeleteFunc(written, func(part string) bool { return part == "" }), ".")
}

// splitName returns the parts of a dotted name. One pair of quotes may hold several, as in `{project}.sales.{table}`.
func splitName(tokens []sqltext.Token) []sqltext.Token {
	var parts []sqltext.Token
	for _, token := range tokens {
		switch {
		case token.Kind == sqltext.QuotedName && placeholderWord.MatchString(token.Text):
			quote := token.Text[:1]
			for part := range strings.SplitSeq(token.Text[1:len(token.Text)-1], ".") {
				parts = append(parts, sqltext.Token{Kind: sqltext.QuotedName, Text: quote + part + quote})
			}
		case token.IsName():
			parts = append(parts, token)
		}
	}
	return parts
}

// fillPart writes one part of a dotted name. It returns "" for a database or schema that the table's path leaves out.
func (t template) fillPart(part sqltext.Token) string {
	d := t.dialect
	name := nameOf(part)
	switch {
	case !placeholderWord.MatchString(name.Text):
		return part.Text
	case name.Text == databaseWord && len(t.path) < 3, name.Text == schemaWord && len(t.path) < 2:
		return ""
	case name.Text == columnWord:
		return d.QuotePath(strings.Split(t.names[columnWord], "."))
	case t.names[name.Text] != "":
		return d.Quote(t.names[name.Text])
	}

	// The placeholder is part of a longer name, such as {table}_history.
	name.Text = placeholderWord.ReplaceAllStringFunc(name.Text, func(word string) string {
		return cmp.Or(t.names[word], word)
	})
	return d.Quote(d.Fold(name))
}
