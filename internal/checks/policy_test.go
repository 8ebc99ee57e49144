package checks

import (
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

func TestWhatAPolicyVoids(t *testing.T) {
	rows := warehouse.Policy{Kind: warehouse.HidesRows}
	mask := func(columns ...string) warehouse.Policy {
		return warehouse.Policy{Kind: warehouse.MasksValues, Columns: columns}
	}
	const own, parent, answer = "own", "parent", "answer"
	cases := []struct {
		name   string
		clause contract.Clause
		policy warehouse.Policy
		on     string
		// voidsPass and voidsFail are what is wanted.
		voidsPass, voidsFail bool
	}{
		{"hidden rows", contract.Clause{Kind: contract.Unique}, rows, own, true, false},
		{"hidden rows, by the answer", contract.Clause{Kind: contract.NotNull}, rows, answer, true, false},
		{"a count of hidden rows", contract.Clause{Kind: contract.RowCount}, rows, own, true, true},
		{"the newest of hidden rows", contract.Clause{Kind: contract.Fresh}, rows, own, true, true},
		{"a subquery", contract.Clause{Kind: contract.Check, Expression: "k IN (SELECT 1)"}, rows, own, true, true},
		{"a share", contract.Clause{Kind: contract.NotNull, Thresholds: []contract.Threshold{{Unit: contract.Percent}}},
			rows, own, true, true},
		{"hidden children", contract.Clause{Kind: contract.ForeignKey}, rows, own, true, false},
		{"hidden parents", contract.Clause{Kind: contract.ForeignKey}, rows, parent, false, true},
		{"hidden children or parents", contract.Clause{Kind: contract.ForeignKey}, rows, answer, true, true},
		{"a masked parent key", contract.Clause{Kind: contract.ForeignKey}, mask("id"), parent, true, true},
		{"the column masked", contract.Clause{Kind: contract.Unique}, mask("K"), own, true, true},
		{"a field of it masked", contract.Clause{Kind: contract.Unique}, mask("k.zip"), own, true, true},
		{"some column masked", contract.Clause{Kind: contract.Unique}, mask(), own, true, true},
		{"another column masked", contract.Clause{Kind: contract.Unique}, mask("key"), own, false, false},
		{"a masked filter", contract.Clause{Kind: contract.Unique, Filter: "x>0"}, mask("x"), own, true, true},
		{"a quoted name", contract.Clause{Kind: contract.Check, Expression: `"a b">0`}, mask("a b"), own, true, true},
		{"a count beneath a mask", contract.Clause{Kind: contract.RowCount}, mask(), answer, true, true},
		{"a query", contract.Clause{Kind: contract.SQL, Query: "select *"}, mask("x"), own, true, true},
		{"aggregation", contract.Clause{Kind: contract.Unique}, warehouse.Policy{Kind: warehouse.LimitsQueries},
			own, true, true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			p := &Probe{Planned: &Planned{Check: Check{Summary: Summary{Kind: c.clause.Kind}, Clause: c.clause}}}
			p.own.table = &warehouse.Table{Columns: []warehouse.Column{{Name: "a b"}}}
			p.own.addResolved("k", "t.k", warehouse.Type{})
			if c.clause.Kind == contract.ForeignKey {
				p.parent.table = &warehouse.Table{}
				p.parent.addResolved("(lower(id))", "(lower(id))", warehouse.Type{})
			}
			var row warehouse.Answer
			switch c.on {
			case own:
				p.own.table.AddPolicy(c.policy)
			case parent:
				p.parent.table.AddPolicy(c.policy)
			case answer:
				row.AddPolicy(c.policy)
			}

			// More rows could turn a warning into a failure, as they could a pass.
			voids := map[Status]bool{StatusPass: c.voidsPass, StatusFail: c.voidsFail}
			if c.on != parent {
				voids[StatusWarn] = c.voidsPass
			}
			for status, want := range voids {
				if got := p.underPolicies(Result{Status: status}, row); (got.Status == StatusError) != want {
					t.Errorf("a %s became %s", status, got.Status)
				}
			}
		})
	}
}
