package warehouse

import (
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// Family groups types that hold the same sort of value.
type Family string

// The families. A type that no dialect knows has none, and compares by name.
const (
	Text     Family = "text"
	Integer  Family = "integer"
	Number   Family = "number"
	Boolean  Family = "boolean"
	Date     Family = "date"
	Clock    Family = "time"
	Zoneless Family = "timestamp"
	Zoned    Family = "timestamp with zone"
	Array    Family = "array"
	Struct   Family = "struct"
)

// IsTime reports whether the family's values are dates or timestamps.
func (f Family) IsTime() bool { return f == Date || f == Zoneless || f == Zoned }

// Type is a parsed column type.
type Type struct {
	// Spelling is the text that it was parsed from.
	Spelling string
	// Name is in lower case, and the same for all of a type's synonyms.
	Name   string
	Family Family
	// Args are its length, or precision and scale, as far as they are stated.
	Args []string
	// Defaults are the Args of a column that was created without them.
	Defaults []string
	// Fields are a struct's members, or the one unnamed element of an array.
	Fields []Column
}

// AnyArg stands for an argument that a type's name leaves open.
const AnyArg = "*"

// Is returns t under its standard name.
func (t Type) Is(name string, family Family, defaults ...string) Type {
	t.Name, t.Family, t.Defaults = name, family, defaults
	return t
}

// Accepts reports whether a column of type actual keeps the declared type t.
// Whatever t leaves out, such as a length or a struct's members, matches anything.
func (t Type) Accepts(actual Type) bool {
	args := actual.allArgs()
	if t.Name != actual.Name || len(t.Args) > len(args) || !slices.EqualFunc(t.Args, args[:len(t.Args)], func(want, have string) bool { return want == AnyArg || want == have }) {
		return false
	}
	return len(t.Fields) == 0 || slices.EqualFunc(t.Fields, actual.Fields, func(want, have Column) bool {
		return strings.EqualFold(want.Name, have.Name) && want.Type.Accepts(have.Type)
	})
}

func (t Type) allArgs() []string {
	return slices.Concat(t.Args, t.Defaults[min(len(t.Args), len(t.Defaults)):])
}

// Equal reports whether two declarations make the same column.
func (t Type) Equal(other Type) bool {
	made := func(t Type) []string {
		args := t.allArgs()
		for i, arg := range args {
			if arg == AnyArg {
				args[i] = t.Defaults[i]
			}
		}
		return args
	}
	return t.Name == other.Name && slices.Equal(made(t), made(other)) &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Column) bool { return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type) })
}

// ParseType reads a type from a contract or the catalog. What it can't read is a type of that name.
func (d *Dialect) ParseType(text string) Type {
	tokens, err := d.Tokens(text)
	if err != nil || len(tokens) == 0 {
		return Type{Spelling: text, Name: strings.ToLower(text)}
	}
	return d.parseType(tokens, 0)
}

func (d *Dialect) parseType(tokens []sqltext.Token, depth int) Type {
	const deepest = 32
	t := Type{Spelling: sqltext.Join(tokens)}
	if depth > deepest {
		return Type{Spelling: t.Spelling, Name: strings.ToLower(t.Spelling)}
	}
	if element := arrayElement(tokens); len(element) > 0 {
		t.Name, t.Family, t.Fields = "array", Array, []Column{{Type: d.parseType(element, depth+1)}}
		return d.Canonical(t)
	}
	var words []string
	var inner [][]sqltext.Token
	for i := 0; i < len(tokens) && !tokens[i].Is("not") && !tokens[i].Is("collate"); i++ {
		switch token := tokens[i]; {
		case token.Is("("), token.Is("<"):
			var length int
			inner, length = splitList(tokens[i:])
			i += length - 1
		case token.Is("."):
			// A user-defined type is the same with or without its schema.
			words = nil
		default:
			words = append(words, strings.ToLower(token.Name()))
		}
	}
	t.Name = strings.Join(words, " ")
	for _, item := range inner {
		switch {
		case t.Name == "array", t.Name == "map":
			t.Fields = append(t.Fields, Column{Type: d.parseType(item, depth+1)})
		case len(item) > 1 && slices.Contains([]string{"struct", "record", "row", "object"}, t.Name):
			t.Fields = append(t.Fields, Column{Name: item[0].Name(), Type: d.parseType(item[1:], depth+1)})
		default:
			t.Args = append(t.Args, d.Normalize(sqltext.Join(item)))
		}
	}
	if t.Name == "array" {
		t.Family = Array
	}
	return d.Canonical(t)
}

// arrayElement returns the T of "T[]", "T[3]" or "T ARRAY".
func arrayElement(tokens []sqltext.Token) []sqltext.Token {
	last := len(tokens) - 1
	switch {
	case tokens[last].Is("array"):
		return tokens[:last]
	case last > 0 && tokens[last].Is("]") && tokens[last-1].Is("["):
		return tokens[:last-1]
	case last > 1 && tokens[last].Is("]") && tokens[last-2].Is("["):
		return tokens[:last-2]
	}
	return nil
}

// splitList splits the bracketed list that tokens start with, and returns how many tokens it spans.
func splitList(tokens []sqltext.Token) (items [][]sqltext.Token, length int) {
	depth, start := 0, 1
	for i, token := range tokens {
		switch {
		case token.Is("("), token.Is("<"):
			depth++
		case token.Is(")"), token.Is(">"):
			depth--
		}
		if depth == 0 || depth == 1 && token.Is(",") {
			if i > start {
				items = append(items, tokens[start:i])
			}
			start = i + 1
		}
		if depth == 0 {
			return items, i + 1
		}
	}
	return append(items, tokens), len(tokens)
}
