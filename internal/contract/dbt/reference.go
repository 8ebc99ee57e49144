package dbt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// reference is how dbt names a resource in ref() and source().
type reference struct {
	project, source, name, version string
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
	callPattern     = regexp.MustCompile(`(?i)^\s*(?:\{\{-?\s*)?(ref|source)\s*\(([^()]*)\)(?:\s*-?\}\})?\s*`)
	argumentPattern = regexp.MustCompile(`^\s*(?:(\w+)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))\s*(?:,\s*|$)`)
	keywordPattern  = regexp.MustCompile(`(?i)^\s*references\s+`)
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
		if value := argument[2] + argument[3] + argument[4]; argument[1] == "v" || argument[1] == "version" {
			ref.version = value
		} else {
			names = append(names, value)
		}
		arguments = arguments[len(argument[0]):]
	}
	switch isSource := strings.EqualFold(call[1], source); {
	case isSource && len(names) == 2:
		ref.source, ref.name = names[0], names[1]
	case !isSource && len(names) == 2:
		ref.project, ref.name = names[0], names[1]
	case !isSource && len(names) == 1:
		ref.name = names[0]
	}
	return ref, text[len(call[0]):], ref.name != ""
}

// target is where a foreign key points: a resource, or else a table.
type target struct {
	written string
	ref     reference
	table   contract.Table
	columns []contract.Name
	// rest is what follows the target in an expression.
	rest string
}

// parseTarget reads `to` with `to_columns`, or an expression such as "raw.countries (code)".
func parseTarget(to string, toColumns []contract.Name, expression string) target {
	t := target{written: to, columns: toColumns}
	if to == "" {
		t.written = keywordPattern.ReplaceAllString(expression, "")
	}
	ref, rest, ok := cutReference(t.written)
	if t.ref = ref; !ok {
		if callPattern.MatchString(t.written) || strings.Contains(t.written, "{{") {
			return target{written: t.written}
		}
		t.table, rest, _ = contract.CutTable(t.written)
	}
	if list, listed := strings.CutPrefix(rest, "("); listed {
		if t.columns, rest = contract.CutNames(list, ","); !strings.HasPrefix(rest, ")") {
			return target{written: t.written}
		}
		rest = rest[1:]
	}
	if t.rest = rest; to != "" {
		t.rest = expression
	}
	return t
}

// scope resolves the references of one project.
type scope struct {
	home  *Project
	peers []*Project
}

// link completes a node's foreign keys and hangs it in the lineage.
func (s scope) link(n *node) {
	for i, t := range n.references {
		clause := &n.contract.Clauses[i]
		parent, why := s.parent(n, t)
		if clause.Parent = parent; parent == nil {
			clause.Expression, clause.Untestable = t.written, why
			s.home.problems.Warnf(clause.Pos, "this foreign key is not tested: %s", why)
		}
	}
	n.settings.Apply(n.contract)

	var parents []*node
	for _, id := range n.parentIDs {
		for _, p := range append([]*Project{s.home}, s.peers...) {
			parents = append(parents, p.byID[id])
		}
	}
	for _, ref := range n.parentRefs {
		parents = append(parents, s.find(n, ref))
	}
	for _, parent := range parents {
		if parent != nil && !slices.Contains(parent.contract.Node.Children, n.contract.Node) {
			parent.contract.Node.Children = append(parent.contract.Node.Children, n.contract.Node)
		}
	}
}

func (s scope) parent(child *node, t target) (*contract.Parent, string) {
	var found *node
	switch {
	case t.written == "":
		return nil, "it names no target; add to: ref('…') and to_columns"
	case t.ref.name != "":
		if found = s.find(child, t.ref); found == nil {
			return nil, fmt.Sprintf("%s matches no one resource in the files that were read; check the name, or add the file that defines it", t.written)
		}
	case t.table.Name.Text == "":
		return nil, fmt.Sprintf("only dbt can work out %q; use its manifest, or write to: ref('…')", t.written)
	default:
		if found = s.findTable(child, t.table); found == nil {
			return &contract.Parent{Table: t.table.Within(child.contract.Table), Columns: t.columns}, ""
		}
	}
	if found.contract.NoTable != "" {
		return nil, fmt.Sprintf("its target is %s, and %s", found.contract.Name, found.contract.NoTable)
	}
	if len(t.columns) == 0 {
		t.columns = found.primaryKey
	}
	return &contract.Parent{Table: found.contract.Table, Columns: found.spell(t.columns)}, ""
}

// find looks in the referrer's own package, then its project, then the peers. It never guesses between two.
func (s scope) find(from *node, ref reference) *node {
	candidates := func(projects ...*Project) (found []*node) {
		for _, p := range projects {
			for _, n := range p.byName[strings.ToLower(ref.name)] {
				if strings.EqualFold(n.ref.source, ref.source) && (ref.project == "" || strings.EqualFold(n.ref.project, ref.project)) &&
					(n.ref.version == ref.version || ref.version == "" && n.latest) {
					found = append(found, n)
				}
			}
		}
		return found
	}
	atHome := candidates(s.home)
	inPackage := slices.DeleteFunc(slices.Clone(atHome), func(n *node) bool { return n.ref.project != from.ref.project })
	for _, found := range [][]*node{inPackage, atHome, candidates(s.peers...)} {
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}

// findTable returns the resource that is built as table. A bare name means the
// child's schema if the table is there, and otherwise the only one so named.
func (s scope) findTable(child *node, table contract.Table) *node {
	fits := func(written, actual contract.Name) bool {
		return written.Text == "" || written.Text == actual.Text || !written.Quoted && strings.EqualFold(written.Text, actual.Text)
	}
	for _, wanted := range []contract.Table{table.Within(child.contract.Table), table} {
		var found []*node
		for _, n := range s.home.byTable[strings.ToLower(table.Name.Text)] {
			if actual := n.contract.Table; fits(wanted.Name, actual.Name) && fits(wanted.Schema, actual.Schema) && fits(wanted.Database, actual.Database) {
				found = append(found, n)
			}
		}
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}
