// Package checks turns contracts into verdicts, with no I/O of its own:
// NewSuite lists a contract's checks, Plan sets them against the catalog,
// Compile writes the statements, and Statement.Judge reads their answers.
package checks

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// Suite is the checks of one contract on one warehouse. It never changes once made.
type Suite struct {
	// Key identifies the contract's table on its warehouse, across runs.
	Key       string
	Warehouse string
	Dialect   *warehouse.Dialect
	Contract  *contract.Contract
	Checks    []Check
	// Whole is set on a suite that has only some of its contract's checks, and is the one with all.
	Whole *Suite
}

// Only returns the suite with just the checks that keep picks, or nil if that is none.
func (s *Suite) Only(keep func(Check) bool) *Suite {
	part := *s
	part.Whole = cmp.Or(s.Whole, s)
	if part.Checks = slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool { return !keep(c) }); len(part.Checks) == 0 {
		return nil
	}
	return &part
}

// All returns every check of the contract, even if the suite has only some.
func (s *Suite) All() []Check { return cmp.Or(s.Whole, s).Checks }

// ContractHash changes when the contract gains or loses a check.
func (s *Suite) ContractHash() string {
	var ids []string
	for _, check := range s.All() {
		ids = append(ids, check.ID)
	}
	slices.Sort(ids)
	return Digest(ids)
}

// Coverage says who keeps a promise.
type Coverage string

// The coverages.
const (
	Enforced   Coverage = "enforced"
	Tested     Coverage = "tested"
	Untestable Coverage = "untestable"
)

// Summary is what reports say about a check.
type Summary struct {
	ID          string            `json:"id"`
	Contract    string            `json:"contract"`
	Warehouse   string            `json:"warehouse"`
	Table       string            `json:"table"`
	Kind        contract.Kind     `json:"kind"`
	Columns     []string          `json:"columns"`
	Description string            `json:"description"`
	Severity    contract.Severity `json:"severity"`
	Coverage    Coverage          `json:"coverage"`
	Reason      string            `json:"reason"`
	Owners      []string          `json:"owners"`
	Sources     []string          `json:"sources"`
}

// Check is all the clauses of a contract that measure the same thing.
type Check struct {
	Summary
	// Clause has the strictest of their limits, and SQL that is safe to embed.
	Clause contract.Clause
	// Fault says why the check cannot run as it is written.
	Fault string
	// pattern is its rule's, in portable form.
	pattern string
}

// NewSuite lists a contract's distinct checks, its schema check first.
func NewSuite(c *contract.Contract, warehouseName string, d *warehouse.Dialect) *Suite {
	table := d.Path(c.Table)
	s := &Suite{Key: Digest(warehouseName, c.Name, table), Warehouse: warehouseName, Dialect: d, Contract: c}
	schema := contract.Clause{Kind: contract.Schema, Label: "declared columns", Pos: c.Pos}
	places := map[string]int{}
	s.Checks = make([]Check, 0, len(c.Clauses)+1)
	for _, clause := range slices.Insert(slices.Clone(c.Clauses), 0, schema) {
		clause.Severity = cmp.Or(clause.Severity, c.Severity, contract.Error)
		clause.Thresholds = settled(clause)
		// A query that dbt has compiled names its own tables.
		if clause.Measure == "" {
			clause.Untestable = cmp.Or(c.NoTable, clause.Untestable)
		}
		id, source := s.checkID(table, clause), clause.Label+" at "+clause.Pos.String()
		if i, seen := places[id]; seen {
			s.Checks[i].absorb(clause, source)
			continue
		}
		places[id] = len(s.Checks)
		check := Check{Clause: clause, Summary: Summary{
			ID: id, Contract: c.Name, Warehouse: warehouseName, Table: table.String(), Kind: clause.Kind,
			Columns: contract.Texts(clause.Columns), Severity: clause.Severity, Owners: ownersOf(c, clause), Sources: []string{source},
		}}
		check.cleanSQL(d)
		s.Checks = append(s.Checks, check)
	}
	for i := range s.Checks {
		s.Checks[i].Description = describe(d, s.Checks[i].Clause)
	}
	return s
}

// checkID covers all that a clause measures and none of its limits, so that editing a limit keeps its history.
func (s *Suite) checkID(table warehouse.Path, clause contract.Clause) string {
	if clause.Identity != "" {
		return Digest(s.Warehouse, table, clause.Identity)
	}
	d := s.Dialect
	stored := func(column contract.Name) string {
		if column.SQL {
			return d.Normalize(column.Text)
		}
		if d.IgnoresCase {
			return strings.ToLower(column.Text)
		}
		return d.Fold(column)
	}
	var parent warehouse.Path
	columns := make([]string, len(clause.Columns))
	for i, column := range clause.Columns {
		columns[i] = stored(column)
		if clause.Parent != nil && i < len(clause.Parent.Columns) {
			columns[i] += "\x00" + stored(clause.Parent.Columns[i])
		}
	}
	if clause.Parent != nil {
		parent = d.Path(clause.Parent.Table)
	}
	slices.Sort(columns)
	parts := []any{s.Warehouse, table, clause.Kind, columns, parent, d.Normalize(clause.Expression), d.Normalize(clause.Query), d.Normalize(clause.Filter)}
	if rule := clause.Rule; rule != nil {
		parts = append(parts, rule.String(), fmt.Sprint(len(rule.Values), rule.Escaped))
	}
	if oldest := clause.Freshness != nil && clause.Freshness.Oldest; oldest || clause.IfParentPresent || clause.Measure != "" {
		parts = append(parts, fmt.Sprint(oldest, clause.IfParentPresent), d.Normalize(clause.Measure))
	}
	return Digest(parts...)
}

// Digest is short, and the same only for the same parts.
func Digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// absorb merges a twin clause. The stricter of each limit wins.
func (c *Check) absorb(twin contract.Clause, source string) {
	c.Sources = contract.Union(c.Sources, []string{source})
	c.Clause.InDDL = c.Clause.InDDL || twin.InDDL
	c.Clause.Thresholds = append(c.Clause.Thresholds, twin.Thresholds...)
	if twin.Schedule != c.Clause.Schedule {
		c.Clause.Schedule = ""
	}
	if twin.Severity == contract.Error {
		c.Severity, c.Clause.Severity = contract.Error, contract.Error
	}
	if own, other := c.Clause.Freshness, twin.Freshness; own != nil && other != nil {
		shorter := func(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }
		c.Clause.Freshness = &contract.Freshness{
			WarnAfter: shorter(own.WarnAfter, other.WarnAfter), ErrorAfter: shorter(own.ErrorAfter, other.ErrorAfter),
			Zone: cmp.Or(own.Zone, other.Zone), AllowEmpty: own.AllowEmpty && other.AllowEmpty, Oldest: own.Oldest,
		}
	}
}

func ownersOf(c *contract.Contract, clause contract.Clause) []string {
	owners := contract.Union(c.Owners)
	for _, column := range c.Columns {
		if len(column.Owners) > 0 && slices.ContainsFunc(clause.Columns, func(n contract.Name) bool { return strings.EqualFold(n.Text, column.Name.Text) }) {
			owners = contract.Union(owners, column.Owners)
		}
	}
	return owners
}
