package dbt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// With --defer, dbt reads another target's table in place of one that it hasn't built. It keeps that table's name out
// of the manifest's nodes, so the name is only in compiled SQL, and in the manifest that --state names.

// qualifiedName matches a table as dbt writes it, in two or three parts.
var qualifiedName = regexp.MustCompile("(?:(?:\"[^\"]+\"|`[^`]+`|[\\w$]+)\\.){1,2}(?:\"[^\"]+\"|`[^`]+`|[\\w$]+)")

// noteDeferrals gives each resource the table that a test's compiled SQL reads in its place, if any does.
func (p *Project) noteDeferrals() {
	for _, t := range p.tests {
		for _, id := range t.parentIDs {
			if table := p.deferredIn(t, p.byID[id]); table != nil {
				p.byID[id].contract.DeferredTo = table
			}
		}
	}
}

// readsDeferredTable reports whether a test's compiled SQL reads any table in place of one of its own.
func (p *Project) readsDeferredTable(t test) bool {
	return slices.ContainsFunc(t.parentIDs, func(id string) bool { return p.deferredIn(t, p.byID[id]) != nil })
}

// deferredIn returns the table of the same name, in another schema, that a test reads in place of a resource's.
func (p *Project) deferredIn(t test, n *node) *contract.Table {
	if n == nil || n.relationName == "" || t.compiled == "" || strings.Contains(t.compiled, n.relationName) {
		return nil
	}

	own := n.contract.Table
	for _, text := range qualifiedName.FindAllString(t.compiled, -1) {
		table, _, _ := contract.CutTable(text)
		isWrittenAlike := table.Name == own.Name && (table.Database.Text == "") == (own.Database.Text == "")
		isOfProject := slices.ContainsFunc(p.byTable[strings.ToLower(own.Name.Text)], func(other *node) bool {
			return other.contract.Table == table
		})
		if isWrittenAlike && !isOfProject {
			return &table
		}
	}
	return nil
}

// BuiltTables returns the table of each resource that dbt builds, by its contract's name.
func (p *Project) BuiltTables() map[string]contract.Table {
	tables := map[string]contract.Table{}
	for _, n := range p.nodes {
		if n.contract.IsBuiltByDBT() && n.contract.NoTableReason == "" {
			tables[n.contract.Name] = n.contract.Table
		}
	}
	return tables
}
