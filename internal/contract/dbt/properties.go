package dbt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// IsProperties reports whether a YAML document has the shape of a dbt property file. It warns of one that nearly has.
func IsProperties(file *document.Value) bool {
	if !file.IsMapping() || file.Get("config-version") != nil || file.Get("profile") != nil {
		return false
	}
	is := slices.ContainsFunc([]string{"models", "sources", "seeds", "snapshots", "exposures", "groups"}, func(key string) bool { return file.Get(key) != nil })
	if !is {
		file.WarnMisspelt()
	}
	return is
}

// propertyReader reads the property files of one package.
type propertyReader struct {
	project *Project
	jinja   Jinja
	// folder is nil for files that are read without their project. code holds its other files by name.
	folder        *Folder
	code          map[string]*codeFile
	described     map[*codeFile]bool
	namingUnknown string
}

// ReadProperties reads dbt property files, with no dbt_project.yml, as one project.
func ReadProperties(files []*document.Value, target Target, problems *problem.List) *Project {
	r := propertyReader{project: newProject(problems), jinja: Jinja{Target: target}}
	r.readAll(files)
	return r.project
}

func (r propertyReader) readAll(files []*document.Value) {
	for _, file := range files {
		r.jinja.renderAll(file)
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
}

func (r propertyReader) projectName() string {
	if r.folder == nil {
		return ""
	}
	return r.folder.Name
}

// add lists a resource, with the tests that stand under holder and under its columns.
func (r propertyReader) add(res resource, holder *document.Value) *node {
	res.ref.project = r.projectName()
	for _, other := range r.project.byName[strings.ToLower(res.ref.name)] {
		if other.ref == res.ref {
			r.project.problems.Errorf(res.pos, "%s is already described at %s; keep one entry", res.ref, other.contract.Pos)
			return other
		}
	}
	var tests []test
	for _, v := range testsUnder(holder) {
		tests = append(tests, readTest(v, r.testLayers(v.Pos)))
	}
	for _, column := range res.columns {
		for _, v := range testsUnder(column) {
			t := readTest(v, r.testLayers(v.Pos))
			if t.column = column.Get("name").Word(); column.Get("quote").Bool(false) {
				t.column = `"` + strings.ReplaceAll(contract.ParseName(t.column).Text, `"`, `""`) + `"`
			}
			tests = append(tests, t)
		}
	}
	if res.unknowable = cmp.Or(res.unknowable, r.jinja.unknowable(res.table.String())); res.unknowable != "" && len(tests)+len(res.columns) > 0 {
		r.project.problems.Warnf(res.pos, "%s is not tested: %s", res.ref, res.unknowable)
	}
	n := newNode(res)
	// This is how another project's manifest would name it.
	n.id, n.contract.Node.SourceHash = res.kind+"."+res.ref.project+"."+res.ref.String(), digest(res.code)
	for _, t := range tests {
		t.jinja = r.jinja
		n.tests = append(n.tests, t)
	}
	r.project.add(n)
	return n
}

func testsUnder(v *document.Value) []*document.Value {
	return slices.Concat(v.Get("data_tests").OneOrMany(), v.Get("tests").OneOrMany())
}

func (r propertyReader) testLayers(pos problem.Pos) []*document.Value {
	if r.folder == nil {
		return nil
	}
	return r.folder.layers([]string{"tests", "data_tests"}, r.folder.place(pos.File, model, seed, snapshot, "test")...)
}

func (r propertyReader) readModel(kind string, entry *document.Value) {
	name := entry.Require("name", "give the "+kind+"'s name").Word()
	columns, constraints, versions := entry.Get("columns").Items(), entry.Get("constraints"), entry.Get("versions").Items()
	latest := cmp.Or(entry.Get("latest_version").Word(), highestVersion(versions))
	if len(versions) == 0 {
		versions = []*document.Value{nil}
	}
	for _, version := range versions {
		res := resource{kind: kind, ref: reference{name: name}, pos: document.First(version, entry).Pos, constraints: constraints.OneOrMany()}
		alias, fileNames, testHolder := name, []string{name}, entry
		if version != nil {
			res.ref.version = version.Require("v", "give the version's number, such as v: 1").Word()
			res.latest = res.ref.version == latest
			alias += "_v" + strings.ReplaceAll(res.ref.version, ".", "_")
			fileNames = []string{version.Get("defined_in").Word(), alias}
			if res.latest {
				fileNames = append(fileNames, name)
			}
		}
		if own := version.Get("constraints").OneOrMany(); len(own) > 0 {
			res.constraints = own
		}
		if len(testsUnder(version)) > 0 {
			testHolder = version
		}
		file := r.codeFile(fileNames, res.pos)
		var layers []*document.Value
		if r.folder != nil {
			// Folder settings follow the SQL file, which may be far from the YAML.
			defaults := document.FromGo(map[string]string{"materialized": map[string]string{model: "view", seed: seed, snapshot: snapshot}[kind]}, res.pos, r.project.problems)
			layers = append([]*document.Value{defaults}, r.folder.layers([]string{kind + "s"}, append(r.folder.place(file.pos.File, kind, model), name)...)...)
		}
		topLevel := entry.Keep(func(e document.Entry) bool { return e.IsOneOf("meta", "group", "tags", "access") })
		layers = append(layers, topLevel, entry.Get("config"), version.Get("config"), file.config)
		res.config, res.meta = document.Overlay(layers...), document.Overlay(each(layers, "meta")...)
		res.group, res.tags = res.config.Get("group").Word(), allTags(layers)
		res.columns = versionColumns(columns, version.Get("columns").Items())
		res.table, res.needsHome = r.modelTable(cmp.Or(res.config.Get("alias").Word(), alias), res.config)
		res.unknowable, res.partlyRead = cmp.Or(file.unknowable, r.namingUnknown), file.partlyRead
		res.code, res.python, res.fileless = file.code, strings.HasSuffix(file.pos.File, ".py"), r.folder != nil && file.name == ""
		// A model's own date is for the model as a whole, so it ends each version too.
		res.deprecated = document.First(version.Get("deprecation_date"), entry.Get("deprecation_date"))
		res.access = version.Get("access").Word()
		res.freshness = modelFreshness(document.Overlay(entry, res.config))
		if name != "" && r.jinja.known(res.config.Get("enabled"), "enabled").Bool(true) {
			r.add(res, testHolder).parentRefs = file.refs
		} else {
			r.project.Disabled = append(r.project.Disabled, res.ref.String())
			for _, holder := range append(res.columns, testHolder) {
				r.project.DisabledTests += len(testsUnder(holder))
			}
		}
		res.config.Get("contract").WarnMisspelt()
		res.config.WarnMisspelt("tags")
		r.warnOfStrayContract(version)
		version.WarnMisspelt()
	}
	r.warnOfStrayContract(entry)
	testsUnder(entry)
	entry.WarnMisspelt("version")
}

func (r propertyReader) warnOfStrayContract(entry *document.Value) {
	if stray := entry.Get("contract"); stray != nil {
		r.project.problems.Mistake(problem.ContractOutsideConfig, stray.Pos, "contract is ignored here, by dbt too; move it under config")
	}
}

// codeFile returns the first of the named files that exists, or else an empty one where the YAML is.
func (r propertyReader) codeFile(names []string, pos problem.Pos) *codeFile {
	for _, name := range names {
		if file := r.code[strings.ToLower(name)]; file != nil {
			r.described[file] = true
			return file
		}
	}
	return &codeFile{pos: pos}
}

// modelTable names a table as dbt's default macros do. needsHome means that the name is whole only with the target's schema.
func (r propertyReader) modelTable(alias string, config *document.Value) (table contract.Table, needsHome bool) {
	target := r.jinja.Target
	table = contract.Table{Name: contract.ParseName(alias), Schema: contract.ParseName(config.Get("target_schema").Word())}
	table.Database = contract.ParseName(cmp.Or(config.Get("target_database").Word(), config.Get("database").Word()))
	if custom := cmp.Or(config.Get("schema").Word(), config.Get("dataset").Word()); custom != "" && table.Schema.Text == "" {
		table.Schema.Text, needsHome = custom, !target.ReplacesSchema && target.Home.Schema.Text == ""
		if !target.ReplacesSchema && !needsHome {
			table.Schema.Text = target.Home.Schema.Text + "_" + custom
		}
	}
	return table.Within(target.Home), needsHome
}

func (r propertyReader) readExposure(entry *document.Value) {
	n := newExposure(r.projectName(), entry.Require("name", "give the exposure's name").Word(), entry.Get("type").Word(), entry.Get("url").Word(), entry.Get("owner"))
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

func allTags(layers []*document.Value) []string {
	var tags []string
	for _, v := range each(layers, "tags") {
		tags = contract.Union(tags, v.Words())
	}
	return tags
}
