package project

import (
	"fmt"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// Every dbt command rewrites the manifest for its own target. One that was written for dev must not stand in for prod:
// dev's tables would be checked, and prod's incidents resolved.

// targetCheck compares one manifest with the target that its source states.
type targetCheck struct {
	warehouse string
	stated    config.StatedTarget
	manifest  *dbt.Project
	// isAlone means that the warehouse has no other manifest. Those of a mesh share a profile, but not its schema.
	isAlone bool
	recall  func() contract.Memory
}

// targetMismatch is a place in a manifest that is not the wanted one.
type targetMismatch struct {
	actual, want contract.Place
	// origin is the words for how want is known.
	origin string
}

// run refuses a manifest of another target. For one that it accepts, it remembers where the target builds.
func (c targetCheck) run(problems *problem.List) {
	places, isByTarget := c.manifest.BuiltFor()
	if len(places) == 0 {
		return
	}

	mismatch := c.againstConfig(places, isByTarget)
	if mismatch == nil && c.stated.Name != "" {
		mismatch = c.againstLastManifest(places)
	}
	switch {
	case mismatch != nil:
		problems.Errorf(problem.Pos{File: c.manifest.Path, Line: 1}, "%s", c.explain(*mismatch))
	case c.stated.Name != "":
		c.manifest.Memory[c.memoryKey()] = contract.Remembered{WrittenAt: c.manifest.WrittenAt, Places: places}
	}
}

// againstConfig compares a manifest's places with those of the source's entry and of the profile.
func (c targetCheck) againstConfig(places []contract.Place, isByTarget bool) *targetMismatch {
	// Only then must the manifest's schema be the very one of the target.
	followsTarget := c.isAlone && !c.manifest.HasOwnNaming
	if !slices.ContainsFunc(places, c.stated.Place.Fits) && (followsTarget || c.stated.Name != "") {
		return &targetMismatch{places[0], c.stated.Place, "the config says"}
	}

	want := c.configuredPlace()
	origin := "target " + c.stated.Name + " builds in"
	for _, place := range places {
		if c.stated.Name != "" && isByTarget && !want.Fits(place) && c.targetAt(place) != "" {
			return &targetMismatch{place, want, origin}
		}
	}
	if followsTarget && !slices.ContainsFunc(places, want.Fits) {
		return &targetMismatch{places[0], want, origin}
	}
	return nil
}

// againstLastManifest finds a place that has taken another's, unless the config accounts for that.
func (c targetCheck) againstLastManifest(places []contract.Place) *targetMismatch {
	configured := c.configuredPlace()
	isConfigured := slices.ContainsFunc(places, configured.Fits)
	if isConfigured && configured.Database != "" && configured.Schema != "" {
		return nil
	}

	last := c.recall()[c.memoryKey()].Places
	gained := placesNotIn(places, last)
	lost := placesNotIn(last, places)
	if len(gained) == 0 || len(lost) == 0 {
		return nil
	}
	if isConfigured && slices.ContainsFunc(places, configured.WithDefaults(lost[0]).Fits) {
		return nil
	}
	return &targetMismatch{gained[0], lost[0], "the last one of target " + c.stated.Name + " was for"}
}

func placesNotIn(places, others []contract.Place) []contract.Place {
	return slices.DeleteFunc(slices.Clone(places), func(p contract.Place) bool {
		return slices.ContainsFunc(others, p.Fits)
	})
}

func (c targetCheck) configuredPlace() contract.Place {
	return c.stated.Place.WithDefaults(c.stated.ProfilePlaces[c.stated.Name])
}

// targetAt returns the name of a target of the profile that builds in a place, or "".
func (c targetCheck) targetAt(place contract.Place) string {
	for _, name := range slices.Sorted(maps.Keys(c.stated.ProfilePlaces)) {
		if c.stated.ProfilePlaces[name].Fits(place) {
			return name
		}
	}
	return ""
}

func (c targetCheck) memoryKey() string {
	return "target " + checks.Digest(c.warehouse, c.stated.Name, c.manifest.Path)
}

func (c targetCheck) explain(m targetMismatch) string {
	command := "dbt compile"
	if c.stated.Name != "" {
		command += " --target " + c.stated.Name
	}

	keys := "schema: " + m.actual.Schema
	if other := c.targetAt(m.actual); other != "" && c.stated.Place.Fits(m.actual) {
		keys = "target: " + other
	} else if !m.want.Fits(contract.Place{Database: m.actual.Database}) {
		keys = "database: " + m.actual.Database + " and " + keys
	}
	return fmt.Sprintf("dbt wrote this manifest for %s, but %s %s. To check %[3]s, write it again with %s, and give "+
		"other targets their own --target-path. To check %[1]s, set %[5]s in the config's entry for this file",
		m.actual, m.origin, m.want, command, keys)
}
