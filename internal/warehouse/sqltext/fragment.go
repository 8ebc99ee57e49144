package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Expression returns sql without comments if it is one expression, which is
// then safe to put in parentheses inside a larger statement.
func (s Syntax) Expression(sql string) (string, error) {
	tokens, err := s.enclosed(sql, false)
	return Join(tokens), err
}

// Query is Expression for one SELECT, which may end in a semicolon.
func (s Syntax) Query(sql string) (string, error) {
	tokens, err := s.enclosed(sql, true)
	if err != nil {
		return "", err
	}
	first := tokens[max(0, slices.IndexFunc(tokens, func(t Token) bool { return !t.Is("(") }))]
	if !first.Is("select") && !first.Is("with") {
		return "", fmt.Errorf("it starts with %s, but only one SELECT is allowed", first.Text)
	}
	return Join(tokens), nil
}

func (s Syntax) enclosed(sql string, isQuery bool) ([]Token, error) {
	tokens, err := s.Tokens(sql)
	if err != nil {
		return nil, err
	}
	if last := len(tokens) - 1; isQuery && last >= 0 && tokens[last].Is(";") {
		tokens = tokens[:last]
	}
	if len(tokens) == 0 {
		return nil, errors.New("it is empty")
	}
	for i, t := range tokens {
		if t.Is(";") {
			return nil, errors.New("it holds a semicolon, which would end the statement")
		}
		if t.Is("{") && i+1 < len(tokens) && !tokens[i+1].Spaced && (tokens[i+1].Is("{") || tokens[i+1].Is("%")) {
			return nil, errors.New("it holds Jinja that only dbt can render; use the manifest that dbt compile writes")
		}
	}
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("("), t.Is("["), t.Is("{"):
			if i = Closing(tokens, i); i < 0 {
				return nil, fmt.Errorf("a %s is never closed", t.Text)
			}
		case t.Is(")"), t.Is("]"), t.Is("}"):
			return nil, fmt.Errorf("a %s closes nothing", t.Text)
		case t.Is(",") && !isQuery:
			return nil, errors.New("it is a list, not one expression; join the parts with AND")
		}
	}
	return tokens, nil
}

// Normalize gives the same text for fragments that differ only in spacing,
// comments, the case of unquoted words, or parentheses around the whole.
func (s Syntax) Normalize(sql string) string {
	tokens, err := s.Tokens(sql)
	if err != nil {
		return sql
	}
	parts := make([]string, 0, len(tokens))
	for _, t := range Unwrap(tokens) {
		// After a dot or a lone colon a word may be a JSON key, whose case matters.
		n := len(parts)
		if isKey := n > 1 && (parts[n-1] == "." || parts[n-1] == ":" && parts[n-2] != ":"); t.Kind == Word && !isKey {
			t.Text = strings.ToLower(t.Text)
		}
		parts = append(parts, t.Text)
	}
	return strings.Join(parts, " ")
}

// Unwrap removes parentheses that enclose all of tokens.
func Unwrap(tokens []Token) []Token {
	for len(tokens) > 2 && tokens[0].Is("(") && Closing(tokens, 0) == len(tokens)-1 {
		tokens = tokens[1 : len(tokens)-1]
	}
	return tokens
}

// Varies reports whether sql can give another answer for the same row: it
// reads the clock, chance, the session or another table. It errs towards yes.
func (s Syntax) Varies(sql string) bool {
	tokens, err := s.Tokens(sql)
	return err != nil || slices.ContainsFunc(tokens, func(t Token) bool {
		word := strings.ToLower(strings.Trim(t.Name(), "'"))
		return strings.Contains(word, "current_") || strings.Contains(word, "random") || strings.Contains(word, "uuid") ||
			strings.HasSuffix(word, "_timestamp") || slices.Contains([]string{
			"select", "from", "table", "summarize", "pivot", "unpivot", "describe", "show", "now", "today", "tomorrow", "yesterday", "age", "ago", "localtime", "localtimestamp",
			"sysdate", "systimestamp", "getdate", "rand", "nextval", "currval", "getenv", "getvariable", "session_user",
		}, word)
	})
}

// Indent sets each line of sql in by the depth of its parentheses. Line breaks inside strings stay as they are.
func (s Syntax) Indent(sql string) string {
	tokens, err := s.Tokens(sql)
	if err != nil {
		return sql
	}
	var b strings.Builder
	depth := 0
	for i, t := range tokens {
		if t.Is(")") {
			depth = max(0, depth-1)
		}
		switch {
		case t.NewLine && i > 0 && tokens[i-1].Is(","):
			b.WriteString("\n" + strings.Repeat("  ", depth+1))
		case t.NewLine:
			b.WriteString("\n" + strings.Repeat("  ", depth))
		case t.Spaced:
			b.WriteByte(' ')
		}
		if b.WriteString(t.Text); t.Is("(") {
			depth++
		}
	}
	return b.String()
}
