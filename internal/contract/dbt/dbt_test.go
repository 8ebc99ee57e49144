package dbt

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

func contractsByName(p *Project) map[string]*contract.Contract {
	contracts := map[string]*contract.Contract{}
	for _, c := range p.Contracts(nil, true) {
		contracts[c.Name] = c
	}
	return contracts
}

func readShopManifest(t *testing.T, manifest string) map[string]*contract.Contract {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/shop/manifests/" + manifest + ".json")
	if err != nil {
		t.Fatal(err)
	}
	problems := &problem.List{}
	contracts := contractsByName(ReadManifest(manifest, data, problems))
	if len(problems.All()) > 0 {
		t.Fatal(problems.All())
	}
	return contracts
}

func readPropertyText(text string) (map[string]*contract.Contract, []problem.Problem) {
	problems := &problem.List{}
	file, _ := document.ParseYAML("m.yml", []byte(text), problems)
	target := Target{Home: contract.Table{Schema: contract.Name{Text: "marts"}}}
	contracts := contractsByName(ReadProperties(slices.Values([]*document.Value{file}), target, problems))
	return contracts, problems.All()
}

func foreignKeys(c *contract.Contract) (keys []string) {
	for _, clause := range c.Clauses {
		if clause.Kind == contract.ForeignKey && clause.Origin.IsDBTConstraint() {
			target := "unresolved"
			if clause.Parent != nil {
				target = fmt.Sprint(clause.Parent.Table, contract.Texts(clause.Parent.Columns))
			}
			keys = append(keys, target)
		}
	}
	return keys
}

func assertPrintsAs(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// A manifest holds ref() after parse, relations after a build, and both after a partial run.
func TestForeignKeysResolveInEveryStateOfTheManifest(t *testing.T) {
	for _, manifest := range []string{"postgres.parse", "postgres.run-selected", "postgres.build"} {
		contracts := readShopManifest(t, manifest)
		assertPrintsAs(t, manifest, foreignKeys(contracts["orders"]),
			"[shop.analytics_marts.customers_v2 [customer_id] shop.raw.countries [code]]")
		assertPrintsAs(t, manifest, foreignKeys(contracts["line_refunds"]),
			"[shop.analytics_marts.order_lines [order_id line_no] shop.analytics_marts.customers [customer_id]]")
		assertPrintsAs(t, manifest, foreignKeys(contracts["order_lines"]),
			"[shop.analytics_marts.fct_orders [order_id]]")
		assertPrintsAs(t, manifest, foreignKeys(contracts["customers.v1"]), "[shop.raw.countries [code]]")
	}
}

func TestManifestOwnersLineageAndNames(t *testing.T) {
	contracts := readShopManifest(t, "snowflake.parse")
	assertPrintsAs(t, "meta and group", contracts["orders"].Owners,
		"[orders-oncall@example.com Sales Analytics sales-data@example.com]")
	assertPrintsAs(t, "a list of addresses", contracts["line_refunds"].Owners,
		"[Finance Data fin-data@example.com fin-oncall@example.com]")
	assertPrintsAs(t, "a source", contracts["raw.orders"].Owners, "[ingest@example.com]")

	events := contracts["raw.events"].Table
	assertPrintsAs(t, "the adapter's quoting", events, "shop.raw.Events")
	assertPrintsAs(t, "quoted parts", []bool{events.Schema.Quoted, events.Name.Quoted}, "[false true]")

	notes := contracts["order_notes"]
	assertPrintsAs(t, "no contract, but constraints", notes.HasPromises() && !notes.Closed, true)
	assertPrintsAs(t, "a disabled model", contracts["retired"], "<nil>")

	downstream := contracts["raw.orders"].Node.Downstream()
	i := slices.IndexFunc(downstream, func(c contract.Consumer) bool { return c.Name == "revenue_board" })
	if i < 0 || downstream[i].Kind != "dashboard" {
		t.Errorf("the dashboard is missing from %v", downstream)
	}
}

func TestBrokenManifests(t *testing.T) {
	const head = `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v%d.json"},` +
		"\n" + `"nodes": %s`
	const node = `{"model.p.m": {"resource_type": "model", "name": "m", "constraints": [{"type": "check"}]}}}`
	for text, want := range map[string]string{
		fmt.Sprintf(head, 12, `{"model.p.m": {`): "ends too early",
		fmt.Sprintf(head, 12, `[]}`):             "m.json:2: not a valid manifest",
		fmt.Sprintf(head, 7, `{}}`):              "v7 is too old",
		fmt.Sprintf(head, 20, `null}`):           "warning: manifest schema v20",
		fmt.Sprintf(head, 9, node):               "m.json:2 (model.p.m): warning: a check constraint has no expression",
	} {
		problems := &problem.List{}
		ReadManifest("m.json", []byte(text), problems)
		if !strings.Contains(fmt.Sprint(problems.All()), want) {
			t.Errorf("got %v, want %s", problems.All(), want)
		}
	}
}

func TestForeignKeySpellings(t *testing.T) {
	for spelling, want := range map[string]string{
		`to: "ref('p')", to_columns: [x]`:                      "marts.p_v10 [x]",
		`to: "{{ ref('p', v=2) }}"`:                            "marts.old [id]",
		`to: 'ref("p", version="2")', to_columns: x`:           "marts.old [x]",
		`to: "source('raw', 'c')", to_columns: [x]`:            "landing.countries [x]",
		`to: '"db"."s"."b"', to_columns: [x]`:                  "db.s.b [x]",
		"to: \"`my-project.s.b`\", to_columns: [x]":            "my-project.s.b [x]",
		`expression: "REFERENCES other (x) ON DELETE CASCADE"`: "marts.other [x]",
		`expression: "countries(x)"`:                           "landing.countries [x]",
		`expression: "{{ ref('p') }} (x)"`:                     "marts.p_v10 [x]",
		`expression: "{{ my_macro() }}.t (x)"`:                 "unresolved",
		`to: "ref('p', v=3)"`:                                  "unresolved",
		`to: "ref(name)"`:                                      "unresolved",
		`name: no_target`:                                      "unresolved",
	} {
		contracts, problems := readPropertyText(`
sources: [{name: raw, schema: landing, tables: [{name: c, identifier: countries}]}]
models:
- name: p
  columns: [{name: id, constraints: [{type: primary_key}]}]
  versions: [{v: 2, config: {alias: old}}, {v: 10}]
- {name: child, columns: [{name: k, constraints: [{type: foreign_key, ` + spelling + `}]}]}`)
		assertPrintsAs(t, spelling, foreignKeys(contracts["child"]), []string{want})
		assertPrintsAs(t, spelling+" warns", len(problems) == 1 && problems[0].Warning, want == "unresolved")
	}
}

func TestCustomConstraints(t *testing.T) {
	for text, want := range map[string]string{
		"check (a in (1, 2))":                       "[a in (1, 2)] ",
		"default 0 constraint c CHECK(a > 0)":       "[a > 0] default 0",
		"check (a <> ')'), check (b > 0)":           "[a <> ')' b > 0] ",
		"check (`a` > 0)":                           "[`a` > 0] ",
		"check (a > (0)":                            "[(a > (0)] ",
		"comment 'check (this)'":                    "[] comment 'check (this)'",
		"with masking policy p using (check_digit)": "[] with masking policy p using (check_digit)",
	} {
		conditions, rest := cutChecks(text)
		assertPrintsAs(t, text, fmt.Sprint(conditions, " ", rest), want)
	}
}

func FuzzReferences(f *testing.F) {
	seeds := []string{"ref('a', v=2)", "source('a','b') (c, d)", `"a"."b" ("c")`, "`a.b.c`", "constraint c check (a)"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if target := parseKeyTarget("", nil, text); target.ref.name != "" && target.table.Name.Text != "" {
			t.Fatalf("%q is both a resource and a table", text)
		}

		conditions, rest := cutChecks(text)
		// Comments and the names of constraints are dropped on purpose.
		mayDropText := strings.ContainsAny(text, "-/#") || strings.Contains(strings.ToLower(text), "constraint")
		lostText := strings.Contains(text, "x") && !strings.Contains(fmt.Sprint(conditions, rest), "x")
		if lostText && !mayDropText {
			t.Fatalf("part of %q was dropped", text)
		}
	})
}

func TestSnapshotTargetsAndZonesOfFilteredSources(t *testing.T) {
	contracts, problems := readPropertyText(`
snapshots: [{name: snap, config: {target_schema: snaps}}]
sources:
- name: raw
  tables:
  - name: t
    loaded_at_field: ts
    freshness: {error_after: {count: 6, period: hour}, filter: ok}
    meta: {contractd: {freshness: {column: ts, timezone: Asia/Tokyo, error_after: 24h}}}`)
	assertPrintsAs(t, "problems", problems, "[]")
	assertPrintsAs(t, "a snapshot's own schema", contracts["snap"].Table, "snaps.snap")
	var zones []string
	for _, clause := range contracts["raw.t"].Clauses {
		zones = append(zones, clause.Freshness.Zone.String())
	}
	assertPrintsAs(t, "zones", zones, "[Asia/Tokyo Asia/Tokyo]")
}
