package conformance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

// A large table gets other statements, which must give the same results as the plain ones.
func TestPostgresLargeTables(t *testing.T) {
	server := testbed.StartPostgres(t)
	tg := postgresThrough(server, server.DSN("postgres"))
	for name, test := range map[string]func(*site){
		"orphans": testLargeOrphans,
		"filter":  testLargeFilter,
		"keys":    testLargeKeys,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t)) })
	}
}

// estimate makes the catalog say that a table has some number of rows.
func (s *site) estimate(table string, rows int) {
	s.sql(fmt.Sprintf("UPDATE pg_class SET reltuples = %d WHERE oid = '$s.%s'::regclass", rows, table))
}

// statements returns the SQL that a run would send first.
func (s *site) statements(contracts string) (sql []string) {
	p := s.load(contracts)
	session, catalog, err := p.Runner.Warehouses["main"].Connect(s.t.Context(), warehouse.Purpose{}, p.Suites)
	testbed.Must(s.t, err)
	defer session.Close()

	var probes []*checks.Probe
	for _, step := range checks.Prepare(p.Suites[0], catalog, checks.PrepareOptions{Now: now}) {
		if step.Probe != nil {
			probes = append(probes, step.Probe)
		}
	}
	for _, statement := range checks.Compile(probes) {
		sql = append(sql, statement.SQL)
	}
	return sql
}

const childOfParent = `models:
- {name: child, constraints: [{type: foreign_key, columns: [k], expression: parent (k)}]}`

func testLargeOrphans(s *site) {
	tests := map[string]struct{ parents, children []any }{
		"no gap":              {[]any{3, 1, 2}, []any{1, 3, 3, nil}},
		"outside the range":   {[]any{-1, 0, 1}, []any{-2, -1, 1, 2, 2, nil}},
		"a gap":               {[]any{1, 3}, []any{1, 2, 2, 3, 4}},
		"a repeat hides it":   {[]any{1, 1, 3}, []any{1, 2, 3}},
		"a NULL hides it":     {[]any{1, nil, 3}, []any{2, nil}},
		"a repeat and no gap": {[]any{1, 1, 2, nil}, []any{1, 1, 3}},
		"no parent":           {nil, []any{1, nil}},
		"only NULL parents":   {[]any{nil}, []any{0, nil}},
		"no child":            {[]any{1, 2}, nil},
		"no child and a gap":  {[]any{1, 3}, nil},
		"the widest range":    {[]any{math.MinInt64, math.MaxInt64}, []any{0, math.MaxInt64}},
	}
	s.table("parent", "k bigint")
	s.table("child", "k bigint, low int DEFAULT 7")
	s.estimate("child", 1e6)
	if sql := s.statements(childOfParent)[0]; !strings.Contains(sql, "gapless") {
		s.t.Fatalf("the statement doesn't look for a range:\n%s", sql)
	}

	for name, test := range tests {
		s.sql("DELETE FROM $s.parent; DELETE FROM $s.child")
		s.insert("parent", test.parents...)
		s.insert("child", test.children...)
		s.estimate("child", 1e6)

		orphans := 0
		for _, key := range test.children {
			if key != nil && !slices.Contains(test.parents, key) {
				orphans++
			}
		}
		result := s.run(childOfParent).want("child foreign_key", verdictFor(orphans))
		if result.Rows == nil || *result.Rows != int64(len(test.children)) {
			s.t.Errorf("%s: got %q, want %d rows", name, result.Message, len(test.children))
		}
	}
}

func testLargeFilter(s *site) {
	s.table("parent", "k int", 1, 2, 3)
	s.table("child", "k bigint, low int", row{2, 1}, row{4, 1}, row{9, 0})
	s.estimate("child", 1e6)
	const contracts = `models:
- {name: parent}
- name: child
  columns:
  - name: k
    data_tests: [{relationships: {to: "ref('parent')", field: k, config: {where: "low % 2 = 1"}}}]`
	s.run(contracts).want("child foreign_key", "fail 1", "1 of 2 rows")
	s.sql("DELETE FROM $s.parent WHERE k = 2")
	s.run(contracts).want("child foreign_key", "fail 2", "2 of 2 rows")
}

func testLargeKeys(s *site) {
	s.sql(`CREATE TABLE $s.keys AS SELECT (i % 50)::smallint AS store, i / 50 AS receipt
		FROM generate_series(0, 49999) i; ANALYZE $s.keys`)
	const contracts = "models: [{name: keys, constraints: [{type: unique, columns: [store, receipt]}]}]"
	if sql := s.statements(contracts)[0]; !strings.Contains(sql, `t."receipt" * `) {
		s.t.Errorf("the rows are in the order of receipt, which should lead the key:\n%s", sql)
	}
	s.run(contracts).want("keys unique", "pass", "50,000 rows")
	s.insert("keys", row{7, 7}, row{nil, 7}, row{nil, 7})
	s.run(contracts).want("keys unique", "fail 1")

	// No pair overflows, and the two that are packed alike pass the exact count.
	const low, high = math.MinInt32, math.MaxInt32
	s.table("ends", "a int, b int", row{low, low}, row{high, high}, row{0, high}, row{1, low})
	s.run("models: [{name: ends, constraints: [{type: unique, columns: [a, b]}]}]").want("ends unique", "pass")
}
