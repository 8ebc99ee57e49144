package dbt

import (
	"cmp"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// manifestEntry is the fields of a node, source, exposure or group that are read.
type manifestEntry struct {
	ResourceType     string `json:"resource_type"`
	PackageName      string `json:"package_name"`
	Name             string
	SourceName       string `json:"source_name"`
	RelationName     string `json:"relation_name"`
	Database         string
	Schema           string
	Alias            string
	Identifier       string
	PatchPath        string `json:"patch_path"`
	OriginalFilePath string `json:"original_file_path"`
	Group            string
	AttachedNode     string          `json:"attached_node"`
	CompiledCode     string          `json:"compiled_code"`
	Test             *document.Value `json:"test_metadata"`
	Type             string
	URL              string
	Access           string
	Language         string
	RawCode          string                           `json:"raw_code"`
	DependsOn        struct{ Nodes, Macros []string } `json:"depends_on"`

	Version         *document.Value
	LatestVersion   *document.Value `json:"latest_version"`
	Config          *document.Value
	Meta            *document.Value
	Tags            *document.Value
	SourceMeta      *document.Value `json:"source_meta"`
	Columns         *document.Value
	Constraints     *document.Value
	DeprecationDate *document.Value `json:"deprecation_date"`
	Owner           *document.Value
	Freshness       *document.Value
	LoadedAtField   *document.Value `json:"loaded_at_field"`
	LoadedAtQuery   *document.Value `json:"loaded_at_query"`
}

// place gives the entry's decoded values their position, and a list to report problems to.
func (e *manifestEntry) place(pos problem.Pos, problems *problem.List) {
	values := []*document.Value{
		e.Version, e.LatestVersion, e.Config, e.Meta, e.Tags, e.SourceMeta, e.Columns, e.Constraints,
		e.Owner, e.Freshness, e.LoadedAtField, e.LoadedAtQuery, e.Test, e.DeprecationDate,
	}
	for _, v := range values {
		v.Place(pos, problems)
	}
}

func (e *manifestEntry) resource(pos problem.Pos) resource {
	r := resource{
		kind:        e.ResourceType,
		ref:         reference{project: e.PackageName, source: e.SourceName, name: e.Name, version: e.Version.Word()},
		latest:      e.Version.Word() == e.LatestVersion.Word(),
		pos:         pos,
		generated:   true,
		table:       e.table(),
		config:      e.Config,
		meta:        document.Overlay(e.SourceMeta, e.Meta, e.Config.Get("meta")),
		group:       cmp.Or(e.Group, e.Config.Get("group").Word()),
		tags:        contract.Union(e.Tags.Words(), e.Config.Get("tags").Words()),
		constraints: e.Constraints.Items(),
		access:      e.Access,
		deprecated:  e.DeprecationDate,
		code:        cmp.Or(e.CompiledCode, e.RawCode),
		python:      e.Language == "python",
	}
	for _, column := range e.Columns.Entries() {
		r.columns = append(r.columns, column.Value)
	}
	if e.ResourceType == source {
		r.freshness = sourceFreshness{
			limits: document.First(e.Freshness, e.Config.Get("freshness")),
			field:  document.First(e.LoadedAtField, e.Config.Get("loaded_at_field")),
			query:  document.First(e.LoadedAtQuery, e.Config.Get("loaded_at_query")),
		}
	}
	return r
}

func (e *manifestEntry) table() contract.Table {
	// relation_name carries the adapter's quoting, which decides the case of each part.
	if table, rest, ok := contract.CutTable(e.RelationName); ok && rest == "" {
		return table
	}
	return contract.Table{
		Database: contract.ParseName(e.Database),
		Schema:   contract.ParseName(e.Schema),
		Name:     contract.ParseName(cmp.Or(e.Identifier, e.Alias, e.Name)),
	}
}

// testDefaults are the test settings that are read, each with dbt's default.
var testDefaults = map[string]string{
	"enabled":   "true",
	"severity":  "ERROR",
	"where":     "",
	"warn_if":   "!= 0",
	"error_if":  "!= 0",
	"fail_calc": "count(*)",
}

func (e *manifestEntry) test(pos problem.Pos) test {
	t := test{name: e.Name, singular: !e.Test.IsSet(), pos: pos, compiled: strings.TrimSpace(e.CompiledCode)}
	t.jinja.Target.Env = func(string) (string, bool, error) { return "", false, nil }
	// Every test has every setting, and tests are held until the whole manifest is read, so defaults are dropped.
	t.config = e.Config.Keep(func(entry document.Entry) bool {
		defaultValue, isRead := testDefaults[entry.Key]
		return isRead && entry.Value.IsScalar() && entry.Value.Text() != defaultValue
	})

	if t.singular {
		if len(e.DependsOn.Nodes) > 0 {
			t.resourceID = e.DependsOn.Nodes[0]
		}
		t.sourceHash = testSourceHash(e.RawCode)
		return t
	}

	kwargs := e.Test.Get("kwargs")
	t.name = strings.TrimPrefix(e.Test.Get("namespace").Word()+"."+e.Test.Get("name").Word(), ".")
	t.args = testArguments(kwargs)
	t.column = t.args.Get("column_name").Word()
	t.resourceID = e.AttachedNode
	// A source's test has no attached node, and its dependencies may start with a key's target.
	t.resourceRef, _, _ = cutReference(anyCall.FindString(kwargs.Get("model").Word()))
	return t
}
