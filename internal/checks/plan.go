package checks

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Catalog is what a warehouse said about each table that contracts name.
type Catalog map[contract.Table]*warehouse.Table

// Requests lists each table that the suites need described, once.
func Requests(suites []*Suite) []warehouse.Request {
	var requests []warehouse.Request
	places := map[contract.Table]int{}
	need := func(table contract.Table) *warehouse.Request {
		if _, listed := places[table]; !listed {
			places[table] = len(requests)
			requests = append(requests, warehouse.Request{Table: table})
		}
		return &requests[places[table]]
	}
	for _, s := range suites {
		for _, check := range s.Checks {
			if check.Clause.Untestable != "" || s.Contract.NoTable != "" {
				continue
			}
			request := need(s.Contract.Table)
			if check.Kind == contract.Check && check.Fault == "" && check.Clause.Rule == nil {
				request.Conditions = append(request.Conditions, check.Clause.Expression)
			}
			if check.Clause.Parent != nil {
				need(check.Clause.Parent.Table)
			}
		}
	}
	return requests
}

// Planned is a check set against the catalog, with its coverage decided and its names resolved.
type Planned struct {
	Check
	suite *Suite
	// own is what the check reads of its table, and parent what a foreign key reads of its target.
	own, parent selection
}

// Plan decides who keeps each of a suite's promises. A table that the catalog lacks proves nothing.
func Plan(s *Suite, catalog Catalog) []*Planned {
	plan := make([]*Planned, len(s.Checks))
	for i, check := range s.Checks {
		p := &Planned{Check: check, suite: s}
		plan[i] = p
		if check.Clause.Untestable != "" {
			p.Coverage, p.Reason = Untestable, check.Clause.Untestable
			continue
		}
		if i := slices.IndexFunc(check.Clause.Columns, func(n contract.Name) bool { return isOpaque(s.Dialect, catalog[s.Contract.Table], n) }); i >= 0 {
			p.Coverage, p.Reason = Untestable, "the catalog doesn't describe the fields inside "+check.Clause.Columns[i].Text+"'s column; test it with SQL"
			continue
		}
		p.Coverage = Tested
		if err := p.resolve(catalog); err != nil && p.Fault == "" {
			p.Fault = err.Error()
		}
		if p.Fault != "" {
			p.Reason = "cannot be tested yet: " + p.Fault
			continue
		}
		p.Table = cmp.Or(p.own.table.Path.String(), p.Table)
		p.fillPlaceholders()
		p.cover()
	}
	return plan
}

func (p *Planned) resolve(catalog Catalog) (err error) {
	d, table := p.suite.Dialect, catalog[p.suite.Contract.Table]
	if p.suite.Contract.NoTable != "" {
		p.own.table = &warehouse.Table{}
		return nil
	}
	if p.Kind == contract.Schema && table != nil && table.Err == nil {
		// For this check alone, a missing table is a finding.
		p.own.table = table
		return nil
	}
	if p.own, err = selectColumns(d, table, p.Clause.Columns, "t"); err != nil {
		return err
	}
	if p.Kind == contract.Check && p.Clause.Rule == nil {
		// The expression names its own columns, at the level of the table's rows.
		p.own.unnests = nil
	}
	if p.Clause.Parent == nil {
		return nil
	}
	parent, columns := catalog[p.Clause.Parent.Table], p.Clause.Parent.Columns
	if len(columns) == 0 && parent != nil {
		for _, name := range parent.PrimaryKey() {
			columns = append(columns, contract.Name{Text: name, Quoted: true})
		}
	}
	if p.parent, err = selectColumns(d, parent, columns, "p"); err != nil {
		return fmt.Errorf("the key's target: %w", err)
	}
	if len(columns) != len(p.Clause.Columns) {
		return fmt.Errorf("the key names no target columns, and %s has no primary key of %s; add to_columns", parent.Path, count(len(p.Clause.Columns), "column"))
	}
	return nil
}

// fillPlaceholders writes the resolved names into the clause's own SQL.
func (p *Planned) fillPlaceholders() {
	d, path := p.suite.Dialect, p.own.table.Path
	if len(path) == 0 {
		return
	}
	pairs := []string{tableWord, d.QuotePath(path), schemaWord + ".", strings.TrimPrefix(d.QuotePath(path[:len(path)-1])+".", "."), databaseWord, d.Quote(path[0])}
	if len(p.own.names) > 0 {
		pairs = append(pairs, columnWord, d.QuotePath(strings.Split(p.own.names[0], ".")))
	}
	fill := strings.NewReplacer(pairs...).Replace
	p.Clause.Query, p.Clause.Expression, p.Clause.Filter = fill(p.Clause.Query), fill(p.Clause.Expression), fill(p.Clause.Filter)
}

// cover looks for proof in the catalog, and says what it found.
func (p *Planned) cover() {
	table := p.own.table
	switch {
	case p.Kind == contract.Schema:
		p.Reason = "a rebuild can change any column, so they are compared with the catalog"
		return
	case p.Kind == contract.Fresh:
		p.Reason = "no warehouse enforces freshness"
		return
	case p.Kind == contract.SQL, p.Kind == contract.RowCount, p.Clause.Rule != nil:
		p.Reason = "only a query can tell"
		return
	case table.Assumed != "":
		p.Reason = "assumed: " + table.Assumed
	case table.Kind == warehouse.View && len(table.Constraints) == 0:
		p.Reason = "a " + table.KindName + " has no constraints"
	default:
		p.Reason = "the " + table.KindName + " has no such constraint"
	}
	// A constraint proves that there are no failures, which an odd threshold may not accept.
	if status, _ := p.verdict(measured{value: new(big.Rat)}); status != StatusPass {
		return
	}
	for _, constraint := range table.Constraints {
		if !p.promisesSameAs(constraint) {
			continue
		}
		name := "its " + string(constraint.Kind) + " constraint"
		if constraint.Name != "" {
			name = "constraint " + constraint.Name
		}
		switch {
		case table.Assumed != "" && constraint.NotEnforcedReason == "":
			p.Coverage, p.Reason = Enforced, "assumed: dbt declares it and the platform enforces it"
			return
		case table.Assumed != "":
			p.Reason = "assumed: " + constraint.NotEnforcedReason
		case constraint.NotEnforcedReason == "":
			p.Coverage, p.Reason = Enforced, "the warehouse enforces "+name
			return
		default:
			p.Reason = name + " " + constraint.NotEnforcedReason
		}
	}
}

func (p *Planned) promisesSameAs(constraint warehouse.Constraint) bool {
	if constraint.Kind != p.Kind {
		return false
	}
	if p.Kind == contract.Check {
		return constraint.Condition == p.Clause.Expression
	}
	if p.Kind == contract.ForeignKey && !slices.Equal(constraint.Parent, p.parent.table.Path) {
		return false
	}
	// Order doesn't matter, but which column points at which does.
	pairs := func(own, parent []string) []string {
		paired := slices.Clone(own)
		for i := range min(len(own), len(parent)) {
			paired[i] += "\x00" + parent[i]
		}
		slices.Sort(paired)
		return slices.Compact(paired)
	}
	return slices.Equal(pairs(p.own.names, p.parent.names), pairs(constraint.Columns, constraint.ParentColumns))
}

// ResultOrProbe returns the result of a check that needs no SQL, or else the probe
// that tests it. With insist, an enforced check is tested as well.
func (p *Planned) ResultOrProbe(insist bool) (Result, *Probe) {
	switch {
	case p.Coverage == Untestable:
		return Result{Summary: p.Summary, Status: StatusUntestable, Evidence: Evidence{Message: p.Reason}}, nil
	case p.Fault != "":
		return p.Errored(p.Fault), nil
	case p.Kind == contract.Schema:
		return p.judgeSchema(), nil
	case p.Coverage == Enforced && !insist:
		return Result{Summary: p.Summary, Status: StatusEnforced, Evidence: Evidence{Message: strings.TrimSuffix(p.Reason+"; "+p.own.table.DatabaseMismatch, "; ")}}, nil
	}
	return Result{}, &Probe{Planned: p}
}
