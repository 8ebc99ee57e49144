package dbt

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// A manifest doesn't name its target. But dbt builds in the target's schema, or in one that is named after it.

// placeCounts counts a manifest's resources by the place that their names point to.
type placeCounts struct {
	// byTarget has those whose schema comes from the target, and byConfig those that are in their own custom schema.
	byTarget, byConfig map[contract.Place]int
}

// BuiltFor returns the places that the names in a manifest point to, the commonest first. With dbt's own naming macros
// they all fit one target. isByTarget is false if every resource is in the very schema that its config names.
func (p *Project) BuiltFor() (places []contract.Place, isByTarget bool) {
	counts := p.places.byTarget
	isByTarget = len(counts) > 0
	if !isByTarget {
		counts = p.places.byConfig
	}
	places = slices.SortedFunc(maps.Keys(counts), func(a, b contract.Place) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a.String(), b.String()))
	})

	// A place with no database would fit any target of its schema.
	withDatabase := slices.DeleteFunc(slices.Clone(places), func(p contract.Place) bool { return p.Database == "" })
	if len(withDatabase) > 0 {
		return withDatabase, isByTarget
	}
	return places, isByTarget
}

// note counts the place that an entry's name points to, if the target can decide that name.
func (c placeCounts) note(e *manifestEntry) {
	// Another project's public model has no file.
	isForeign := e.OriginalFilePath == "" || e.Deferred
	if isForeign || !slices.Contains(builtKinds, e.ResourceType) || e.Config.Get("target_schema").Word() != "" {
		return
	}

	place := contract.Place{Database: e.Database, Schema: e.Schema}
	if e.Config.Get("database").Word() != "" {
		place.Database = ""
	}
	custom := e.Config.Get("schema").Word()
	if custom != "" && strings.EqualFold(custom, e.Schema) {
		c.byConfig[place]++
		return
	}
	if custom != "" {
		place.Schema = strings.TrimSuffix(e.Schema, "_"+custom)
	}
	c.byTarget[place]++
}

var placeMacro = regexp.MustCompile(`[._]generate_(schema|database)_name$`)

// noteMacro notes whether a macro names schemas or databases in place of dbt's.
func (p *Project) noteMacro(id string) {
	isStock := isOfDBTItself(id) || strings.HasPrefix(id, "macro.dbt_"+p.Adapter+".")
	p.HasOwnNaming = p.HasOwnNaming || (!isStock && placeMacro.MatchString(id))
}
