package project

import (
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// location is a table on a warehouse.
type location struct{ warehouse, table string }

// Pick returns the suites that a selection takes. If built is not nil, that is
// narrowed to what a build can have broken: the tables that it names, and the foreign keys that point at them.
func (p *Project) Pick(selection selector.Selector, built []string) (picked []*checks.Suite, unmatched []string) {
	selected, unmatched := selection.Filter(p.Suites)
	if built == nil {
		return selected, unmatched
	}
	rebuilt := map[location]bool{}
	for _, name := range built {
		for _, place := range p.tables[name] {
			rebuilt[place] = true
		}
	}
	for _, suite := range selected {
		wasBuilt := func(table contract.Table) bool {
			return rebuilt[location{suite.Warehouse, suite.Dialect.Path(table).String()}]
		}
		if !wasBuilt(suite.Contract.Table) {
			suite = suite.Only(func(c checks.Check) bool { return c.Clause.Parent != nil && wasBuilt(c.Clause.Parent.Table) })
		}
		if suite != nil {
			picked = append(picked, suite)
		}
	}
	return picked, unmatched
}

// ReadBuilt reads a run_results.json. It returns the names that dbt built, and the file's text.
func ReadBuilt(path string) (built []string, data []byte, err error) {
	problems := &problem.List{}
	data, ok := document.ReadFile(path, document.MaxJSONSize, problems)
	if !ok {
		return nil, nil, problems.Err()
	}
	if built, err = dbt.Built(data); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return built, data, nil
}
