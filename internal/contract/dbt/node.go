package dbt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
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
	// unknowable says why table can't be trusted. needsHome means that it lacks the target's schema.
	unknowable string
	needsHome  bool
	// partlyRead means that some config is unknown, which may be what marks it as personal.
	partlyRead bool

	config, meta     *document.Value
	group            string
	tags             []string
	constraints      []*document.Value
	columns          []*document.Value
	freshness        sourceFreshness
	access           string
	deprecated       *document.Value
	code             string
	python, fileless bool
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
	tests      []test
	needsHome  bool
}

func newNode(r resource) *node {
	c := &contract.Contract{
		Name:            r.ref.String(),
		Pos:             r.pos,
		Table:           r.table,
		Closed:          isEnforced(r.config.Get("contract").Get("enforced")),
		Materialization: strings.ToLower(r.config.Get("materialized").Word()),
		OnSchemaChange:  strings.ToLower(r.config.Get("on_schema_change").Word()),
		Python:          r.python,
		Latest:          r.latest || r.ref.version == "",
		Fileless:        r.fileless,
		Deprecated:      readDate(r.deprecated),
		Owners:          readOwners(r.meta.Get("owner")),
		Group:           r.group,
		Tags:            r.tags,
		NoTable:         r.unknowable,
		Personal:        r.partlyRead || isPersonal(r.meta, r.tags),
	}
	c.Node = &contract.Node{Consumer: contract.Consumer{Name: c.Name, Kind: r.kind, Project: r.ref.project, Group: r.group, Tags: r.tags}, Contract: c, Code: r.code}
	if r.kind == model {
		c.Access = strings.ToLower(cmp.Or(r.access, r.config.Get("access").Word(), "protected"))
	}
	if c.Materialization == "ephemeral" {
		c.NoTable = "an ephemeral model has no table to test"
	}
	n := &node{ref: r.ref, latest: r.latest, contract: c, needsHome: r.needsHome, references: map[int]target{}}
	constraints := constraintReader{node: n, generated: r.generated}
	for _, v := range r.columns {
		if column, ok := n.addColumn(v); ok {
			for _, constraint := range v.Get("constraints").OneOrMany() {
				constraints.read(constraint, &column)
			}
			warnMisplaced(v.Get("config").Get("constraints"), "constraints under config are ignored, by dbt too; move them up beside it")
			if !r.generated {
				v.WarnMisspelt()
			}
		}
	}
	for _, constraint := range r.constraints {
		constraints.read(constraint, nil)
	}
	c.Clauses = append(c.Clauses, r.freshness.clauses()...)

	warnMisplaced(r.config.Get("constraints"), "constraints under config are ignored, by dbt too; move them up beside it")

	settings := r.meta.Get("contractd")
	for _, entry := range r.meta.Entries() {
		if key := strings.ToLower(entry.Key); key != "contractd" && key != "contract" && key != "contracts" && problem.Closest(key, []string{"contractd"}) != "" {
			entry.Value.Warnf("meta.%s is ignored (did you mean \"contractd\"?)", entry.Key)
		}
	}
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
	meta := document.Overlay(v.Get("meta"), v.Get("config").Get("meta"))
	warnMisplaced(meta.Get("contractd"), "meta.contractd is ignored on a column; move it to the model")
	column := contract.Column{
		Personal: isPersonal(meta, allTags([]*document.Value{v, v.Get("config")})) || len(v.Get("policy_tags").OneOrMany()) > 0,
		Name:     name,
		Type:     v.Get("data_type").Word(),
		Owners:   readOwners(meta.Get("owner")),
		Pos:      v.Pos,
	}
	if strings.HasSuffix(strings.ToLower(column.Type), " not null") {
		n.contract.Clauses = append(n.contract.Clauses, contract.Clause{Kind: contract.NotNull, Columns: []contract.Name{name}, Label: "data_type", Pos: v.Pos})
	}
	if hasJinja(column.Type) {
		v.Warnf("only dbt can work out this data_type, so it is not compared; use its manifest")
		column.Type, column.TypeUnknown = "", true
	}
	columns := n.contract.Columns
	if i := slices.IndexFunc(columns, func(old contract.Column) bool { return old.Name == name }); i >= 0 {
		if columns[i].Type != "" {
			v.Warnf("column %q is listed twice; the rules of both entries apply", name.Text)
		}
		columns[i].Type, columns[i].Personal = cmp.Or(column.Type, columns[i].Type), column.Personal || columns[i].Personal
	} else {
		n.contract.Columns = append(columns, column)
	}
	return name, true
}

// readDate takes a time with no zone for UTC.
func readDate(v *document.Value) time.Time {
	text := strings.Replace(v.Word(), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	if text != "" {
		v.Warnf("deprecation_date %q is ignored; write it like 2027-06-30", v.Written())
	}
	return time.Time{}
}

func warnMisplaced(v *document.Value, why string) {
	if len(v.OneOrMany()) > 0 {
		v.Warnf("%s", why)
	}
}

func isEnforced(v *document.Value) bool {
	if v.IsScalar() && hasJinja(v.Text()) {
		v.Warnf("only dbt can work out whether this contract is enforced, so undeclared columns are allowed; use its manifest")
		return false
	}
	return v.Bool(false)
}

// isPersonal looks for the marks that teams use, such as the tag pii or meta: {contains_pii: true}.
func isPersonal(meta *document.Value, tags []string) bool {
	return contract.SaysPersonal(tags...) || slices.ContainsFunc(meta.Entries(), func(e document.Entry) bool {
		key := strings.ToLower(e.Key)
		if strings.Contains(key, "classification") || strings.Contains(key, "sensitivity") || strings.Contains(key, "masking") {
			return !e.Value.IsScalar() || contract.Classified(e.Value.Word())
		}
		return contract.SaysPersonal(key) && e.Value.ToGo() != false
	})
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

func newExposure(project, name, kind, url string, owner *document.Value) *node {
	c := &contract.Contract{Name: name, Owners: readOwners(owner)}
	c.Node = &contract.Node{Consumer: contract.Consumer{Name: name, Kind: cmp.Or(strings.ToLower(kind), exposure), URL: url, Project: project}}
	return &node{contract: c}
}
