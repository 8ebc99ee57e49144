package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/testbed"
)

// pipeline is the dbt project in testdata/pipeline, built in schema analytics, with a config beside its target folder.
type pipeline struct {
	*site
}

const (
	buildCustomers = "CREATE TABLE %[1]s.customers AS SELECT * FROM raw.customers;"
	buildOrders    = "CREATE TABLE %[1]s.orders AS SELECT * FROM raw.orders;"
	buildTotals    = `CREATE VIEW %[1]s.totals AS
		SELECT customer_id, sum(amount) AS total FROM %[1]s.orders GROUP BY customer_id;`

	// onProd is a warehouse that states its target.
	onProd = "dbt_profile: pipeline, target: prod"
)

// newPipeline marks the test as parallel. The manifest is that of a full build, and every check passes.
func newPipeline(t *testing.T) *pipeline {
	t.Parallel()
	server := testbed.StartPostgres(t)
	p := &pipeline{&site{t: t, warehouse: server, receiver: testbed.StartReceiver(t), dir: t.TempDir()}}
	p.sql(p.read("raw.sql"))
	p.build("analytics", "CREATE SCHEMA %[1]s;"+buildCustomers+buildOrders+buildTotals)

	login, err := pgx.ParseConfig(p.warehouse.DSN("postgres"))
	testbed.Must(t, err)
	const profiles = `pipeline:
  target: dev
  outputs:
    prod: &prod {type: postgres, host: 127.0.0.1, port: %d, user: %q, password: %q, dbname: postgres, schema: analytics}
    dev: {<<: *prod, schema: dbt_dev}`
	p.write("profiles.yml", fmt.Sprintf(profiles, login.Port, login.User, login.Password))
	p.configure(onProd, "")
	p.dbt("build")
	return p
}

// configure writes the config, with the warehouse's keys and any more at the top level.
func (p *pipeline) configure(warehouseKeys, topKeys string) {
	const template = `schedule: "@yearly"
listen: 127.0.0.1:0
warehouses: {w: {%s}}
contracts: [target/manifest.json]
alerts: {retest_after: 2s, channels: {hook: {type: webhook, url: %q}}}
%s`
	p.config = p.write("contractd.yaml", fmt.Sprintf(template, warehouseKeys, p.receiver.URL, topKeys))
}

func (p *pipeline) read(name string) string {
	text, err := os.ReadFile(testbed.Path("testdata", "pipeline", name))
	testbed.Must(p.t, err)
	return string(text)
}

// build runs statements that name a schema as %[1]s.
func (p *pipeline) build(schema, script string) { p.sql(fmt.Sprintf(script, schema)) }

// dbt puts in place the manifest that dbt wrote for a command, with pairs of texts replaced.
func (p *pipeline) dbt(command string, edits ...string) {
	p.t.Helper()
	manifest := p.read("written/" + command + ".manifest.json")
	edited := strings.NewReplacer(edits...).Replace(manifest)
	if len(edits) > 0 && edited == manifest {
		p.t.Fatalf("the manifest has none of %q", edits)
	}
	p.write("target/manifest.json", edited)
}

type pipelineRun struct {
	Verdict  string
	Gaps     []string
	NotBuilt []string `json:"not_built"`
	Schemas  []string
	Results  []struct{ Contract, Kind, Status, Message string }
}

// run requires an exit code of contractd run.
func (p *pipeline) run(code int, args ...string) pipelineRun {
	p.t.Helper()
	return report[pipelineRun](p.t, code, append([]string{"run", "-c", p.config}, args...)...)
}

// runAfter puts in place a command's manifest, and runs on its results.
func (p *pipeline) runAfter(command string, code int, args ...string) pipelineRun {
	p.t.Helper()
	p.dbt(command)
	return p.run(code, append(args, "--run-results", runResultsOf(command))...)
}

func runResultsOf(command string) string {
	return testbed.Path("testdata", "pipeline", "written", command+".run_results.json")
}

// withStatus lists the results that have a status, such as "orders not_null, totals sql".
func (r pipelineRun) withStatus(status string) string {
	var names []string
	for _, result := range r.Results {
		if result.Status == status {
			names = append(names, result.Contract+" "+result.Kind)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
