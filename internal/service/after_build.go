package service

import (
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
)

// afterBuild works out what a build means for each suite.
type afterBuild struct {
	build contract.Build
	// builtNames and builtTables are the same set, by a contract's name and by location.
	builtNames  map[string]bool
	builtTables map[project.Location]bool
	// deferred has the table that dbt reads in place of each location's.
	deferred map[project.Location]contract.Table
}

func newAfterBuild(p *project.Project, build contract.Build) afterBuild {
	a := afterBuild{build: build, builtNames: map[string]bool{}, builtTables: map[project.Location]bool{}}
	for _, name := range build.Built {
		a.builtNames[name] = true
		for _, location := range p.Locations[name] {
			a.builtTables[location] = true
		}
	}
	if build.Defer {
		a.deferred = maps.Clone(p.Deferred)
		for name, table := range build.StateTables {
			for _, location := range p.Locations[name] {
				a.deferred[location] = table
			}
		}
	}
	return a
}

// affectedPart returns a copy of a suite with the checks that read a built table, or nil if none does.
func (a afterBuild) affectedPart(suite *checks.Suite) *checks.Suite {
	isBuilt := a.builtTables[project.LocationOf(suite, suite.Contract.Table)]
	if !isBuilt {
		suite = suite.Only(func(c checks.Check) bool { return a.readsBuiltTable(suite, c.Clause) })
	}
	if suite == nil {
		return nil
	}

	part := *suite
	part.AfterBuild = checks.AfterBuild{
		IsReloaded: isBuilt && a.build.LoadsWhole(suite.Contract),
		Deferred:   a.deferredTables(suite),
		FavorState: a.build.FavorState,
	}
	return &part
}

func (a afterBuild) readsBuiltTable(suite *checks.Suite, clause contract.Clause) bool {
	if clause.Parent != nil {
		return a.builtTables[project.LocationOf(suite, clause.Parent.Table)]
	}
	return slices.ContainsFunc(clause.Reads, func(name string) bool { return a.builtNames[name] })
}

// deferredTables returns what dbt's --defer puts in place of the suite's tables that the build didn't make.
func (a afterBuild) deferredTables(suite *checks.Suite) map[contract.Table]contract.Table {
	deferred := map[contract.Table]contract.Table{}
	for _, table := range suite.Tables() {
		location := project.LocationOf(suite, table)
		if other, isDeferred := a.deferred[location]; isDeferred && !a.builtTables[location] {
			deferred[table] = other
		}
	}
	return deferred
}
