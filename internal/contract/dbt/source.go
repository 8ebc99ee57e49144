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
		ref := reference{source: name, name: table.Require("name", "give the table's name").Word()}
		var layers []*document.Value
		if r.folder != nil {
			layers = r.folder.layers([]string{"sources"}, append(r.folder.place(table.Pos.File, model), name, ref.name)...)
		}
		layers = append(layers, entry, entry.Get("config"), table, table.Get("config"))
		res := resource{
			kind: source, ref: ref, pos: table.Pos, meta: document.Overlay(each(layers, "meta")...), tags: allTags(layers),
			columns: table.Get("columns").Items(), constraints: table.Get("constraints").OneOrMany(), freshness: inheritFreshness(layers),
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
			Name:     part("identifier", cmp.Or(table.Get("identifier").Word(), ref.name)),
		}.Within(r.jinja.Target.Home)
		enabled := each(layers, "enabled")
		slices.Reverse(enabled)
		if testsUnder(table); name != "" && ref.name != "" && r.jinja.known(document.First(enabled...), "enabled").Bool(true) {
			r.add(res, table)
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

// modelFreshness honours a source's limits written on a model. dbt's own build_after there promises no age, and gives no clause.
func modelFreshness(settings *document.Value) sourceFreshness {
	if !settings.Get("freshness").IsMapping() {
		return sourceFreshness{}
	}
	return inheritFreshness([]*document.Value{settings})
}
