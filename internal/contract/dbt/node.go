package dbt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/document"
	"github.com/contractd/contractd/internal/problem"
)

// The resource types that are read.
const (
	model    = "model"
	source   = "source"
	seed     = "seed"
	snapshot = "snapshot"
	exposure = "exposure"
)

// resource is what a manifest and a property file both say about one item,
// once inheritance has been applied.
type resource struct {
	kind   string
	ref    reference
	latest bool
	pos    problem.Pos
	// generated is set for a manifest, which dbt has already accepted and nobody edits.
	generated bool
	table     contract.Table

	config, meta *document.Value
	group        string
	tags         []string
	constraints  []*document.Value
	columns      []*document.Value
	freshness    sourceFreshness
}

// node is a resource as a contract whose references are still to be resolved.
type node struct {
	id       string
	ref      reference
	latest   bool
	contract *contract.Contract
	// primaryKey is where a foreign key points when it names no columns.
	primaryKey []contract.Name
	// references are the foreign keys' targets, by the index of their clause.
	references map[int]target
	parentIDs  []string
	parentRefs []reference
	settings   contract.Settings
}

func newNode(r resource) *node {
	c := &contract.Contract{
		Name:            r.ref.String(),
		Pos:             r.pos,
		Table:           r.table,
		Closed:          r.config.Get("contract").Get("enforced").Bool(false),
		Materialization: strings.ToLower(r.config.Get("materialized").Word()),
		Owners:          readOwners(r.meta.Get("owner")),
		Group:           r.group,
		Tags:            r.tags,
	}
	c.Node = &contract.Node{Consumer: contract.Consumer{Name: c.Name, Kind: r.kind}}
	if c.Materialization == "ephemeral" {
		c.NoTable = "an ephemeral model has no table to test"
	}
	n := &node{ref: r.ref, latest: r.latest, contract: c, references: map[int]target{}}
	constraints := constraintReader{node: n, generated: r.generated}
	for _, v := range r.columns {
		if column, ok := n.addColumn(v); ok {
			for _, constraint := range v.Get("constraints").OneOrMany() {
				constraints.read(constraint, &column)
			}
			v.WarnMisspelt()
		}
	}
	for _, constraint := range r.constraints {
		constraints.read(constraint, nil)
	}
	c.Clauses = append(c.Clauses, r.freshness.clauses()...)

	settings := r.meta.Get("contractd")
	n.settings = contract.ReadSettings(settings)
	settings.RejectUnknown()
	return n
}

func (n *node) addColumn(v *document.Value) (contract.Name, bool) {
	name := contract.ParseName(v.Require("name", "give the column's name").Text())
	if name.Text == "" {
		return name, false
	}
	name.Quoted = name.Quoted || v.Get("quote").Bool(false)
	column := contract.Column{
		Name:   name,
		Type:   v.Get("data_type").Word(),
		Owners: readOwners(document.Overlay(v.Get("meta"), v.Get("config").Get("meta")).Get("owner")),
		Pos:    v.Pos,
	}
	columns := n.contract.Columns
	if i := slices.IndexFunc(columns, func(old contract.Column) bool { return old.Name == name }); i >= 0 {
		v.Warnf("column %q is listed twice; the rules of both entries apply", name.Text)
		columns[i].Type = cmp.Or(column.Type, columns[i].Type)
	} else {
		n.contract.Columns = append(columns, column)
	}
	return name, true
}

// spell gives a name from a constraint the quoting of the column that it means.
func (n *node) spell(names []contract.Name) []contract.Name {
	spelled := slices.Clone(names)
	for i, name := range spelled {
		if !name.Quoted && slices.ContainsFunc(n.contract.Columns, func(c contract.Column) bool { return c.Name.Quoted && c.Name.Text == name.Text }) {
			spelled[i].Quoted = true
		}
	}
	return spelled
}

// readOwners takes any of the shapes that people use: a name, a list, or {name, email}.
func readOwners(v *document.Value) []string {
	var owners []string
	for _, item := range v.OneOrMany() {
		switch {
		case item.IsMapping():
			named := contract.Union(readOwners(item.Get("name")), readOwners(item.Get("email")))
			if len(named) == 0 {
				for _, entry := range item.Entries() {
					named = append(named, readOwners(entry.Value)...)
				}
			}
			owners = append(owners, named...)
		case item.IsList():
			owners = append(owners, readOwners(item)...)
		default:
			owners = append(owners, item.Words()...)
		}
	}
	return contract.Union(owners)
}

func newExposure(name, kind, url string, owner *document.Value) *node {
	c := &contract.Contract{Name: name, Owners: readOwners(owner)}
	c.Node = &contract.Node{Consumer: contract.Consumer{Name: name, Kind: cmp.Or(strings.ToLower(kind), exposure), URL: url}}
	return &node{contract: c}
}
