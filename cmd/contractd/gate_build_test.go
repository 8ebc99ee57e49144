package main

import (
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
	t.Run("after a full refresh", func(t *testing.T) {
		p := newPipeline(t)
		p.build("analytics", spoilOldRow)
		p.runAfter("build", 0)
		run := p.run(1, "--run-results", runResultsOf("full-refresh"))
		wantEqual(t, "failed", run.withStatus("fail"), "orders not_null")
		wantEqual(t, "and the next run", p.run(1).withStatus("fail"), "orders not_null")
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
