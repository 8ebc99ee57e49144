package snowflake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

// Policies are found in DDL and in query plans. No SHOW command lists them, and POLICY_REFERENCES needs a warehouse
// and leaves out those of objects that the role doesn't own.

// maxTablesPerPlan is how many tables and views one statement compiles.
const maxTablesPerPlan = 20

// rowPolicyMark is in a plan wherever a row access policy applies, even through a tag or beneath a view.
const rowPolicyMark = "(+ RowAccessPolicy)"

// limitingPolicies are the kinds of policy that merge small groups, add noise or refuse some queries.
var limitingPolicies = []string{"aggregation", "projection", "join", "privacy"}

// errSomeRowPolicy makes inBatches find out which tables of a batch have the policy.
var errSomeRowPolicy = errors.New("a row access policy applies to some of the tables")

func (d describer) readPolicies(ctx context.Context, tables []*warehouse.Table, all objects) error {
	var unsure []*warehouse.Table
	for _, table := range readable(tables) {
		search := policySearch{describer: d, all: all, table: table, seen: map[*object]bool{}}
		search.visit(table.Path)
		if search.isUnknown {
			addUnknownPolicies(table)
		}
		if (search.isUnknown || search.hasOldTags) && !slices.Contains(table.Caveats, warehouse.RowPolicy) {
			unsure = append(unsure, table)
		}
	}
	return d.inBatches(ctx, unsure, maxTablesPerPlan, d.findRowPolicyInPlan)
}

// policySearch adds to a table the policies in its DDL, and to a view also those in the DDL of all beneath it.
type policySearch struct {
	describer
	all   objects
	table *warehouse.Table
	seen  map[*object]bool

	// isUnknown means that there may be more policies than the DDL shows.
	isUnknown  bool
	hasOldTags bool
}

func (s *policySearch) visit(path warehouse.Path) {
	o := s.all[s.dialect.QuotePath(path)]
	if s.seen[o] {
		return
	}
	s.seen[o] = true
	if o.definition == nil {
		s.isUnknown = true
		return
	}

	// Only a role that may apply policies can learn whether a tag carries one.
	ddl := o.definition
	s.isUnknown = s.isUnknown || o.mayInheritTag || ddl.hasTag() || ddl.hasHiddenSources()
	s.hasOldTags = s.hasOldTags || o.hasOldTags

	if ddl.hasPolicy("access") {
		s.table.AddPolicy(s.rowPolicy("on " + path.String()))
	}
	if ddl.hasPolicy(limitingPolicies...) {
		s.table.AddPolicy(s.queryPolicy(path))
	}
	if ddl.hasPolicy("masking") && o.table == s.table {
		s.table.AddPolicy(s.maskingPolicy(path, ddl.maskedColumns()))
	}

	for _, source := range ddl.sources(path) {
		s.visit(source)
		s.addMasksBeneath(ddl, source)
	}
}

// addMasksBeneath takes a masked column that a view reads to affect all of the columns, since a query can derive any
// column from it, or filter on it.
func (s *policySearch) addMasksBeneath(view *definition, source warehouse.Path) {
	beneath := s.all[s.dialect.QuotePath(source)].definition
	if beneath == nil || !beneath.hasPolicy("masking") {
		return
	}
	if masked := beneath.maskedColumns(); len(masked) == 0 || view.mayRead(masked) {
		s.table.AddPolicy(s.maskingPolicy(source, nil))
	}
}

// findRowPolicyInPlan finds the row access policies that DDL doesn't show. A plan has no mark for a mask.
func (d describer) findRowPolicyInPlan(ctx context.Context, batch []*warehouse.Table) error {
	// Every column is read, so that the optimizer can drop no join from a view.
	selected := "HASH(*)"
	if len(batch) == 1 {
		selected = "*"
	}
	queries := make([]string, len(batch))
	for i, table := range batch {
		queries[i] = "SELECT " + selected + " FROM " + d.dialect.QuotePath(table.Path)
	}

	r, err := d.readMetadata(ctx, "EXPLAIN "+strings.Join(queries, " UNION ALL "))
	hasPolicy := slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Contains(cell, rowPolicyMark) })
	switch {
	case len(batch) > 1 && hasPolicy:
		return errSomeRowPolicy
	case len(batch) == 1 && isRefusal(err):
		addUnknownPolicies(batch[0])
		return nil
	case hasPolicy:
		batch[0].AddPolicy(d.rowPolicy("that applies to " + batch[0].Path.String()))
	}
	return err
}

func addUnknownPolicies(table *warehouse.Table) {
	if !slices.Contains(table.Caveats, warehouse.UnknownPolicies) {
		table.Caveats = append(table.Caveats, warehouse.UnknownPolicies)
	}
}

// A policy's body decides whom it exempts, so none of these has a grant to offer.

func (c *conn) rowPolicy(where string) warehouse.Policy {
	remedy := fmt.Sprintf("make the row access policy %s return TRUE for role %s", where, c.session.role)
	return warehouse.Policy{Kind: warehouse.HidesRows, Remedy: remedy}
}

func (c *conn) maskingPolicy(on warehouse.Path, columns []string) warehouse.Policy {
	remedy := fmt.Sprintf("make each masking policy on %s return the real value for role %s", on, c.session.role)
	return warehouse.Policy{Kind: warehouse.MasksValues, Columns: columns, Remedy: remedy}
}

func (c *conn) queryPolicy(on warehouse.Path) warehouse.Policy {
	remedy := fmt.Sprintf("make the aggregation, projection, join or privacy policy on %s exempt role %s",
		on, c.session.role)
	return warehouse.Policy{Kind: warehouse.LimitsQueries, Remedy: remedy}
}
