// Package sqltext splits SQL from contracts into tokens. That is enough to
// prove a fragment stays inside its parentheses, and to compare two of them.
// Everything else is left to the warehouse's own parser.
package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Syntax is how a dialect writes strings, names and comments.
type Syntax struct {
	// Backslashes escape in every string, not only in E'…'.
	Backslashes bool
	// Backticks quote names. "…" is then a string, and quotes can be tripled.
	Backticks bool
	// DollarQuotes allows $$…$$, and DollarTags $tag$…$tag$ too.
	DollarQuotes, DollarTags bool
	NestedComments           bool
	// LineComment starts a comment, as -- does.
	LineComment string
}

// Kind is a token's class.
type Kind uint8

// The kinds of token.
const (
	Word Kind = iota
	QuotedName
	String
	Number
	Symbol
)

// Token is one lexical item, as written.
type Token struct {
	Kind Kind
	Text string
	// Spaced says that space or a comment came before it, and NewLine that a line break did.
	Spaced, NewLine bool
}

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// Name returns the name that a word or quoted name spells.
func (t Token) Name() string {
	if t.Kind != QuotedName {
		return t.Text
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}

var (
	wordPattern   = regexp.MustCompile(`^[\pL_][\pL\pM\pN_$]*`)
	numberPattern = regexp.MustCompile(`^\d+(\.\d+)?([eE][-+]?\d+)?`)
	dollarPattern = regexp.MustCompile(`^\$([\pL_][\pL\pM\pN_]*)?\$`)
)

// Tokens splits sql, dropping space and comments.
func (s Syntax) Tokens(sql string) ([]Token, error) {
	if !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
		return nil, errors.New("it holds bytes that are not text")
	}
	var tokens []Token
	for spaced, newLine := false, false; sql != ""; {
		gap, err := s.gap(sql)
		if err != nil {
			return nil, err
		}
		if gap > 0 {
			sql, spaced, newLine = sql[gap:], true, newLine || strings.Contains(sql[:gap], "\n")
			continue
		}
		kind, length, err := s.next(sql)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, Token{Kind: kind, Text: sql[:length], Spaced: spaced, NewLine: newLine})
		sql, spaced, newLine = sql[length:], false, false
	}
	return tokens, nil
}

// gap returns the length of the space or comment that sql starts with.
func (s Syntax) gap(sql string) (int, error) {
	switch {
	case strings.HasPrefix(sql, "--"), s.LineComment != "" && strings.HasPrefix(sql, s.LineComment):
		if end := strings.IndexAny(sql, "\r\n"); end >= 0 {
			return end, nil
		}
		return len(sql), nil
	case strings.HasPrefix(sql, "/*"):
		for i, depth := 2, 1; i+1 < len(sql); i++ {
			if pair := sql[i : i+2]; pair == "/*" && s.NestedComments {
				depth, i = depth+1, i+1
			} else if pair == "*/" {
				if depth, i = depth-1, i+1; depth == 0 {
					return i + 1, nil
				}
			}
		}
		return 0, errors.New("a /* comment is never closed")
	}
	return len(sql) - len(strings.TrimLeftFunc(sql, unicode.IsSpace)), nil
}

func (s Syntax) next(sql string) (Kind, int, error) {
	if word := wordPattern.FindString(sql); word != "" {
		if !s.Backslashes && strings.EqualFold(word, "e") && strings.HasPrefix(sql[1:], "'") {
			length, err := quoted(sql[1:], "'", true, true)
			return String, 1 + length, err
		}
		return Word, len(word), nil
	}
	if number := numberPattern.FindString(sql); number != "" {
		return Number, len(number), nil
	}
	if tag := dollarPattern.FindString(sql); s.DollarQuotes && (tag == "$$" || tag != "" && s.DollarTags) {
		length, err := quoted(sql, tag, false, false)
		return String, length, err
	}
	kind, quote := String, sql[:1]
	switch {
	case s.Backticks && (strings.HasPrefix(sql, `'''`) || strings.HasPrefix(sql, `"""`)):
		quote = sql[:3]
	case quote == "`", quote == `"` && !s.Backticks:
		kind = QuotedName
	case sql[0] >= utf8.RuneSelf:
		// Warehouses disagree on whether these are space, part of a name, or an error.
		r, _ := utf8.DecodeRuneInString(sql)
		return 0, 0, fmt.Errorf("it holds the character %q outside quotes; retype it in plain ASCII", r)
	case quote != "'" && quote != `"`:
		return Symbol, 1, nil
	}
	if quote == "`" && !s.Backticks {
		return 0, 0, errors.New(`this warehouse quotes names with "…", not backticks`)
	}
	length, err := quoted(sql, quote, s.Backticks || s.Backslashes && kind == String, !s.Backticks)
	return kind, length, err
}

// quoted returns the length of the quoted text that sql starts with.
func quoted(sql, quote string, backslashes, doubling bool) (int, error) {
	for i := len(quote); i < len(sql); i++ {
		switch {
		case backslashes && sql[i] == '\\', doubling && strings.HasPrefix(sql[i:], quote+quote):
			i++
		case strings.HasPrefix(sql[i:], quote):
			return i + len(quote), nil
		}
	}
	return 0, fmt.Errorf("a %s quote is never closed", quote)
}

// Join writes tokens back as SQL on one line.
func Join(tokens []Token) string { return join(tokens, " ") }

// JoinLines keeps the line breaks, which end comments in a dialect that may not be the one that read them.
func JoinLines(tokens []Token) string { return join(tokens, "\n") }

func join(tokens []Token, lineBreak string) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.NewLine && i > 0 {
			b.WriteString(lineBreak)
		} else if t.Spaced && i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}

// Closing returns the index of the bracket that closes tokens[open], or -1.
func Closing(tokens []Token, open int) int {
	var wanted []string
	for i := open; i < len(tokens); i++ {
		if tokens[i].Kind != Symbol {
			continue
		}
		switch text := tokens[i].Text; text {
		case "(", "[", "{":
			wanted = append(wanted, string(")]}"[strings.Index("([{", text)]))
		case ")", "]", "}":
			if len(wanted) == 0 || wanted[len(wanted)-1] != text {
				return -1
			}
			if wanted = wanted[:len(wanted)-1]; len(wanted) == 0 {
				return i
			}
		}
	}
	return -1
}
