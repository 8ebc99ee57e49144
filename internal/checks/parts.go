package checks

import (
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

// A warehouse may refuse a statement for what one part of it reads. These methods take it apart, and join the rest.

// SplitByRead returns a statement for each key test, and one for each set of other probes that read the same rows.
func (s Statement) SplitByRead() []Statement {
	return s.splitBy(func(p *Probe) string {
		if p.Kind == contract.Unique || p.Kind == contract.ForeignKey || p.Clause.Query != "" {
			return p.ID
		}
		return p.own.from(p.scope())
	})
}

// SplitByPruning returns a statement for each scope, where WHERE decides what is billed. Elsewhere it returns s whole.
func (s Statement) SplitByPruning() []Statement {
	if !s.Probes[0].suite.Dialect.PrunesByWhere {
		return []Statement{s}
	}
	return s.splitBy((*Probe).scope)
}

func (s Statement) splitBy(keyOf func(p *Probe) string) []Statement {
	var groups [][]*Probe
	places := map[string]int{}
	for _, p := range s.Probes {
		key := keyOf(p)
		if _, isListed := places[key]; !isListed {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], p)
	}

	statements := make([]Statement, len(groups))
	for i, group := range groups {
		statements[i] = compileStatement(group)
	}
	return statements
}

// Join returns one statement with the probes of two, which must have been split from the same statement.
func (s Statement) Join(other Statement) Statement {
	return compileStatement(slices.Concat(s.Probes, other.Probes))
}
