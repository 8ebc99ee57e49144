package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// startShop builds the tables of the shop's manifest in PostgreSQL.
func startShop(t *testing.T) *testbed.Postgres {
	server := testbed.StartPostgres(t)
	server.Exec(t, "postgres", "CREATE DATABASE shop")
	for _, name := range []string{"raw.sql", "built.sql"} {
		script, err := os.ReadFile(testbed.Path("testdata", "shop", name))
		testbed.Must(t, err)
		server.Exec(t, "shop", "SET TimeZone = 'UTC';"+string(script))
	}
	return server
}

// shopManifest returns the path of a file that dbt wrote for the shop.
func shopManifest(name string) string {
	return testbed.Path("testdata", "shop", "manifests", name)
}

func TestAfterABuild(t *testing.T) {
	t.Parallel()
	server := startShop(t)
	dir := t.TempDir()
	config := testbed.WriteFile(t, dir, "contractd.yaml", fmt.Sprintf(`
schedule: "@yearly"
listen: 127.0.0.1:0
run_results: target/run_results.json
warehouses: {analytics: {type: postgres, dsn: %q}}
contracts: [%q]`, server.DSN("shop"), shopManifest("postgres.build.json")))
	daemon := serve(t, config)
	daemon.await("run finished", 1)

	// dbt rebuilds a parent table, which drops its children's foreign keys.
	server.Exec(t, "shop", `ALTER TABLE analytics_marts.customers RENAME TO old;
		CREATE TABLE analytics_marts.customers AS SELECT * FROM analytics_marts.old WHERE customer_id = 1;
		DROP TABLE analytics_marts.old CASCADE`)
	const runResults = `{"args": {"which": "run"}, "results": [
		{"unique_id": "model.shop.customers.v1", "status": "success"},
		{"unique_id": "model.shop.orders", "status": "skipped"}]}`

	type run struct {
		Verdict string
		Results []struct{ Contract, Kind, Status string }
	}
	const want = "{fail [" +
		"{customers.v1 schema pass} " +
		"{customers.v1 not_null pass} " +
		"{customers.v1 unique pass} " +
		"{customers.v1 unique pass} " +
		"{customers.v1 foreign_key pass} " +
		"{line_refunds foreign_key fail}]}"

	for _, body := range []string{runResults, `{"run_results": ` + runResults + `}`} {
		response := daemon.want(200, "", "POST", "/api/v1/runs?wait=true", body)
		var got run
		testbed.Must(t, json.Unmarshal([]byte(response), &got))
		if fmt.Sprint(got) != want {
			t.Errorf("the API gave %v", got)
		}
	}
	compileResults := strings.Replace(runResults, `"run"`, `"compile"`, 1)
	daemon.want(422, "nothing was selected", "POST", "/api/v1/runs", compileResults)

	path := testbed.WriteFile(t, dir, "target/run_results.json", runResults)
	daemon.await(`"trigger":"build"`, 3)
	if got := report[run](t, 1, "run", "-c", config, "--run-results", path); fmt.Sprint(got) != want {
		t.Errorf("run gave %v", got)
	}

	fullBuild := shopManifest("postgres.build.run_results.json")
	got := fmt.Sprint(report[run](t, 1, "run", "-c", config, "--run-results", fullBuild))
	if !strings.Contains(got, "{stg_orders unique") || strings.Contains(got, "raw.") {
		t.Errorf("a full build must select the models and no source: %s", got)
	}
}

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	server := startShop(t)
	receiver := testbed.StartReceiver(t)
	config := testbed.WriteFile(t, t.TempDir(), "contractd.yaml", fmt.Sprintf(`
schedule: "@every 1s"
listen: 127.0.0.1:0
warehouses: {analytics: {type: postgres, dsn: %q}}
contracts: [{path: %q}]
alerts: {channels: {oncall: {type: webhook, url: %q}}, default: [oncall]}`,
		server.DSN("shop"), shopManifest("postgres.build.json"), receiver.URL))
	daemon := serve(t, config)
	daemon.await("run finished", 1)

	server.Exec(t, "shop", "INSERT INTO analytics_marts.order_notes VALUES (1, 'twice')")
	receiver.Await(t, 1)
	daemon.awaitMore("run finished", 2)

	// The recovery must arrive even though the channel is down when it happens.
	receiver.Down.Store(true)
	server.Exec(t, "shop", "DELETE FROM analytics_marts.order_notes WHERE note = 'twice'")
	testbed.Eventually(t, "a refused delivery", func() bool { return receiver.Refused.Load() > 0 })
	receiver.Down.Store(false)
	receiver.Await(t, 2)
	daemon.awaitMore("run finished", 2)

	if _, stderr := contractd(t, 3, "serve", "-c", config); !strings.Contains(stderr, "another contractd serve") {
		t.Errorf("a second daemon said: %s", stderr)
	}
	daemon.stop()

	hooks := receiver.Hooks()
	if len(hooks) != 2 || hooks[0].Event != "opened" || hooks[1].Event != "resolved" {
		t.Fatalf("want one opened and one resolved, got %+v", hooks)
	}
	opened := hooks[0].Incident
	if opened.ID != hooks[1].Incident.ID {
		t.Fatalf("the two messages are about different incidents: %+v", hooks)
	}
	if opened.Contract != "order_notes" || !slices.Contains(opened.Owners, "legacy@example.com") {
		t.Errorf("wrong contract or owners: %+v", opened)
	}
	if len(opened.Checks) != 1 || opened.Checks[0].Kind != "unique" || *opened.Checks[0].Failures != 1 {
		t.Errorf("want one unique check with one failure: %+v", opened)
	}

	incidents := report[history](t, 0, "history", "-c", config).Incidents
	if len(incidents) != 1 || fmt.Sprint(incidents[0].Events) != "[{opened} {resolved}]" {
		t.Errorf("history shows %+v", incidents)
	}
}
