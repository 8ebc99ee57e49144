package dbt

import (
	"cmp"
	"slices"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

func (r propertyReader) readSource(entry *document.Value) {
	name := entry.Require("name", "give the source's name").Word()
	for _, table := range entry.Get("tables").Items() {
		r.readSourceTable(name, entry, table)
	}
	entry.WarnMisspelt()
}

// readSourceTable reads one of the tables under a source's entry.
func (r propertyReader) readSourceTable(sourceName string, entry, table *document.Value) {
	ref := reference{source: sourceName, name: table.Require("name", "give the table's name").Word()}

	var layers []*document.Value
	if r.folder != nil {
		steps := append(r.folder.subfolders(table.Pos.File, model), ref.source, ref.name)
		layers = r.folder.configLayers([]string{"sources"}, steps...)
	}
	layers = append(layers, entry, entry.Get("config"), table, table.Get("config"))

	res := resource{
		kind:        source,
		ref:         ref,
		pos:         table.Pos,
		meta:        document.Overlay(getFromEach(layers, "meta")...),
		tags:        allTags(layers),
		columns:     table.Get("columns").Items(),
		constraints: table.Get("constraints").OneOrMany(),
		freshness:   inheritFreshness(layers),
		table:       sourceTableName(ref, entry, table).WithDefaults(r.jinja.Target.Home),
	}

	// The innermost layer that sets enabled decides.
	enabled := getFromEach(layers, "enabled")
	slices.Reverse(enabled)
	markTestKeysKnown(table)
	if ref.source != "" && ref.name != "" && r.jinja.isEnabled(document.First(enabled...)) {
		r.add(res, table)
	}
	table.WarnMisspelt()
}

func sourceTableName(ref reference, entry, table *document.Value) contract.Table {
	quoting := document.Overlay(entry.Get("quoting"), table.Get("quoting"))
	part := func(quotingKey, text string) contract.Name {
		name := contract.ParseName(text)
		name.Quoted = name.Text != "" && (name.Quoted || quoting.Get(quotingKey).Bool(false))
		return name
	}
	return contract.Table{
		Database: part("database", cmp.Or(entry.Get("database").Word(), entry.Get("project").Word())),
		Schema:   part("schema", cmp.Or(entry.Get("schema").Word(), entry.Get("dataset").Word(), ref.source)),
		Name:     part("identifier", cmp.Or(table.Get("identifier").Word(), ref.name)),
	}
}
