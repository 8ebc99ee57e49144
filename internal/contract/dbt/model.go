package dbt

import (
	"cmp"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// modelEntry is the entry of a model, seed or snapshot in a property file, with the parts that its versions share.
type modelEntry struct {
	*document.Value
	kind          string
	name          string
	columns       []*document.Value
	constraints   []*document.Value
	latestVersion string
}

// readModel adds a resource for each version of a model, seed or snapshot.
func (r propertyReader) readModel(kind string, v *document.Value) {
	entry := modelEntry{
		Value:       v,
		kind:        kind,
		name:        v.Require("name", "give the "+kind+"'s name").Word(),
		columns:     v.Get("columns").Items(),
		constraints: v.Get("constraints").OneOrMany(),
	}
	versions := v.Get("versions").Items()
	entry.latestVersion = cmp.Or(v.Get("latest_version").Word(), highestVersion(versions))

	if len(versions) == 0 {
		r.readVersion(entry, nil)
	}
	for _, version := range versions {
		r.readVersion(entry, version)
	}

	r.warnOfStrayContract(v)
	markTestKeysKnown(v)
	v.WarnMisspelt("version")
}

// readVersion adds one version of a model. version is nil for a model that has no versions.
func (r propertyReader) readVersion(entry modelEntry, version *document.Value) {
	res := resource{
		kind:        entry.kind,
		ref:         reference{name: entry.name},
		pos:         document.First(version, entry.Value).Pos,
		constraints: entry.constraints,
	}

	alias := entry.name
	fileNames := []string{entry.name}
	if version != nil {
		res.ref.version = version.Require("v", "give the version's number, such as v: 1").Word()
		res.latest = res.ref.version == entry.latestVersion
		alias += "_v" + strings.ReplaceAll(res.ref.version, ".", "_")
		fileNames = []string{version.Get("defined_in").Word(), alias}
		if res.latest {
			fileNames = append(fileNames, entry.name)
		}
	}

	// A version's own constraints and tests replace the model's.
	if own := version.Get("constraints").OneOrMany(); len(own) > 0 {
		res.constraints = own
	}
	testHolder := entry.Value
	if len(testsUnder(version)) > 0 {
		testHolder = version
	}

	file := r.findCodeFile(fileNames, res.pos)
	res.noTableReason = cmp.Or(file.noTableReason, r.customNamingReason)
	res.partlyRead = file.partlyRead
	res.code = file.code
	res.python = strings.HasSuffix(file.pos.File, ".py")
	res.fileless = r.folder != nil && file.name == ""

	topLevel := entry.Keep(func(e document.Entry) bool { return e.IsOneOf("meta", "group", "tags", "access") })
	layers := append(r.projectLayers(res, file), topLevel, entry.Get("config"), version.Get("config"), file.config)
	res.config = document.Overlay(layers...)
	res.meta = document.Overlay(getFromEach(layers, "meta")...)
	res.group = res.config.Get("group").Word()
	res.tags = allTags(layers)

	res.columns = versionColumns(entry.columns, version.Get("columns").Items())
	res.table, res.needsTargetSchema = r.modelTable(cmp.Or(res.config.Get("alias").Word(), alias), res.config)
	// A model's own date is for the model as a whole, so it ends each version too.
	res.deprecated = document.First(version.Get("deprecation_date"), entry.Get("deprecation_date"))
	res.access = version.Get("access").Word()
	res.freshness = modelFreshness(document.Overlay(entry.Value, res.config))

	if entry.name != "" && r.jinja.isEnabled(res.config.Get("enabled")) {
		n := r.add(res, testHolder)
		n.parentRefs = file.refs
	} else {
		r.recordDisabled(res, testHolder)
	}

	res.config.Get("contract").WarnMisspelt()
	res.config.WarnMisspelt("tags")
	r.warnOfStrayContract(version)
	version.WarnMisspelt()
}

var defaultMaterializations = map[string]string{model: "view", seed: seed, snapshot: snapshot}

// projectLayers returns dbt's defaults and the settings in dbt_project.yml for a resource, outermost first.
// Files that are read without their project have neither.
func (r propertyReader) projectLayers(res resource, file *codeFile) []*document.Value {
	if r.folder == nil {
		return nil
	}
	defaults := map[string]string{"materialized": defaultMaterializations[res.kind]}
	layers := []*document.Value{document.FromGo(defaults, res.pos, r.project.problems)}

	// Folder settings follow the SQL file, which may be far from the YAML.
	steps := append(r.folder.subfolders(file.pos.File, res.kind, model), res.ref.name)
	return append(layers, r.folder.configLayers([]string{res.kind + "s"}, steps...)...)
}

func (r propertyReader) recordDisabled(res resource, testHolder *document.Value) {
	r.project.Disabled = append(r.project.Disabled, res.ref.String())
	for _, column := range res.columns {
		r.project.DisabledTests += len(testsUnder(column))
	}
	r.project.DisabledTests += len(testsUnder(testHolder))
}

func (r propertyReader) warnOfStrayContract(entry *document.Value) {
	if stray := entry.Get("contract"); stray != nil {
		r.project.problems.WarnCode(problem.ContractOutsideConfig, stray.Pos,
			"contract is ignored here, by dbt too; move it under config")
	}
}

// findCodeFile returns the first of the named files that exists, or else an empty one where the YAML is.
func (r propertyReader) findCodeFile(names []string, pos problem.Pos) *codeFile {
	for _, name := range names {
		if file := r.codeFiles[strings.ToLower(name)]; file != nil {
			r.described[file] = true
			return file
		}
	}
	return &codeFile{pos: pos}
}

// modelTable names a table as dbt's default macros do.
// needsTargetSchema means that the name is incomplete, because the target's schema is unknown.
func (r propertyReader) modelTable(
	alias string, config *document.Value,
) (table contract.Table, needsTargetSchema bool) {
	table = contract.Table{
		Name:     contract.ParseName(alias),
		Schema:   contract.ParseName(config.Get("target_schema").Word()),
		Database: contract.ParseName(cmp.Or(config.Get("target_database").Word(), config.Get("database").Word())),
	}

	target := r.jinja.Target
	customSchema := cmp.Or(config.Get("schema").Word(), config.Get("dataset").Word())
	if customSchema != "" && table.Schema.Text == "" {
		switch {
		case target.ReplacesSchema:
			table.Schema.Text = customSchema
		case target.Home.Schema.Text == "":
			table.Schema.Text = customSchema
			needsTargetSchema = true
		default:
			table.Schema.Text = target.Home.Schema.Text + "_" + customSchema
		}
	}
	return table.WithDefaults(target.Home), needsTargetSchema
}
