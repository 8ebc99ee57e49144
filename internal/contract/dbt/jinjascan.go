package dbt

import (
	"regexp"
	"strings"
)

// jinjaText is Jinja source beside a copy of the same length in which strings are blank, so that a search for syntax
// can't match inside a string.
type jinjaText struct {
	text   string
	masked string
}

func (t jinjaText) slice(start, end int) jinjaText {
	return jinjaText{text: t.text[start:end], masked: t.masked[start:end]}
}

// jinjaTag is one {{ … }} or {% … %}, without its delimiters.
type jinjaTag struct {
	jinjaText
	// start is the offset of the opening delimiter in the file.
	start int
	// keyword is the first word of a {% … %}, and name is the second. Both are empty for a {{ … }}.
	keyword string
	name    string
}

var (
	tagStart   = regexp.MustCompile(`\{[{%]`)
	blockWords = regexp.MustCompile(`^[-+]?\s*(\w+)\s*(\w*)`)
	rawEnd     = regexp.MustCompile(`\{%[-+]?\s*endraw\b`)
)

// scanTags returns the tags of code that has no Jinja comments. It runs nothing, so it can read any macro or model.
func scanTags(code string) []jinjaTag {
	var tags []jinjaTag
	for offset := 0; offset < len(code); {
		at := tagStart.FindStringIndex(code[offset:])
		if at == nil {
			break
		}
		start := offset + at[0]
		isBlock := code[start+1] == '%'
		tag := jinjaTag{jinjaText: scanTagBody(code[start+2:], isBlock), start: start}
		if words := blockWords.FindStringSubmatch(tag.masked); isBlock && words != nil {
			tag.keyword = words[1]
			tag.name = words[2]
		}
		tags = append(tags, tag)

		offset = min(len(code), start+len("{{")+len(tag.text)+len("}}"))
		if tag.keyword == "raw" {
			end := rawEnd.FindStringIndex(code[offset:])
			if end == nil {
				break
			}
			offset += end[0]
		}
	}
	return tags
}

// scanTagBody returns text up to the delimiter that closes the tag, or all of text if none does.
func scanTagBody(text string, isBlock bool) jinjaText {
	closer := "}}"
	if isBlock {
		closer = "%}"
	}

	var masked strings.Builder
	depth := 0
	for masked.Len() < len(text) {
		rest := text[masked.Len():]
		if depth <= 0 && strings.HasPrefix(rest, closer) {
			break
		}
		depth += bracketStep(rest[0])
		masked.WriteByte(rest[0])
		if rest[0] == '\'' || rest[0] == '"' {
			masked.WriteString(strings.Repeat(" ", stringLength(rest)-1))
		}
	}
	return jinjaText{text: text[:masked.Len()], masked: masked.String()}
}

// stringLength returns the length of the string that text starts with, counting its quotes.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

// bracketStep returns 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func bracketStep(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// splitArguments reads the arguments that t starts with, up to the bracket that closes their call.
// rest is what follows that bracket.
func (t jinjaText) splitArguments() (arguments []jinjaText, rest jinjaText, isClosed bool) {
	depth := 0
	start := 0
	for i := range len(t.masked) {
		depth += bracketStep(t.masked[i])
		endsArgument := depth < 0 || (depth == 0 && t.masked[i] == ',')
		if !endsArgument {
			continue
		}
		if strings.TrimSpace(t.masked[start:i]) != "" {
			arguments = append(arguments, t.slice(start, i))
		}
		start = i + 1
		if depth < 0 {
			return arguments, t.slice(start, len(t.text)), true
		}
	}
	return arguments, jinjaText{}, false
}

// withoutTrailingCommas blanks the comma that may end a call or a dict. Jinja allows it, and gonja doesn't.
func withoutTrailingCommas(text string) string {
	result := []byte(text)
	for _, tag := range scanTags(text) {
		for _, comma := range trailingCommas(tag.masked) {
			result[tag.start+len("{{")+comma] = ' '
		}
	}
	return string(result)
}

var punctuation = regexp.MustCompile(`\w+\s*\(|,\s*[)}]|[(){}]`)

// operatorBeforeBracket matches a word that a tuple can follow. The comma in ('a',) is what makes it a tuple.
var operatorBeforeBracket = regexp.MustCompile(`^(in|not|and|or|if|elif|else)\s*\($`)

func trailingCommas(masked string) (offsets []int) {
	// isTuple has an item for each bracket that is open.
	var isTuple []bool
	for _, at := range punctuation.FindAllStringIndex(masked, -1) {
		match := masked[at[0]:at[1]]
		if bracketStep(match[len(match)-1]) > 0 {
			isTuple = append(isTuple, match == "(" || operatorBeforeBracket.MatchString(match))
			continue
		}
		last := len(isTuple) - 1
		if last < 0 {
			break
		}
		if match[0] == ',' && !isTuple[last] {
			offsets = append(offsets, at[0])
		}
		isTuple = isTuple[:last]
	}
	return offsets
}
