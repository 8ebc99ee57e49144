package sqltext

import (
	"strings"
)

// Normalize gives the same text for fragments that differ only in spacing,
// comments, the case of unquoted words, or parentheses around the whole.
func (s Syntax) Normalize(sql string) string {
	tokens, err := s.Tokens(sql)
	if err != nil {
		return sql
	}

	parts := make([]string, 0, len(tokens))
	for _, t := range Unwrap(tokens) {
		if t.Kind == Word && !mayPrecedeJSONKey(parts) {
			t.Text = strings.ToLower(t.Text)
		}
		parts = append(parts, t.Text)
	}
	return strings.Join(parts, " ")
}

// mayPrecedeJSONKey reports whether parts end in a dot or a lone colon.
// The next word may then be a JSON key, whose case matters.
func mayPrecedeJSONKey(parts []string) bool {
	n := len(parts)
	if n < 2 {
		return false
	}
	isLoneColon := parts[n-1] == ":" && parts[n-2] != ":"
	return parts[n-1] == "." || isLoneColon
}

// Indent indents each line of sql by the depth of its parentheses. Line breaks inside strings stay as they are.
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
		b.WriteString(t.Text)
		if t.Is("(") {
			depth++
		}
	}
	return b.String()
}

// Join writes tokens back as SQL on one line.
func Join(tokens []Token) string { return join(tokens, " ") }

// JoinLines is Join with the line breaks kept. They may end comments in a dialect other than the one that read them.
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
