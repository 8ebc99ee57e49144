package service

import (
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
)

// Select returns the suites that a selection takes, and a complaint about each part of it that matches nothing.
// If built is not nil, the suites are narrowed to what that build can have broken: the tables that it names,
// and the foreign keys that point at them.
func Select(
	p *project.Project, selection selector.Selector, built []string,
) (picked []*checks.Suite, unmatched []string) {
	selected, unmatched := selection.Filter(p.Suites)
	if built == nil {
		return selected, unmatched
	}
	rebuilt := map[project.Location]bool{}
	for _, name := range built {
		for _, location := range p.Locations[name] {
			rebuilt[location] = true
		}
	}
	for _, suite := range selected {
		if affected := affectedPart(suite, rebuilt); affected != nil {
			picked = append(picked, affected)
		}
	}
	return picked, unmatched
}

// affectedPart returns the checks of a suite that read a rebuilt table, or nil.
func affectedPart(suite *checks.Suite, rebuilt map[project.Location]bool) *checks.Suite {
	wasRebuilt := func(table contract.Table) bool {
		return rebuilt[project.Location{Warehouse: suite.Warehouse, Table: suite.Dialect.Path(table).String()}]
	}
	if wasRebuilt(suite.Contract.Table) {
		return suite
	}
	return suite.Only(func(c checks.Check) bool { return c.Clause.Parent != nil && wasRebuilt(c.Clause.Parent.Table) })
}
