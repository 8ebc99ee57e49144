package dbt

import (
	"regexp"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// reference is how dbt names a resource in ref() and source().
type reference struct {
	project string
	source  string
	name    string
	version string
}

func (r reference) String() string {
	switch {
	case r.source != "":
		return r.source + "." + r.name
	case r.version != "":
		return r.name + ".v" + r.version
	}
	return r.name
}

var (
	callPattern       = regexp.MustCompile(`(?i)^\s*(?:\{\{-?\s*)?(ref|source)\s*\(([^()]*)\)(?:\s*-?\}\})?\s*`)
	argumentPattern   = regexp.MustCompile(`^\s*(?:(\w+)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))\s*(?:,\s*|$)`)
	referencesKeyword = regexp.MustCompile(`(?i)^\s*references\s+`)
)

// cutReference reads a ref() or source() call with literal arguments from the start of text.
func cutReference(text string) (ref reference, rest string, ok bool) {
	call := callPattern.FindStringSubmatch(text)
	if call == nil {
		return ref, text, false
	}

	var names []string
	for arguments := call[2]; arguments != ""; {
		argument := argumentPattern.FindStringSubmatch(arguments)
		if argument == nil {
			return ref, text, false
		}
		keyword := argument[1]
		// The value is in single quotes, in double quotes or a number, so only one of these groups matched.
		value := argument[2] + argument[3] + argument[4]
		if keyword == "v" || keyword == "version" {
			ref.version = value
		} else {
			names = append(names, value)
		}
		arguments = arguments[len(argument[0]):]
	}

	isSource := strings.EqualFold(call[1], source)
	switch {
	case isSource && len(names) == 2:
		ref.source = names[0]
		ref.name = names[1]
	case !isSource && len(names) == 2:
		ref.project = names[0]
		ref.name = names[1]
	case !isSource && len(names) == 1:
		ref.name = names[0]
	}
	return ref, text[len(call[0]):], ref.name != ""
}

// keyTarget is where a foreign key points: a resource, or else a table.
type keyTarget struct {
	written string
	ref     reference
	table   contract.Table
	columns []contract.Name
	// rest is what follows the target in an expression.
	rest string
}

// parseKeyTarget reads `to` with `to_columns`, or an expression such as "raw.countries (code)".
// A target that can't be read has only written set.
func parseKeyTarget(to string, toColumns []contract.Name, expression string) keyTarget {
	t := keyTarget{written: to, columns: toColumns}
	if to == "" {
		t.written = referencesKeyword.ReplaceAllString(expression, "")
	}

	ref, rest, isReference := cutReference(t.written)
	t.ref = ref
	if !isReference {
		if callPattern.MatchString(t.written) || strings.Contains(t.written, "{{") {
			return keyTarget{written: t.written}
		}
		t.table, rest, _ = contract.CutTable(t.written)
	}

	if list, hasList := strings.CutPrefix(rest, "("); hasList {
		t.columns, rest = contract.CutNames(list, ",")
		if !strings.HasPrefix(rest, ")") {
			return keyTarget{written: t.written}
		}
		rest = rest[1:]
	}

	t.rest = rest
	if to != "" {
		t.rest = expression
	}
	return t
}
