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

// unicodeEscape also matches an escaped backslash, so that a "u" after one is left alone.
var unicodeEscape = regexp.MustCompile(`\\(\\|u[0-9A-Fa-f]{4})`)

// Portable returns a pattern that matches the same texts.
func Portable(pattern string) (string, error) {
	// ECMAScript's \u0041 is Go's \x{0041}.
	pattern = unicodeEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + escape[2:] + `}`
	})

	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("the pattern is invalid, or uses look-around or back-references, "+
			"which not every warehouse has (%w)", err)
	}
	return write(parsed)
}

func write(re *syntax.Regexp) (string, error) {
	subs := make([]string, len(re.Sub))
	for i, sub := range re.Sub {
		written, err := write(sub)
		if err != nil {
			return "", err
		}
		subs[i] = written
	}
	group := "(" + strings.Join(subs, "|") + ")"

	// Laziness is dropped from repeats: it changes which text is matched, never whether there is a match.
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
	case syntax.OpStar:
		return group + "*", nil
	case syntax.OpPlus:
		return group + "+", nil
	case syntax.OpQuest:
		return group + "?", nil
	case syntax.OpRepeat:
		return repeat(group, re.Min, re.Max), nil
	}
	return "", errors.New(`the pattern uses \b or multi-line anchors, which warehouses read differently`)
}

// repeat keeps each count within PostgreSQL's 255. A negative maxCount is no upper bound.
func repeat(group string, minCount, maxCount int) string {
	const limit = 255
	switch {
	case minCount > limit:
		return repeat(group, limit, limit) + repeat(group, minCount-limit, max(-1, maxCount-limit))
	case maxCount > limit:
		return repeat(group, minCount, limit) + repeat(group, 0, maxCount-limit)
	case maxCount < 0:
		return fmt.Sprintf("%s{%d,}", group, minCount)
	}
	return fmt.Sprintf("%s{%d,%d}", group, minCount, maxCount)
}

// literal writes one character. With anyCase, that is a class of all its letter cases.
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

// class writes a character class from pairs of first and last characters.
// SQL text can't hold NUL, so a class that has NUL is written by what it lacks, or else starts after NUL.
func class(ranges []rune) string {
	text := "["
	if n := len(ranges); n > 2 && ranges[0] == 0 && ranges[n-1] == unicode.MaxRune {
		text = "[^"
		ranges = gapsBetween(ranges)
	}

	escape := strings.NewReplacer(`\`, `\\`, `]`, `\]`, `[`, `\[`, `^`, `\^`, `-`, `\-`).Replace
	for i := 0; i < len(ranges); i += 2 {
		first := max(1, ranges[i])
		last := ranges[i+1]
		text += escape(string(first))
		if last > first {
			text += "-" + escape(string(last))
		}
	}
	return text + "]"
}

// gapsBetween returns the ranges of the characters that lie between sorted ranges.
func gapsBetween(ranges []rune) []rune {
	var gaps []rune
	for i := 1; i+1 < len(ranges); i += 2 {
		gaps = append(gaps, ranges[i]+1, ranges[i+1]-1)
	}
	return gaps
}
