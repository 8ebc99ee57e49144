package dbt

import (
	"cmp"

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
	Description      string
	Access           string
	Language         string
	RawCode          string `json:"raw_code"`
	Deferred         bool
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

// node returns the entry of a model, source, seed or snapshot as a node.
func (e *manifestEntry) node(pos problem.Pos) *node {
	n := newNode(e.resource(pos))
	n.relationName = e.RelationName
	if fullRefresh, isBool := e.Config.Get("full_refresh").ToGo().(bool); isBool {
		n.contract.FullRefresh = &fullRefresh
	}
	return n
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
