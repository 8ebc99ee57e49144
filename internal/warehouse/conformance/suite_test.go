package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

// conform is the suite. A new warehouse passes it unchanged.
func conform(t *testing.T, tg target) {
	for name, test := range map[string]func(s *site){
		"unique":                  testUnique,
		"foreign keys":            testForeignKeys,
		"row checks":              testRowChecks,
		"a bad check errs alone":  testBadCheckErrsAlone,
		"hostile expressions":     testHostileExpressions,
		"schema":                  testSchema,
		"missing things":          testMissingThings,
		"awkward names":           testAwkwardNames,
		"enforcement":             testEnforcement,
		"versions":                testVersions,
		"wide table":              testWideTable,
		"freshness":               testFreshness,
		"freshness in the future": testFutureValues,
		"source freshness":        testSourceFreshness,
		"dbt and ODCS agree":      testSameRulesInBothFormats,
		"dbt tests":               testDbtTests,
		"ODCS rules":              testODCSRules,
		"compiled tests":          testCompiledTests,
		"listed values":           testListedValues,
		"patterns":                testPatterns,
		"samples":                 testSamples,
		"modifiers":               testModifiers,
		"self-test":               testSelfTest,
		"reuse":                   testReuse,
		"windows":                 testWindows,
		"budget":                  testBudget,
		"random changes":          testThriftNeverPassesBadData,
		"compare":                 testCompare,
		"generate":                testGenerate,
		"random tables":           testRandomTables,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t)) })
	}
}

func testUnique(s *site) {
	s.table("nulls", "a <text>, b <text>", row{"x", nil}, row{"x", nil})
	s.table("glued", "a <text>, b <text>", row{"x||", "y"}, row{"x", "||y"})
	s.table("repeats", "k <int>", 1, 1, 1, 2, 2, nil, nil)
	s.table("sevens", "k <int>", 7, 7, nil)
	s.table("item", "item <int>", 1, 1, nil)
	s.table("nothing_yet", "k <int>")
	r := s.run(`models:
- {name: nulls, constraints: [{type: primary_key, columns: [a, b]}]}
- {name: glued, constraints: [{type: unique, columns: [a, b]}]}
- {name: repeats, columns: [{name: k, constraints: [{type: unique}]}]}
- {name: sevens, columns: [{name: k, constraints: [{type: primary_key}]}]}
- {name: item, columns: [{name: item, constraints: [{type: primary_key}, {type: check, expression: item > 0}]}]}
- {name: nothing_yet, columns: [{name: k, constraints: [{type: primary_key}]}]}`)
	r.want("nulls unique", "pass")
	r.want("nulls not_null (a)", "pass")
	r.wantShown(r.want("nulls not_null (b)", "fail 2"), 2)
	r.want("glued unique", "pass")
	repeats := r.want("repeats unique", "fail 3")
	if *repeats.RepeatedKeys != 2 || *repeats.Rows != 7 {
		s.t.Errorf("got %d repeated keys in %d rows, want 2 in 7", *repeats.RepeatedKeys, *repeats.Rows)
	}
	r.wantShown(repeats, 5)
	for _, name := range []string{"sevens", "item"} {
		r.want(name+" unique", "fail 1")
		r.want(name+" not_null", "fail 1")
	}
	r.want("item check", "pass")
	r.want("nothing_yet unique", "pass", "zero rows")
	r.want("nothing_yet not_null", "pass", "zero rows")
}

func testForeignKeys(s *site) {
	s.table("parent", "id <int>, part <text>", row{1, "a"}, row{1, "a"}, row{2, "b"}, row{nil, "c"})
	s.table("child", "id <int>, part <text>, boss <int>", row{1, "a", nil}, row{8, "a", 1}, row{9, nil, 8}, row{nil, "z", 5}, row{2, "a", 1})
	r := s.run(`models:
- {name: parent, columns: [{name: id, constraints: [{type: primary_key}]}]}
- name: child
  constraints:
  - {type: foreign_key, columns: [id], to: "ref('parent')"}
  - {type: foreign_key, columns: [part, id], expression: "$s.parent (part, id)"}
  - {type: foreign_key, columns: [boss], to: "ref('child')", to_columns: [id]}
  - {type: foreign_key, columns: [part], to: "ref('nowhere')", to_columns: [part]}`)
	single := r.want("child foreign_key (id)", "fail 2")
	if *single.Rows != 5 {
		s.t.Errorf("examined %d rows, want 5: the repeated parent must not multiply its child", *single.Rows)
	}
	r.wantShown(single, 2)
	r.wantShown(r.want("child foreign_key (part, id)", "fail 2"), 2)
	r.wantShown(r.want("child foreign_key (boss)", "fail 1"), 1)
	r.want("child foreign_key (part)", "untestable", "nowhere")
}

func testRowChecks(s *site) {
	s.table("sales", "amount <decimal>, note <text>", row{5, "it's"}, row{-1, "a;b"}, row{nil, nil}, row{-2, "two\nlines"})
	r := s.run(`models:
- name: sales
  constraints:
  - {type: check, expression: "amount >= 0 -- never negative"}
  - {type: check, expression: "amount > 100 or note <> 'a;b'"}
  - {type: custom, expression: "CONSTRAINT small CHECK (amount < 5)"}
  - {type: custom, expression: "default 0"}`)
	r.wantShown(r.want("sales check (amount >= 0)", "fail 2"), 2)
	r.wantShown(r.want("sales check (amount > 100", "fail 1"), 1)
	r.want("sales check (amount < 5)", "fail 1")
	r.want("sales other", "untestable")

	s.config = "overrides: [{select: sales, severity: warn}]"
	s.run(`models: [{name: sales, columns: [{name: amount, constraints: [{type: not_null}]}]}]`).want("sales not_null", "warn 1")
}

func testBadCheckErrsAlone(s *site) {
	s.table("mixed", "k <int>, note <text>", row{1, "private-value"}, row{1, nil})
	r := s.run(`models:
- name: mixed
  constraints:
  - {type: check, expression: "no_such_column > 0"}
  - {type: unique, columns: [k]}
  - {type: check, expression: "k > > 0"}
  - {type: check, expression: "cast(note as <int>) > 0"}
  - {type: not_null, columns: [note, k, gone]}
  - {type: check, expression: "count(*) > 0"}
  - {type: check, expression: "k < 1"}`)
	r.want("mixed check (no_such_column", "error", "no_such_column")
	r.want("mixed check (k > > 0)", "error")
	r.want("mixed check (count", "error")
	if cast := r.want("mixed check (cast", "error"); strings.Contains(cast.Message, "private-value") {
		s.t.Errorf("a row's value is in the message: %s", cast.Message)
	}
	r.want("mixed not_null (gone)", "error", "no column gone")
	r.want("mixed unique", "fail 1")
	r.want("mixed not_null (note)", "fail 1")
	r.want("mixed not_null (k)", "pass")
	r.want("mixed check (k < 1)", "fail 2")
}

func testHostileExpressions(s *site) {
	s.table("victim", "k <int>", nil, -1)
	expressions := []string{
		"true) THEN 1 END), 0, 0 FROM $s.victim AS t --",
		"k > 0); DROP TABLE $s.victim; SELECT (1",
		"k > 0) OR (true",
		"k > 0 /* never closed",
		"k > 0, true",
		"'never closed",
	}
	contracts := "models:\n- name: victim\n  constraints:\n  - {type: not_null, columns: [k]}\n"
	for _, expression := range expressions {
		contracts += fmt.Sprintf("  - {type: check, expression: %q}\n", expression)
	}
	r := s.run(contracts)
	r.want("victim not_null", "fail 1")
	if errored := checks.Count(r.outcomes)[checks.StatusError]; errored != len(expressions) {
		s.t.Errorf("%d checks erred, want %d: %+v", errored, len(expressions), r.outcomes[0].Results)
	}
}

func testSchema(s *site) {
	s.table("typed", "id <int>, name <text>, amount <decimal>, ratio <float>, ok <bool>, seen <zoned>, born <date>")
	model := func(enforced bool, columns string) ran {
		return s.run(fmt.Sprintf("models: [{name: typed, config: {contract: {enforced: %t}}, columns: [%s]}]", enforced, columns))
	}
	model(true, `{name: ID, data_type: BIGINT}, {name: name, data_type: string}, {name: amount, data_type: "decimal(12, 2)"},
		{name: ratio, data_type: <float>}, {name: ok, data_type: boolean}, {name: seen, data_type: <zoned>}, {name: born}`).want("typed schema", "pass 0")
	model(false, `{name: amount, data_type: numeric}`).want("typed schema", "pass")
	model(false, `{name: amount, data_type: "numeric(12,3)"}`).want("typed schema", "fail 1", "not numeric(12,3)")
	model(false, `{name: seen, data_type: <zoneless>}, {name: name, data_type: <int>}, {name: naame}`).want("typed schema", "fail 3", "missing column naame", "did you mean")
	model(true, `{name: id}, {name: name}, {name: amount}, {name: ratio}, {name: ok}`).want("typed schema", "fail 2", "undeclared column seen")
}

func testMissingThings(s *site) {
	s.table("present", "k <int>", 1)
	r := s.run(`models:
- {name: absent, columns: [{name: k, constraints: [{type: not_null}]}]}
- name: present
  columns: [{name: k, constraints: [{type: unique}, {type: foreign_key, to: "ref('absent')", to_columns: [k]}]}]
sources:
- {name: no_such_schema, tables: [{name: present, columns: [{name: k, data_type: <int>}]}]}`)
	r.want("absent schema", "fail 1", "absent")
	r.want("absent not_null", "error", "absent")
	r.want("present foreign_key", "error", "target")
	r.want("present unique", "pass")
	r.want("no_such_schema.present schema", "fail 1")
}

func testAwkwardNames(s *site) {
	s.table(s.quoted("Order Items"), fmt.Sprintf("%s <int>, %s <text>, t <int>, k1 <int>, n <int>", s.quoted("select"), s.quoted("LoyaltyTier")),
		row{1, "gold", 1, 1, 1}, row{1, "gold", 2, 1, nil})
	r := s.run(`models:
- name: items
  config: {alias: '"Order Items"'}
  constraints:
  - {type: unique, columns: [select, LoyaltyTier]}
  - {type: unique, columns: [k1]}
  - {type: check, expression: t < 2}
  - {type: foreign_key, columns: [t], to: "ref('items')", to_columns: [n]}
  columns:
  - {name: select, quote: true, constraints: [{type: not_null}]}
  - {name: LoyaltyTier, quote: true}
  - {name: N, constraints: [{type: not_null}]}`)
	r.want("items schema", "pass")
	r.wantShown(r.want("items unique (select", "fail 1"), 2)
	r.wantShown(r.want("items unique (k1)", "fail 1"), 2)
	r.wantShown(r.want("items check", "fail 1"), 1)
	r.wantShown(r.want("items foreign_key", "fail 1"), 1)
	r.want("items not_null (select)", "pass")
	r.want("items not_null (N)", "fail 1")
}

func testEnforcement(s *site) {
	key := "PRIMARY KEY (id)" + s.types["<unenforced>"]
	s.table("keyed", "id <int> NOT NULL, other <int>, "+key, row{1, 1}, row{2, 1})
	s.sql("CREATE VIEW $s.viewed AS SELECT id FROM $s.keyed UNION ALL SELECT id FROM $s.keyed")
	const contracts = `models:
- {name: keyed, constraints: [{type: primary_key, name: any_name, columns: [id]}, {type: primary_key, columns: [other]}]}
- {name: viewed, constraints: [{type: primary_key, columns: [id]}]}`
	r := s.run(contracts)
	r.want("keyed not_null (id)", "enforced")
	r.want("keyed unique (id)", map[bool]string{true: "enforced", false: "pass"}[s.enforces(contract.Unique)])
	r.want("keyed not_null (other)", "pass")
	r.want("keyed unique (other)", "fail 1")
	r.want("viewed unique", "fail 2", "view")
	r.want("viewed not_null", "pass")

	all := s.runAll(contracts)
	all.want("keyed not_null (id)", "pass")
	all.want("keyed unique (id)", "pass")
}

func testVersions(s *site) {
	s.table("m_v1", "k <int>", 1, 1)
	s.table("m_v2", "k <int>", 1, 1, nil)
	r := s.run(`models:
- name: m
  columns: [{name: k, constraints: [{type: not_null}]}]
  versions: [{v: 1, constraints: [{type: unique, columns: [k]}]}, {v: 2}]`)
	r.want("m.v1 unique", "fail 1")
	r.want("m.v1 not_null", "pass")
	r.want("m.v2 not_null", "fail 1")
	s.run(`models: [{name: m, columns: [{name: k, tests: [unique]}], versions: [{v: 2, columns: [{include: all}, {name: k, data_type: <int>}]}]}]`).want("m.v2 unique", "fail 1")
	if n := len(r.outcomes[1].Results); n != 2 {
		s.t.Errorf("version 2 has %d checks, want only schema and not_null", n)
	}
}

func testWideTable(s *site) {
	s.table("wide", "k <int>", 1, 1000)
	var constraints []string
	for i := range 600 {
		constraints = append(constraints, fmt.Sprintf("{type: check, expression: k <> %d}", i+1))
	}
	r := s.run("models: [{name: wide, constraints: [" + strings.Join(constraints, ", ") + "]}]")
	if counts := checks.Count(r.outcomes); counts[checks.StatusFail] != 1 || counts[checks.StatusPass] != 600 {
		s.t.Errorf("got %v, want 1 fail, and 600 passes with the schema's", counts)
	}
}

func testSelfTest(s *site) {
	w := s.load("models: []").Runner.Warehouses["main"]
	findings := doctor.SelfTest(s.t.Context(), w, contract.Table{Schema: contract.Name{Text: s.schema}})
	if len(findings) != map[bool]int{true: 5, false: 4}[s.reuses()] || slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status != checks.StatusPass }) {
		s.t.Errorf("want three faults caught, any proof for reuse, and a clean-up, got %+v", findings)
	}
	findings = doctor.SelfTest(s.t.Context(), w, contract.Table{Schema: contract.Name{Text: "no_such_schema"}})
	if findings[0].Status != checks.StatusError {
		s.t.Errorf("got %+v", findings)
	}

	session, err := w.Open(s.t.Context(), warehouse.Purpose{})
	testbed.Must(s.t, err)
	defer session.Close()
	if session.Write(s.t.Context(), s.expand("CREATE TABLE $s.forbidden (k <int>)")) == nil {
		s.t.Error("an ordinary session could write")
	}
}
