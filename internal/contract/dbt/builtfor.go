package dbt

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A manifest doesn't name its target. But dbt builds in the target's schema, or in one that is named after it.

// Place is the database and schema of a target. An empty part is unknown.
type Place struct{ Database, Schema string }

func (p Place) String() string { return strings.Trim(p.Database+"."+p.Schema, ".") }

// WithDefaults fills the parts that p doesn't know from another place.
func (p Place) WithDefaults(other Place) Place {
	return Place{Database: cmp.Or(p.Database, other.Database), Schema: cmp.Or(p.Schema, other.Schema)}
}

// Fits reports whether two places agree in every part that both know.
func (p Place) Fits(other Place) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }
	return agree(p.Database, other.Database) && agree(p.Schema, other.Schema)
}

// BuiltFor returns the places of the target that the names in a manifest point to, the likeliest first.
// With dbt's own naming macros they all fit one target.
func (p *Project) BuiltFor() []Place {
	counts := p.places
	if len(counts) == 0 {
		counts = p.placesWithOwnDatabase
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b Place) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a.String(), b.String()))
	})
}

// notePlace counts the target's place that an entry's name points to, if the target decides that name.
func (p *Project) notePlace(e *manifestEntry) {
	// Another project's public model has no file.
	isForeign := e.OriginalFilePath == "" || e.Deferred
	if isForeign || !slices.Contains(builtKinds, e.ResourceType) || e.Config.Get("target_schema").Word() != "" {
		return
	}

	place := Place{Database: e.Database, Schema: e.Schema}
	if custom := e.Config.Get("schema").Word(); custom != "" {
		place.Schema = strings.TrimSuffix(e.Schema, "_"+custom)
	}
	if e.Config.Get("database").Word() != "" {
		// This says nothing of the target's database, so it must not fit a target by that.
		p.placesWithOwnDatabase[Place{Schema: place.Schema}]++
		return
	}
	p.places[place]++
}

var placeMacro = regexp.MustCompile(`[._]generate_(schema|database)_name$`)

// noteMacro notes whether a macro names schemas or databases in place of dbt's.
func (p *Project) noteMacro(id string) {
	isStock := isOfDBTItself(id) || strings.HasPrefix(id, "macro.dbt_"+p.Adapter+".")
	p.HasOwnNaming = p.HasOwnNaming || (!isStock && placeMacro.MatchString(id))
}
