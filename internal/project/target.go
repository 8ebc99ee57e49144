package project

import (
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

// run refuses a manifest of another target. For one that it accepts, it remembers where the target builds.
func (c targetCheck) run(problems *problem.List) {
	places := c.manifest.BuiltFor()
	if len(places) == 0 || (c.stated.Name == "" && c.stated.Place == dbt.Place{}) {
		return
	}

	want, origin := c.expectedPlace(places[0])
	if i := slices.IndexFunc(places, want.Fits); i >= 0 && !c.isOfOtherTarget(places[0], want) {
		c.manifest.Memory[c.memoryKey()] = contract.Remembered{
			WrittenAt: c.manifest.WrittenAt,
			Database:  places[i].Database,
			Schema:    places[i].Schema,
		}
		return
	}

	command := "dbt compile"
	if c.stated.Name != "" {
		command += " --target " + c.stated.Name
	}
	problems.Errorf(problem.Pos{File: c.manifest.Path, Line: 1},
		"dbt wrote this manifest for %s, but %s %s; write it again with %s, and give other targets their own "+
			"--target-path. If %[1]s is right, give its %[5]s in the config's entry for this file",
		places[0], origin, want, command, keysThatDiffer(places[0], want))
}

// expectedPlace returns where the manifest must build, as far as that is known, and the words for how it is known.
func (c targetCheck) expectedPlace(actual dbt.Place) (want dbt.Place, origin string) {
	const byConfig = "the config says"
	// Only then must the manifest's schema be the very one of the target.
	followsTarget := c.isAlone && !c.manifest.HasOwnNaming
	switch {
	case c.stated.Name == "" && !followsTarget:
		return dbt.Place{}, ""
	case c.stated.Name == "", !c.stated.Place.Fits(actual):
		return c.stated.Place, byConfig
	}

	want = c.stated.Place.WithDefaults(c.stated.ProfilePlaces[c.stated.Name])
	if !want.Fits(actual) {
		if followsTarget || c.isOfOtherTarget(actual, want) {
			return want, "target " + c.stated.Name + " builds in"
		}
		want = c.stated.Place
	}
	if want.Database != "" && want.Schema != "" {
		return want, byConfig
	}

	earlier := c.recall()[c.memoryKey()]
	want = want.WithDefaults(dbt.Place{Database: earlier.Database, Schema: earlier.Schema})
	return want, "the last one of target " + c.stated.Name + " was for"
}

// isOfOtherTarget reports whether a place is not the wanted one, but that of another target in the profile.
func (c targetCheck) isOfOtherTarget(actual, want dbt.Place) bool {
	return !want.Fits(actual) && slices.ContainsFunc(slices.Collect(maps.Values(c.stated.ProfilePlaces)), actual.Fits)
}

func (c targetCheck) memoryKey() string {
	return "target " + checks.Digest(c.warehouse, c.stated.Name, c.manifest.Path)
}

func keysThatDiffer(actual, want dbt.Place) string {
	sameSchema := dbt.Place{Schema: actual.Schema}.Fits(want)
	sameDatabase := dbt.Place{Database: actual.Database}.Fits(want)
	switch {
	case sameSchema:
		return "database"
	case sameDatabase:
		return "schema"
	}
	return "database and schema"
}
