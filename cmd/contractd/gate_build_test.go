package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// These tests are about a run after a dbt build, or during one.

func TestAFailedBuildIsNoPass(t *testing.T) {
	p := newPipeline(t)
	for _, args := range [][]string{nil, {"--allow-empty"}} {
		run := p.runAfter("failed", 3, args...)
		wantEqual(t, "the verdict", run.Verdict, "error")
		wantEqual(t, "not built", fmt.Sprint(run.NotBuilt), "[customers orders totals]")
	}
	wantEqual(t, "selected", fmt.Sprint(p.runAfter("failed", 3, "totals").NotBuilt), "[totals]")

	const gap = "dbt failed on or skipped 3 tables: customers, orders, totals"
	for _, format := range []string{"table", "junit", "markdown"} {
		wantText(t, p.cli(3, "run", "--run-results", runResultsOf("failed"), "--format", format), gap)
	}
	results := p.read("written/failed.run_results.json")
	serve(t, p.config).want(200, `"verdict":"error","gaps":["`+gap, "POST", "/api/v1/runs?wait=true", results)

	// What was built is still checked.
	partly := p.write("partly.json", strings.Replace(results, `"status":"error"`, `"status":"success"`, 1))
	p.dbt("build")
	run := p.run(3, "--run-results", partly)
	wantEqual(t, "passed", run.withStatus("pass"), "customers schema, customers unique, orders foreign_key, totals sql")
	p.run(0, "--run-results", partly, "customers")
}

func TestResultsThatSayNothingOfTheseTablesAreRefused(t *testing.T) {
	p := newPipeline(t)
	_, stderr := contractd(t, 2, "run", "-c", p.config, "--run-results", runResultsOf("deferred"))
	wantText(t, stderr, "another target", "postgres.dbt_dev", "postgres.analytics")
	serve(t, p.config).want(422, "another target", "POST", "/api/v1/runs", p.read("written/deferred.run_results.json"))

	// A later build was killed. Unless the results are a copy, the files' times show that.
	text := p.read("written/build.run_results.json")
	results := p.write("target/run_results.json", text)
	var file struct {
		Metadata struct {
			EndedAt time.Time `json:"generated_at"`
		}
	}
	testbed.Must(t, json.Unmarshal([]byte(text), &file))
	setTime := func(path string, after time.Duration) {
		at := file.Metadata.EndedAt.Add(after)
		testbed.Must(t, os.Chtimes(path, at, at))
	}
	setTime(p.write("target/run/orders.sql", ""), time.Hour)
	setTime(results, time.Minute)
	p.run(0, "--run-results", results)
	setTime(results, 0)
	_, stderr = contractd(t, 2, "run", "-c", p.config, "--run-results", results)
	wantText(t, stderr, "has not finished")
}

func TestATestWithNoRefRunsAfterAnyBuild(t *testing.T) {
	p := newPipeline(t)
	p.sql(exceedCredit)
	p.dbt("build", `"nodes":["model.pipeline.totals","model.pipeline.customers"]`, `"nodes":[]`)
	output := p.cli(1, "run", "--run-results", runResultsOf("run"))
	wantText(t, output, "fail totals_within_credit: sql")
	wantEqual(t, "its contract's schema counts as not run", strings.Contains(output, "could not be run"), false)
}

func TestADeferredParentIsUsed(t *testing.T) {
	p := newPipeline(t)
	p.configure("dbt_profile: pipeline, target: dev", "")
	p.build("dbt_dev", "CREATE SCHEMA %[1]s;"+buildOrders+buildTotals)
	run := p.runAfter("deferred", 0)
	wantText(t, fmt.Sprint(run.Results), "on analytics.customers, dbt deferred dbt_dev.customers to this table")

	p.sql("DELETE FROM analytics.customers WHERE id = 1")
	wantEqual(t, "with an orphan", p.runAfter("deferred", 1).withStatus("fail"), "orders foreign_key")

	// After dbt run, no compiled test names the parent. The manifest under --state does.
	p.dbt("dev")
	results := p.read("written/deferred.run_results.json")
	p.write("state/manifest.json", p.read("written/build.manifest.json"))
	run = p.run(1, "--run-results", p.write("target/run_results.json", results))
	wantEqual(t, "from the state", run.withStatus("fail"), "orders foreign_key")
	wantEqual(t, "deferred SQL is not remembered", run.withStatus("untestable"), "totals other")

	// As in dbt, the target's own table comes first, unless the state is favored.
	p.build("dbt_dev", buildCustomers)
	p.runAfter("deferred", 0)
	favored := p.write("favored.json", strings.Replace(results, `"favor_state":false`, `"favor_state":true`, 1))
	wantEqual(t, "favored", p.run(1, "--run-results", favored).withStatus("fail"), "orders foreign_key")

	// A table that the build made has no stand-in.
	p.sql("DROP TABLE dbt_dev.orders CASCADE")
	wantEqual(t, "dropped", p.runAfter("deferred", 1).withStatus("fail"), "orders schema, totals schema")
}

func TestARebuiltTableIsReadWhole(t *testing.T) {
	const spoilOldRow = "UPDATE %s.orders SET amount = NULL WHERE id = 3;"
	// Snowflake's answer doesn't show that a table was created.
	asOnSnowflake := strings.NewReplacer(`"code":"SELECT"`, `"code":"SUCCESS"`)
	for name, results := range map[string]func(*pipeline) string{
		"after a first build": func(p *pipeline) string { return p.read("written/build.run_results.json") },
		"after a full refresh": func(p *pipeline) string {
			return asOnSnowflake.Replace(p.read("written/full-refresh.run_results.json"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			p.build("analytics", spoilOldRow)
			p.run(0, "--run-results", runResultsOf("run"))
			run := p.run(1, "--run-results", p.write("results.json", results(p)))
			wantEqual(t, "failed", run.withStatus("fail"), "orders not_null")
			wantEqual(t, "and the next run", p.run(1).withStatus("fail"), "orders not_null")
		})
	}

	t.Run("through a view", func(t *testing.T) {
		p := newPipeline(t)
		p.build("analytics", spoilOldRow)
		p.dbt("build", `"materialized":"incremental"`, `"materialized":"view"`)
		p.run(0)
		wantEqual(t, "failed", p.run(1, "--run-results", runResultsOf("run")).withStatus("fail"), "orders not_null")
	})

	t.Run("as a key's parent", func(t *testing.T) {
		p := newPipeline(t)
		p.run(0)
		p.sql("DELETE FROM raw.customers WHERE id = 3")
		p.build("analytics", "DROP TABLE %[1]s.customers;"+buildCustomers)
		wantEqual(t, "by the catalog", p.run(1).withStatus("fail"), "orders foreign_key")

		p.configure(onProd, "store: empty.db")
		wantEqual(t, "by dbt", p.run(1, "--run-results", runResultsOf("run")).withStatus("fail"), "orders foreign_key")
	})

	t.Run("when only the catalog shows it", func(t *testing.T) {
		p := newPipeline(t)
		rebuild := "DROP TABLE %[1]s.orders CASCADE;" + buildOrders + buildTotals
		p.run(0)
		p.build("analytics", rebuild)
		wantText(t, fmt.Sprint(p.run(0).Results), "{orders not_null pass 3 rows checked}")
		wantText(t, fmt.Sprint(p.run(0).Results), "{orders not_null pass 1 row checked; covers only")

		p.build("raw", spoilOldRow)
		p.build("analytics", rebuild)
		wantEqual(t, "failed", p.run(1).withStatus("fail"), "orders not_null")
	})
}

// midBuildStates are what a green build leaves for a while, each with the statements that end that.
var midBuildStates = []struct{ name, contract, begin, end string }{
	{
		"a child before its parent", "orders",
		"INSERT INTO %[1]s.orders VALUES (4, 4, 10, now())", "INSERT INTO %[1]s.customers VALUES (4, 100)",
	},
	{"a view dropped by cascade", "totals", "DROP TABLE %[1]s.orders CASCADE;" + buildOrders, buildTotals},
	{"a model not yet built", "customers", "DROP TABLE %[1]s.customers", buildCustomers},
}

func TestABuildInProgressDoesNotPage(t *testing.T) {
	t.Parallel()
	for _, state := range midBuildStates {
		t.Run(state.name, func(t *testing.T) {
			p := newPipeline(t)
			p.build("analytics", state.begin)
			p.write("target/run/pipeline/models/orders.sql", "dbt is running this")
			daemon := serve(t, p.config)

			// The schedule is yearly, so the later runs are retests. They outlast retest_after, as dbt is at work.
			daemon.await("run finished", 2)
			p.build("analytics", state.end)
			p.write("target/run_results.json", p.read("written/build.run_results.json"))
			testbed.Eventually(t, "a retest that passes", func() bool {
				return !strings.Contains(daemon.want(200, "", "GET", "/api/v1/contracts", ""), `"fail"`)
			})
			daemon.stop()
			wantEqual(t, "incidents", len(report[history](t, 0, "history", "-c", p.config).Incidents), 0)
		})
	}
}

func TestASourcesTestOfAModelIsRetestedToo(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	s.config = s.editedConfig("held.yaml", "retest_after: 0", "retest_after: 1h")
	s.write("models/a.yml", `sources: [{name: public, tables: [{name: a, columns: [
  {name: k, data_tests: [{relationships: {to: "ref('b')", field: k}}]}]}]}]`)
	s.sql("INSERT INTO a VALUES (2)")
	daemon := serve(t, s.config)
	daemon.await("1 fail", 1)
	daemon.stop()
	wantEqual(t, "incidents", len(report[history](t, 0, "history", "-c", s.config).Incidents), 0)
}

func TestWhatOutlastsABuildPages(t *testing.T) {
	t.Parallel()
	for _, state := range midBuildStates {
		t.Run(state.name, func(t *testing.T) {
			p := newPipeline(t)
			p.build("analytics", state.begin)
			// A build that died long ago holds nothing back.
			longAgo := time.Now().Add(-time.Hour)
			testbed.Must(t, os.Chtimes(p.write("target/run/orders.sql", ""), longAgo, longAgo))

			daemon := serve(t, p.config)
			daemon.await("run finished", 1)
			daemon.stop()
			// The retest is in the store, and so survives a restart.
			serve(t, p.config)
			p.wantHooks("opened " + state.contract)
		})
	}
}
