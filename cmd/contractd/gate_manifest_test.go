package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// These tests are about what dbt's everyday commands do to the manifest.

const exceedCredit = "UPDATE analytics.customers SET credit = 1"

func TestCompiledSQLIsRemembered(t *testing.T) {
	p := newPipeline(t)
	p.sql(exceedCredit)
	wantEqual(t, "after a build", p.run(1).withStatus("fail"), "totals sql")

	for _, command := range []string{"run", "parse"} {
		p.dbt(command)
		wantEqual(t, "after dbt "+command, p.run(1).withStatus("fail"), "totals sql")
	}
	wantText(t, p.cli(1, "run"), "singular test (as compiled on 20")
	wantText(t, p.cli(0, "plan", "--sql"), "t.total > c.credit")

	edits := map[string][]string{
		"the test":         {"select t.customer_id", "select t.total"},
		"its macro":        {"{{ value }} > {{ limit }}", "{{ value }} >= {{ limit }}"},
		"one of its table": {`\"customers\"`, `\"clients\"`},
	}
	p.sql("CREATE VIEW analytics.clients AS SELECT * FROM analytics.customers")
	for what, edit := range edits {
		p.dbt("parse", edit...)
		wantEqual(t, "after an edit to "+what, p.run(0).withStatus("untestable"), "totals other")
	}

	p.dbt("parse", "sum(amount)", "sum(2 * amount)")
	wantEqual(t, "after an edit to its model", p.run(1).withStatus("fail"), "totals sql")
}

func TestSQLThatHoldsMoreThanItsSourceIsForgotten(t *testing.T) {
	p := newPipeline(t)
	wantKept := func(isKept bool, edits ...string) {
		t.Helper()
		p.dbt("parse", edits...)
		wantEqual(t, fmt.Sprint("kept with ", edits), p.run(0).withStatus("untestable") == "", isKept)
	}
	compileWith := func(call string) []string {
		edit := []string{"{{ value }} >", "{{ " + call + " and value }} >"}
		p.dbt("build", edit...)
		p.run(0)
		return edit
	}

	wantKept(false, compileWith("run_started_at")...)
	wantKept(false, compileWith("run_query('select 1')")...)

	readsColumns := compileWith("adapter.get_columns_in_relation(this)")
	wantKept(true, readsColumns...)
	wantKept(false, append(readsColumns, "sum(amount)", "sum(2 * amount)")...)

	readsVar := compileWith("var('limit')")
	wantKept(true, readsVar...)
	// The time is after that of any manifest here, whatever the clock says.
	later := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	testbed.Must(t, os.Chtimes(p.write("dbt_project.yml", "name: pipeline"), later, later))
	wantKept(false, readsVar...)
}

func TestTheDaemonRemembersCompiledSQL(t *testing.T) {
	p := newPipeline(t)
	daemon := serve(t, p.config)
	daemon.await("run finished", 1)
	p.sql(exceedCredit)

	p.dbt("run")
	daemon.await(`"reloaded"`, 1)
	daemon.want(200, `"verdict":"fail"`, "POST", "/api/v1/runs?wait=true", "")
	daemon.stop()

	daemon = serve(t, p.config)
	daemon.want(200, `"verdict":"fail"`, "POST", "/api/v1/runs?wait=true", "")
	p.wantHooks("opened totals")
}

func TestAManifestOfAnotherTargetIsRefused(t *testing.T) {
	p := newPipeline(t)
	p.build("dbt_dev", "CREATE SCHEMA %[1]s;"+buildCustomers+buildOrders+buildTotals)
	wantRefusal := func() {
		t.Helper()
		_, stderr := contractd(t, 2, "run", "-c", p.config)
		wantText(t, stderr, "manifest.json:1", "postgres.dbt_dev", "postgres.analytics", "dbt compile --target prod")
	}

	p.dbt("dev")
	wantRefusal()

	// With its own naming, a project may build anywhere but where another target does.
	ownNaming := []string{`"macros":{`, `"macros":{"macro.pipeline.generate_schema_name":{},`}
	p.dbt("dev", ownNaming...)
	wantRefusal()

	// That holds even if it builds most of its tables in one schema for every target.
	mostlyShared := func(schema string) []string {
		edits := slices.Clone(ownNaming)
		for _, name := range []string{"customers", "orders"} {
			edits = append(edits, `"schema":"`+schema+`","name":"`+name+`"`, `"schema":"shared","name":"`+name+`"`)
		}
		return edits
	}
	p.dbt("dev", mostlyShared("dbt_dev")...)
	wantRefusal()

	// With no profile, the target's first manifest says where it builds.
	withoutProfile := fmt.Sprintf("type: postgres, dsn: %q", p.warehouse.DSN("postgres"))
	p.configure(withoutProfile+", target: prod", "")
	p.dbt("build", mostlyShared("analytics")...)
	p.run(0)
	p.dbt("dev", mostlyShared("dbt_dev")...)
	wantRefusal()
	p.dbt("build")
	p.run(0)
	p.dbt("dev")
	wantRefusal()

	p.config = p.editedConfig("moved.yaml", "[target/manifest.json]", "[{path: target/manifest.json, schema: dbt_dev}]")
	wantEqual(t, "where the config says so", fmt.Sprint(p.run(0).Schemas), "[postgres.dbt_dev]")

	// A config that states no target takes any.
	for _, keys := range []string{withoutProfile, "dbt_profile: pipeline"} {
		p.configure(keys, "")
		p.dbt("build")
		wantText(t, p.cli(0, "run"), "Schema checked: postgres.analytics")
		p.dbt("dev")
		wantText(t, p.cli(0, "run", "--format", "markdown"), "Schema checked: `postgres.dbt_dev`")
	}
}

func TestTheDaemonKeepsItsTarget(t *testing.T) {
	p := newPipeline(t)
	p.sql("INSERT INTO analytics.customers VALUES (1, 100)")
	daemon := serve(t, p.config)
	p.wantHooks("opened customers")

	p.dbt("dev")
	p.wantHooks("opened customers, opened")
	daemon.want(200, `"schemas":["postgres.analytics"]`, "POST", "/api/v1/runs?wait=true", "")

	p.dbt("run")
	p.wantHooks("opened customers, opened, resolved")
	daemon.want(200, `"untestable":0`, "POST", "/api/v1/runs?wait=true", "")
	p.wantHooks("opened customers, opened, resolved")
}

func TestStrict(t *testing.T) {
	p := newPipeline(t)
	p.dbt("parse")
	wantText(t, p.cli(0, "run", "-q"), "1 test could not be run:\n  1 on totals: ", "dbt compile")

	junit := filepath.Join(p.dir, "junit.xml")
	const gap = "strict is on, and 1 test or constraint could not be run"
	wantEqual(t, "the gaps", strings.Join(p.run(3, "--strict", "--junit", junit).Gaps, ";"), gap)
	text, err := os.ReadFile(junit)
	testbed.Must(t, err)
	wantText(t, string(text), `errors="1"`, gap)

	p.configure(onProd, "strict: true")
	wantText(t, p.cli(3, "run", "--format", "markdown"), "could not all be checked", "**Error:** strict is on")
	p.run(0, "--strict=false")
	p.run(0, "orders")
	serve(t, p.config).want(200, `"verdict":"error"`, "POST", "/api/v1/runs?wait=true", "")

	p.dbt("build")
	p.run(0)
}

func TestWhatCountsAsAPromise(t *testing.T) {
	s := newSite(t, "", "")
	const prose = `{apiVersion: v3.0.0, kind: DataContract, id: c, schema: [{name: a, %s
		quality: [{type: text, description: Each row is true}]}]}`
	cases := []struct {
		name, file   string
		code, strict int
	}{
		{"only an unknown test", "models: [{name: a, data_tests: [mine]}]", 3, 3},
		{"beside a type", "models: [{name: a, data_tests: [mine], columns: [{name: k, data_type: int}]}]", 0, 3},
		{"a key to nowhere", `models: [{name: a, columns: [{name: k, data_tests: [unique],
			constraints: [{type: foreign_key, to: "ref('gone')"}]}]}]`, 0, 3},
		{"a default", `models: [{name: a, columns: [{name: k, data_tests: [unique],
			constraints: [{type: custom, expression: default 0}]}]}]`, 0, 0},
		{"only prose", fmt.Sprintf(prose, ""), 3, 3},
		{"prose beside a key", fmt.Sprintf(prose, "properties: [{name: k, unique: true}],"), 0, 0},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s.write("models/a.yml", strings.ReplaceAll(c.file, "\t", " "))
			contractd(t, c.code, "run", "a", "-c", s.config)
			contractd(t, c.strict, "run", "a", "--strict", "-c", s.config)
		})
	}
}

func TestATestsOwnTagsOwnerAndDescription(t *testing.T) {
	p := newPipeline(t)
	p.sql("UPDATE analytics.orders SET amount = NULL")
	for _, selection := range []string{"tag:billing", "owner:finance", "orders,tag:billing"} {
		run := p.run(1, selection)
		wantEqual(t, selection, fmt.Sprint(len(run.Results), " ", run.withStatus("fail")), "1 orders not_null")
	}
	wantEqual(t, "the model's owner", len(p.run(1, "owner:sales").Results), 3)

	routed := "routes: [{match: {tag: billing, owner: finance}, to: [hook]}], default: [], channels:"
	p.config = p.editedConfig("routed.yaml", "channels:", routed)
	p.sql("INSERT INTO analytics.customers VALUES (1, 100)")
	const description = "Finance can't bill an order that has no amount."
	wantText(t, p.cli(1, "run", "--alert"), "About: "+description, "Owner: sales, finance")
	wantEqual(t, "the alert's note", p.wantHooks("opened orders").Incident.Checks[0].Note, description)
}
