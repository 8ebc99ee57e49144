//go:build bench

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

const (
	// smallTable takes the table's number.
	smallTable = `CREATE TABLE t%d AS
		SELECT i AS id, i AS parent, 'r' || i AS ref, i AS n, now() AS seen FROM generate_series(1, 20) g (i);`

	// tenCheckModel takes the numbers of the table, of its owner and of its parent table.
	tenCheckModel = `- name: t%d
  meta: {owner: team%d, contractd: {freshness: {column: seen, error_after: 1d}}}
  columns:
  - {name: id, data_type: int, constraints: [{type: primary_key}]}
  - {name: parent, data_type: int, constraints: [{type: not_null}, {type: foreign_key, expression: t%d (id)}]}
  - {name: ref, data_type: text, constraints: [{type: unique}]}
  - {name: n, data_type: int,
     constraints: [{type: not_null}, {type: check, expression: n > 0}, {type: check, expression: n < 100}]}
`
)

// writeContracts writes n contracts, a hundred to a file. For each file it returns a script that creates the tables.
func writeContracts(b *testing.B, dir string, n int) (scripts []string) {
	for first := 0; first < n; first += 100 {
		var models, script strings.Builder
		for i := first; i < first+100; i++ {
			fmt.Fprintf(&script, smallTable, i)
			fmt.Fprintf(&models, tenCheckModel, i, i%20, i/2)
		}
		testbed.WriteFile(b, dir, fmt.Sprintf("models/m%d.yml", first), "models:\n"+models.String())
		scripts = append(scripts, script.String())
	}
	return scripts
}

// writeDaemonConfig writes a config that runs the contracts in dir once at start-up, and then only on request.
func writeDaemonConfig(b *testing.B, dir string, server *testbed.Postgres, receiver *testbed.Receiver) string {
	const template = `listen: 127.0.0.1:0
schedule: '@yearly'
warehouses: {w: {type: postgres, dsn: %q}}
contracts: [models]
alerts: {channels: {hook: {type: webhook, url: %q}}}`
	return testbed.WriteFile(b, dir, "contractd.yaml", fmt.Sprintf(template, server.DSN("postgres"), receiver.URL))
}

func BenchmarkContracts(b *testing.B) {
	binary := buildBinary(b)
	baseline := baselineBinary(b)
	server := startTunedPostgres(b)

	configs := map[string]string{}
	for _, n := range []int{500, 5000} {
		dir := b.TempDir()
		database := fmt.Sprint("d", n)
		server.Exec(b, "postgres", "CREATE DATABASE "+database)
		for _, script := range writeContracts(b, dir, n) {
			server.Exec(b, database, script)
		}
		server.Exec(b, database, "ANALYZE")

		config := fmt.Sprintf("warehouses: {w: {type: postgres, dsn: %q}}\ncontracts: [models]", server.DSN(database))
		configs[strconv.Itoa(n)] = testbed.WriteFile(b, dir, "contractd.yaml", config)
	}

	m := measurements{}
	for range 3 {
		for name, config := range configs {
			m.timeBesideBaseline(b, name, 0,
				[]string{binary, "run", "-c", config},
				[]string{baseline, "run", "-c", writeBaselineConfig(b, config)})
		}
	}
	m.report(b)
}

// BenchmarkManifest validates a 200 MB manifest that is all models and tests. A real manifest of that size has more
// macros and docs, which cost less.
func BenchmarkManifest(b *testing.B) {
	manifest := testbed.WriteFile(b, b.TempDir(), "manifest.json", largeManifest(b, 200e6))
	binary := buildBinary(b)
	baseline := baselineBinary(b)

	m := measurements{}
	for range 3 {
		m.timeBesideBaseline(b, "validate", 0,
			[]string{binary, "validate", manifest},
			[]string{baseline, "validate", manifest})
	}
	m.report(b)

	validated := report[struct{ Checks int }](b, 0, "validate", manifest)
	b.ReportMetric(float64(validated.Checks), "checks")
}

// largeManifest returns the shop's manifest, with size bytes of copies of the orders model and its tests added.
func largeManifest(b *testing.B, size int) string {
	text, err := os.ReadFile(shopManifest("postgres.build.json"))
	testbed.Must(b, err)
	var shop struct{ Nodes map[string]json.RawMessage }
	testbed.Must(b, json.Unmarshal(text, &shop))

	// In the template, $n stands for the number of the copy.
	attachedToOrders := regexp.MustCompile(`"attached_node":\s*"model.shop.orders"`)
	var nodes strings.Builder
	for id, node := range shop.Nodes {
		if id == "model.shop.orders" || attachedToOrders.Match(node) {
			fmt.Fprintf(&nodes, `"%s": %s,`, strings.Replace(id, "test.", "test.$n", 1), node)
		}
	}
	ordersName := regexp.MustCompile(`(model\.shop\.orders|fct_orders|"name":\s*"orders)\b`)
	template := ordersName.ReplaceAllString(nodes.String(), "${1}$$n")

	var copies strings.Builder
	for n := 0; copies.Len() < size; n++ {
		copies.WriteString(strings.ReplaceAll(template, "$n", strconv.Itoa(n)))
	}

	nodesStart := regexp.MustCompile(`"nodes":\s*\{`).FindIndex(text)[1]
	return string(text[:nodesStart]) + copies.String() + string(text[nodesStart:])
}

// BenchmarkSoak compares an idle daemon after about 1,000 runs and after 10,000. One table breaks and recovers
// throughout, so alerts are sent too.
func BenchmarkSoak(b *testing.B) {
	const (
		batch     = 80
		earlyRuns = 13 * batch
		totalRuns = 10_000
	)
	server := startTunedPostgres(b)
	receiver := testbed.StartReceiver(b)
	dir := b.TempDir()
	server.Exec(b, "postgres", writeContracts(b, dir, 100)[0])
	daemon := serve(b, writeDaemonConfig(b, dir, server, receiver))
	admin := server.Connect(b, "postgres")

	for runs := batch; runs <= totalRuns; runs += batch {
		server.Exec(b, "postgres", "UPDATE t0 SET n = -n")
		for i := range batch {
			daemon.call("POST", fmt.Sprintf("/api/v1/runs?select=t%d", i), "")
		}
		testbed.Eventually(b, "the queue to empty", func() bool { return gauge(daemon, "contractd_runs_queued") == 0 })
		if runs != earlyRuns && runs != totalRuns {
			continue
		}

		b.ReportMetric(minGauge(daemon, "go_goroutines"), fmt.Sprint("goroutines@", runs))
		b.ReportMetric(minGauge(daemon, "process_open_fds"), fmt.Sprint("files@", runs))
		b.ReportMetric(minGauge(daemon, "go_memstats_heap_alloc_bytes"), fmt.Sprint("heap-bytes@", runs))

		const countConnections = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'contractd'"
		var connections float64
		testbed.Must(b, admin.QueryRow(b.Context(), countConnections).Scan(&connections))
		b.ReportMetric(connections, fmt.Sprint("connections@", runs))
	}
	b.ReportMetric(float64(len(receiver.Hooks())), "alerts")
}

// minGauge returns the lowest of many readings, which leaves out uncollected garbage and short-lived work.
func minGauge(p *process, name string) float64 {
	lowest := math.Inf(1)
	for range 200 {
		lowest = min(lowest, gauge(p, name))
	}
	return lowest
}

func gauge(p *process, name string) float64 {
	_, text := p.call("GET", "/metrics", "")
	match := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(text)
	value, err := strconv.ParseFloat(match[1], 64)
	testbed.Must(p.t, err)
	return value
}
