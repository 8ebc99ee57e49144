package diff

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/contractd/contractd/internal/contract"
)

// Use is how a consumer meets a change. It comes from matching text, not from parsing SQL.
type Use string

// The uses, surest first.
const (
	// Names means that the column's name is in its SQL.
	Names Use = "names"
	// Reads is for a change to the whole table, which it reads directly.
	Reads Use = "reads"
	// Star means that it selects * from something that has the column.
	Star       Use = "star"
	Downstream Use = "downstream"
)

// Affected is a consumer that a change reaches.
type Affected struct {
	contract.Consumer
	Use Use `json:"use"`
}

type consumerKey struct{ name, kind, project string }

func keyOf(c contract.Consumer) consumerKey { return consumerKey{c.Name, c.Kind, c.Project} }

// lineage is the current graph.
type lineage struct {
	nodes map[consumerKey]*contract.Node
	// hasCode means that the set has SQL, and so knows which readers there are.
	hasCode bool
}

func newLineage(items []Item) lineage {
	l := lineage{nodes: map[consumerKey]*contract.Node{}}
	var roots []*contract.Node
	for _, item := range items {
		if item.Node != nil {
			roots = append(roots, item.Node)
		}
	}
	for _, node := range slices.Concat(roots, contract.Descendants(roots...)) {
		if known := l.nodes[keyOf(node.Consumer)]; known == nil || known.Code == "" && node.Code != "" {
			l.nodes[keyOf(node.Consumer)] = node
		}
		l.hasCode = l.hasCode || node.Code != ""
	}
	return l
}

// readers prefers today's, so that one who has moved in the same change is not said to be hit.
func (l lineage) readers(was Shape, item *Item) (readers []*contract.Node) {
	if item != nil && item.Node != nil {
		if readers = slices.Clone(item.Node.Children); l.hasCode {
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

// reached lists the readers and everything beyond. The column is followed for as long as each model names it or selects *.
func reached(readers []*contract.Node, was Shape, column string) []Affected {
	uses := map[*contract.Node]Use{}
	leaf := column[strings.LastIndex(column, ".")+1:]
	for queue := slices.Clone(readers); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if uses[node] != "" {
			continue
		}
		switch code := comments.ReplaceAllString(node.Code, "$1"); {
		case column == "":
			uses[node] = Reads
		case names(code, leaf) || names(code, column):
			uses[node] = Names
		case star.MatchString(code):
			uses[node] = Star
		default:
			uses[node] = Downstream
		}
		if (uses[node] == Names || uses[node] == Star) && mayPassOn(node, column) {
			queue = append(queue, node.Children...)
		}
	}
	affected, listed := []Affected{}, map[consumerKey]bool{{was.Name, "model", was.Project}: true}
	all := slices.Concat(readers, contract.Descendants(readers...))
	for _, use := range []Use{Names, Reads, Star, Downstream} {
		for _, node := range all {
			if key := keyOf(node.Consumer); !listed[key] && (uses[node] == use || use == Downstream) {
				listed[key], affected = true, append(affected, Affected{node.Consumer, use})
			}
		}
	}
	return affected
}

// mayPassOn is false of a model whose own contract shows that it has no such column.
func mayPassOn(node *contract.Node, column string) bool {
	top, _, _ := strings.Cut(column, ".")
	return node.Contract == nil || !node.Contract.Closed || slices.ContainsFunc(node.Contract.Columns, func(c contract.Column) bool {
		return strings.EqualFold(c.Name.Text, column) || strings.EqualFold(c.Name.Text, top)
	})
}

var (
	// comments keeps strings whole, since Jinja and Python name columns in them.
	comments = regexp.MustCompile(`(?s)('[^'\n]*')|--[^\n]*|/\*.*?\*/|\{#.*?#\}`)
	star     = regexp.MustCompile(`(?i)(\b(select|distinct|all)\b|[,.])\s*\*|\bstar\s*\(|\bunion_relations\s*\(`)
)

// names reports whether text has name as a whole word, in any letter case.
func names(text, name string) bool {
	text, name = strings.ToLower(text), strings.ToLower(name)
	inWord := func(r rune, _ int) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; name != ""; from++ {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		if from += i; !inWord(utf8.DecodeLastRuneInString(text[:from])) && !inWord(utf8.DecodeRuneInString(text[from+len(name):])) {
			return true
		}
	}
	return false
}
