// Package pattern rewrites a regular expression in the plain POSIX form that
// every warehouse reads alike. Their own shorthands, such as \d and \b, differ.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

var codeUnit = regexp.MustCompile(`\\(\\|u[0-9A-Fa-f]{4})`)

// Portable returns a pattern that matches the same texts.
func Portable(pattern string) (string, error) {
	// ECMAScript's \u0041 is Go's \x{0041}.
	pattern = codeUnit.ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + escape[2:] + `}`
	})
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("the pattern is invalid, or uses look-around or back-references, which not every warehouse has (%w)", err)
	}
	return write(parsed)
}

func write(re *syntax.Regexp) (string, error) {
	subs := make([]string, len(re.Sub))
	for i, sub := range re.Sub {
		var err error
		if subs[i], err = write(sub); err != nil {
			return "", err
		}
	}
	group := "(" + strings.Join(subs, "|") + ")"
	switch re.Op {
	case syntax.OpLiteral:
		var b strings.Builder
		for _, r := range re.Rune {
			b.WriteString(literal(r, re.Flags&syntax.FoldCase != 0))
		}
		return b.String(), nil
	case syntax.OpCharClass:
		return class(re.Rune), nil
	case syntax.OpAnyCharNotNL:
		return "[^\n]", nil
	case syntax.OpAnyChar:
		return "([^\n]|\n)", nil
	case syntax.OpBeginText:
		return "^", nil
	case syntax.OpEndText:
		return "$", nil
	case syntax.OpEmptyMatch:
		return "(x{0})", nil
	case syntax.OpConcat:
		return strings.Join(subs, ""), nil
	case syntax.OpCapture, syntax.OpAlternate:
		return group, nil
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		// Whether a repeat is lazy changes what is matched, never whether.
		return group + map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[re.Op], nil
	case syntax.OpRepeat:
		return repeat(group, re.Min, re.Max), nil
	}
	return "", errors.New(`the pattern uses \b or multi-line anchors, which warehouses read differently`)
}

// repeat keeps each count within PostgreSQL's 255.
func repeat(group string, least, most int) string {
	const limit = 255
	switch {
	case least > limit:
		return repeat(group, limit, limit) + repeat(group, least-limit, max(-1, most-limit))
	case most > limit:
		return repeat(group, least, limit) + repeat(group, 0, most-limit)
	case most < 0:
		return fmt.Sprintf("%s{%d,}", group, least)
	}
	return fmt.Sprintf("%s{%d,%d}", group, least, most)
}

func literal(r rune, anyCase bool) string {
	cases := []rune{r, r}
	for other := unicode.SimpleFold(r); anyCase && other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other, other)
	}
	if len(cases) > 2 {
		return class(cases)
	}
	return regexp.QuoteMeta(string(r))
}

// class writes pairs of first and last characters. SQL text can't hold NUL, so a class that has it is written by what it lacks.
func class(ranges []rune) string {
	open := "["
	if n := len(ranges); n > 2 && ranges[0] == 0 && ranges[n-1] == unicode.MaxRune {
		open, ranges = "[^", append([]rune(nil), ranges[1:n-1]...)
		for i := range ranges {
			ranges[i] += rune(1 - 2*(i%2))
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `]`, `\]`, `[`, `\[`, `^`, `\^`, `-`, `\-`).Replace
	for i := 0; i < len(ranges); i += 2 {
		if open += escape(string(max(1, ranges[i]))); ranges[i+1] > max(1, ranges[i]) {
			open += "-" + escape(string(ranges[i+1]))
		}
	}
	return open + "]"
}
