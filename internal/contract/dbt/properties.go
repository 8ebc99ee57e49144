package dbt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/document"
	"github.com/contractd/contractd/internal/problem"
)

// IsProperties reports whether a YAML document has the shape of a dbt property file.
func IsProperties(file *document.Value) bool {
	return file.IsMapping() && slices.ContainsFunc([]string{"models", "sources", "seeds", "snapshots", "exposures", "groups"},
		func(key string) bool { return file.Get(key) != nil }) && file.Get("profile") == nil && file.Get("config-version") == nil
}

// propertyReader reads property files. home is where dbt's target builds.
type propertyReader struct {
	project *Project
	home    contract.Table
}

// ReadProperties reads dbt property files as one project whose target is the database and schema of home.
func ReadProperties(files []*document.Value, home contract.Table, problems *problem.List) *Project {
	r := propertyReader{project: newProject(problems), home: home}
	for _, file := range files {
		for _, kind := range []string{model, seed, snapshot} {
			for _, entry := range file.Get(kind + "s").Items() {
				r.readModel(kind, entry)
			}
		}
		for _, entry := range file.Get("sources").Items() {
			r.readSource(entry)
		}
		for _, entry := range file.Get("exposures").Items() {
			r.readExposure(entry)
		}
		for _, entry := range file.Get("groups").Items() {
			r.project.addGroup(entry.Get("name").Word(), entry.Get("owner"))
		}
		file.WarnMisspelt()
	}
	return r.project
}

func (r propertyReader) add(res resource) {
	for _, other := range r.project.byName[strings.ToLower(res.ref.name)] {
		if other.ref == res.ref {
			r.project.problems.Errorf(res.pos, "%s is already described at %s; keep one entry", res.ref, other.contract.Pos)
			return
		}
	}
	r.project.add(newNode(res))
}

func (r propertyReader) readModel(kind string, entry *document.Value) {
	name := entry.Require("name", "give the "+kind+"'s name").Word()
	columns, constraints, versions := entry.Get("columns").Items(), entry.Get("constraints"), entry.Get("versions").Items()
	latest := cmp.Or(entry.Get("latest_version").Word(), highestVersion(versions))
	if len(versions) == 0 {
		versions = []*document.Value{nil}
	}
	for _, version := range versions {
		layers := []*document.Value{entry, entry.Get("config"), version.Get("config")}
		res := resource{
			kind:        kind,
			ref:         reference{name: name},
			pos:         document.First(version, entry).Pos,
			config:      document.Overlay(layers[1:]...),
			meta:        document.Overlay(each(layers, "meta")...),
			group:       last(layers, "group").Word(),
			tags:        allTags(layers),
			columns:     versionColumns(columns, version.Get("columns").Items()),
			constraints: constraints.OneOrMany(),
		}
		if own := version.Get("constraints").OneOrMany(); len(own) > 0 {
			res.constraints = own
		}
		alias := name
		if version != nil {
			res.ref.version = version.Require("v", "give the version's number, such as v: 1").Word()
			res.latest = res.ref.version == latest
			alias += "_v" + strings.ReplaceAll(res.ref.version, ".", "_")
			version.WarnMisspelt()
		}
		res.table = r.modelTable(cmp.Or(res.config.Get("alias").Word(), alias), res.config)
		if name != "" && res.config.Get("enabled").Bool(true) {
			r.add(res)
		}
		res.config.Get("contract").WarnMisspelt()
		res.config.WarnMisspelt("meta", "group", "tags")
	}
	if misplaced := entry.Get("contract"); misplaced != nil {
		misplaced.Warnf("contract is ignored here, by dbt too; move it under config")
	}
	entry.WarnMisspelt("version")
}

// modelTable names a model's table as dbt's default macros do.
func (r propertyReader) modelTable(alias string, config *document.Value) contract.Table {
	table := contract.Table{Database: contract.ParseName(config.Get("database").Word()), Name: contract.ParseName(alias)}
	if table.Schema.Text = config.Get("schema").Word(); table.Schema.Text != "" && r.home.Schema.Text != "" {
		table.Schema.Text = r.home.Schema.Text + "_" + table.Schema.Text
	}
	return table.Within(r.home)
}

func (r propertyReader) readSource(entry *document.Value) {
	name := entry.Require("name", "give the source's name").Word()
	for _, table := range entry.Get("tables").Items() {
		layers := []*document.Value{entry, entry.Get("config"), table, table.Get("config")}
		res := resource{
			kind:      source,
			ref:       reference{source: name, name: table.Require("name", "give the table's name").Word()},
			pos:       table.Pos,
			meta:      document.Overlay(each(layers, "meta")...),
			tags:      allTags(layers),
			columns:   table.Get("columns").Items(),
			freshness: inheritFreshness(layers),
		}
		quoting := document.Overlay(entry.Get("quoting"), table.Get("quoting"))
		part := func(key, text string) contract.Name {
			part := contract.ParseName(text)
			part.Quoted = part.Text != "" && (part.Quoted || quoting.Get(key).Bool(false))
			return part
		}
		res.table = contract.Table{
			Database: part("database", cmp.Or(entry.Get("database").Word(), entry.Get("project").Word())),
			Schema:   part("schema", cmp.Or(entry.Get("schema").Word(), entry.Get("dataset").Word(), name)),
			Name:     part("identifier", cmp.Or(table.Get("identifier").Word(), res.ref.name)),
		}.Within(r.home)
		if name != "" && res.ref.name != "" && last(layers, "enabled").Bool(true) {
			r.add(res)
		}
		table.WarnMisspelt()
	}
	entry.WarnMisspelt()
}

// inheritFreshness merges limits key by key. A null block switches off all that came before it.
func inheritFreshness(layers []*document.Value) sourceFreshness {
	var f sourceFreshness
	for _, layer := range layers {
		if limits := layer.Get("freshness"); limits.IsSet() {
			f.limits = document.Overlay(f.limits, limits)
		} else if limits != nil {
			f.limits = nil
		}
		if field, query := layer.Get("loaded_at_field"), layer.Get("loaded_at_query"); field != nil || query != nil {
			f.field, f.query = field, query
		}
	}
	return f
}

func (r propertyReader) readExposure(entry *document.Value) {
	n := newExposure(entry.Require("name", "give the exposure's name").Word(), entry.Get("type").Word(), entry.Get("url").Word(), entry.Get("owner"))
	for _, call := range entry.Get("depends_on").Words() {
		if ref, _, ok := cutReference(call); ok {
			n.parentRefs = append(n.parentRefs, ref)
		}
	}
	r.project.add(n)
}

func each(layers []*document.Value, key string) []*document.Value {
	values := make([]*document.Value, len(layers))
	for i, layer := range layers {
		values[i] = layer.Get(key)
	}
	return values
}

// last returns key from the most specific layer that has it.
func last(layers []*document.Value, key string) *document.Value {
	values := each(layers, key)
	slices.Reverse(values)
	return document.First(values...)
}

func allTags(layers []*document.Value) []string {
	var tags []string
	for _, v := range each(layers, "tags") {
		tags = contract.Union(tags, v.Words())
	}
	return tags
}
