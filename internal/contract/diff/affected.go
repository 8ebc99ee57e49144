package diff

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/contractd/contractd/internal/contract"
)

// Use is how a consumer uses what changed. It comes from matching text, not from parsing SQL.
type Use string

// The uses, most certain first.
const (
	// Names means that the column's name is in the consumer's SQL.
	Names Use = "names"
	// Reads means that the whole table changed, and the consumer reads the table directly.
	Reads Use = "reads"
	// Star means that the consumer selects * from something that has the column.
	Star Use = "star"
	// Downstream means that the consumer depends on the table, but in none of the other ways.
	Downstream Use = "downstream"
)

// Affected is a consumer that a change reaches.
type Affected struct {
	contract.Consumer
	Use Use `json:"use"`
}

type consumerKey struct{ name, kind, project string }

func keyOf(c contract.Consumer) consumerKey {
	return consumerKey{name: c.Name, kind: c.Kind, project: c.Project}
}

// lineage is the graph of the current set.
type lineage struct {
	nodes map[consumerKey]*contract.Node
	// hasCode means that the set has SQL, and so knows which readers there are.
	hasCode bool
}

func newLineage(items []Item) lineage {
	var roots []*contract.Node
	for _, item := range items {
		if item.Node != nil {
			roots = append(roots, item.Node)
		}
	}

	l := lineage{nodes: map[consumerKey]*contract.Node{}}
	for _, node := range slices.Concat(roots, contract.Descendants(roots...)) {
		key := keyOf(node.Consumer)
		known := l.nodes[key]
		if known == nil || (known.Code == "" && node.Code != "") {
			l.nodes[key] = node
		}
		if node.Code != "" {
			l.hasCode = true
		}
	}
	return l
}

// readers returns the direct readers of a contract, whose item is nil if the contract is gone.
// Current readers are preferred, so that a reader which moved away in the same change is not said to be hit.
func (l lineage) readers(was Shape, item *Item) []*contract.Node {
	var readers []*contract.Node
	if item != nil && item.Node != nil {
		readers = slices.Clone(item.Node.Children)
		if l.hasCode {
			return readers
		}
	}

	for _, consumer := range was.Readers {
		if node := l.nodes[keyOf(consumer)]; node != nil {
			readers = append(readers, node)
		} else if !l.hasCode {
			readers = append(readers, &contract.Node{Consumer: consumer})
		}
	}
	return readers
}

// findAffected lists the readers and everything downstream of them, most certain use first.
// column is empty for a change to the whole table.
func findAffected(readers []*contract.Node, was Shape, column string) []Affected {
	uses := traceUses(readers, column)
	all := slices.Concat(readers, contract.Descendants(readers...))

	// The changed model is not a consumer of itself.
	self := consumerKey{name: was.Name, kind: "model", project: was.Project}
	listed := map[consumerKey]bool{self: true}

	affected := []Affected{}
	for _, use := range []Use{Names, Reads, Star, Downstream} {
		for _, node := range all {
			key := keyOf(node.Consumer)
			if !listed[key] && (uses[node] == use || use == Downstream) {
				listed[key] = true
				affected = append(affected, Affected{Consumer: node.Consumer, Use: use})
			}
		}
	}
	return affected
}

// traceUses follows a column downstream for as long as each model names the column or selects *.
func traceUses(readers []*contract.Node, column string) map[*contract.Node]Use {
	uses := map[*contract.Node]Use{}
	for queue := slices.Clone(readers); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if uses[node] != "" {
			continue
		}

		use := useOf(node, column)
		uses[node] = use
		if (use == Names || use == Star) && mayOutputColumn(node, column) {
			queue = append(queue, node.Children...)
		}
	}
	return uses
}

var (
	// commentOrString captures a string so that it can be kept whole, since Jinja and Python name columns in strings.
	commentOrString = regexp.MustCompile(`(?s)('[^'\n]*')|--[^\n]*|/\*.*?\*/|\{#.*?#\}`)
	// selectStar also matches the dbt_utils macros that expand to every column.
	selectStar = regexp.MustCompile(`(?i)(\b(select|distinct|all)\b|[,.])\s*\*|\bstar\s*\(|\bunion_relations\s*\(`)
)

func useOf(node *contract.Node, column string) Use {
	if column == "" {
		return Reads
	}

	code := commentOrString.ReplaceAllString(node.Code, "$1")
	lastField := column[strings.LastIndex(column, ".")+1:]
	switch {
	case containsWord(code, lastField), containsWord(code, column):
		return Names
	case selectStar.MatchString(code):
		return Star
	}
	return Downstream
}

// mayOutputColumn is false for a model whose own contract shows that the model has no such column.
func mayOutputColumn(node *contract.Node, column string) bool {
	if node.Contract == nil || !node.Contract.Closed {
		return true
	}
	topLevel, _, _ := strings.Cut(column, ".")
	return slices.ContainsFunc(node.Contract.Columns, func(c contract.Column) bool {
		return strings.EqualFold(c.Name.Text, column) || strings.EqualFold(c.Name.Text, topLevel)
	})
}

// containsWord reports whether text has word as a whole word, in any letter case.
func containsWord(text, word string) bool {
	if word == "" {
		return false
	}
	text = strings.ToLower(text)
	word = strings.ToLower(word)

	for from := 0; ; {
		offset := strings.Index(text[from:], word)
		if offset < 0 {
			return false
		}
		start := from + offset
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[start+len(word):])
		if !isWordRune(before) && !isWordRune(after) {
			return true
		}
		from = start + 1
	}
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
