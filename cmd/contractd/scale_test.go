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

// manyContracts writes n contracts of ten checks each, a hundred to a file, and returns the SQL of their tables in batches.
func manyContracts(b *testing.B, dir string, n int) (scripts []string) {
	for first := 0; first < n; first += 100 {
		models, script := "models:\n", ""
		for i := first; i < first+100; i++ {
			script += fmt.Sprintf("CREATE TABLE t%d AS SELECT i AS id, i AS parent, 'r' || i AS ref, i AS n, now() AS seen FROM generate_series(1, 20) g (i);", i)
			models += fmt.Sprintf(`- name: t%d
  meta: {owner: team%d, contractd: {freshness: {column: seen, error_after: 1d}}}
  columns:
  - {name: id, data_type: int, constraints: [{type: primary_key}]}
  - {name: parent, data_type: int, constraints: [{type: not_null}, {type: foreign_key, expression: t%d (id)}]}
  - {name: ref, data_type: text, constraints: [{type: unique}]}
  - {name: n, data_type: int, constraints: [{type: not_null}, {type: check, expression: n > 0}, {type: check, expression: n < 100}]}
`, i, i%20, i/2)
		}
		testbed.WriteFile(b, dir, fmt.Sprintf("models/m%d.yml", first), models)
		scripts = append(scripts, script)
	}
	return scripts
}

func BenchmarkContracts(b *testing.B) {
	path, server, f := program(b), startTunedPostgres(b), figures{}
	configs := map[string]string{}
	for _, n := range []int{500, 5000} {
		dir, database := b.TempDir(), fmt.Sprint("d", n)
		server.Exec(b, "postgres", "CREATE DATABASE "+database)
		for _, script := range append(manyContracts(b, dir, n), "ANALYZE") {
			server.Exec(b, database, script)
		}
		configs[strconv.Itoa(n)] = testbed.WriteFile(b, dir, "contractd.yaml", fmt.Sprintf("warehouses: {w: {type: postgres, dsn: %q}}\ncontracts: [models]", server.DSN(database)))
	}
	for range 3 {
		for name, config := range configs {
			f.process(b, name, 0, path, "run", "-c", config)
		}
	}
	f.report(b)
}

// BenchmarkManifest repeats the shop's orders model with its tests. A real manifest of this size is more macros and docs, which cost less.
func BenchmarkManifest(b *testing.B) {
	const size = 200e6
	text, err := os.ReadFile(testbed.Path("testdata", "shop", "manifests", "postgres.build.json"))
	testbed.Must(b, err)
	var shop struct{ Nodes map[string]json.RawMessage }
	testbed.Must(b, json.Unmarshal(text, &shop))
	var orders, copies strings.Builder
	for id, node := range shop.Nodes {
		if id == "model.shop.orders" || regexp.MustCompile(`"attached_node":\s*"model.shop.orders"`).Match(node) {
			fmt.Fprintf(&orders, `"%s": %s,`, strings.Replace(id, "test.", "test.$n", 1), node)
		}
	}
	model := regexp.MustCompile(`(model\.shop\.orders|fct_orders|"name":\s*"orders)\b`).ReplaceAllString(orders.String(), "${1}$$n")
	for n := 0; copies.Len() < size; n++ {
		copies.WriteString(strings.ReplaceAll(model, "$n", strconv.Itoa(n)))
	}
	at := regexp.MustCompile(`"nodes":\s*\{`).FindIndex(text)[1]
	manifest := testbed.WriteFile(b, b.TempDir(), "manifest.json", string(text[:at])+copies.String()+string(text[at:]))
	path, f := program(b), figures{}
	for range 3 {
		f.process(b, "validate", 0, path, "validate", manifest)
	}
	f.report(b)
	b.ReportMetric(float64(report[struct{ Checks int }](b, 0, "validate", manifest).Checks), "checks")
}

// BenchmarkSoak compares an idle daemon after 1,000 runs and after 10,000. One table breaks and is mended throughout, so alerts flow too.
func BenchmarkSoak(b *testing.B) {
	const batch = 80
	server, receiver, dir := startTunedPostgres(b), testbed.StartReceiver(b), b.TempDir()
	server.Exec(b, "postgres", manyContracts(b, dir, 100)[0])
	p := serve(b, testbed.WriteFile(b, dir, "contractd.yaml", fmt.Sprintf(
		"listen: 127.0.0.1:0\nschedule: '@yearly'\nwarehouses: {w: {type: postgres, dsn: %q}}\ncontracts: [models]\nalerts: {channels: {hook: {type: webhook, url: %q}}}",
		server.DSN("postgres"), receiver.URL)))
	admin := server.Connect(b, "postgres")
	for runs := batch; runs <= 10_000; runs += batch {
		server.Exec(b, "postgres", "UPDATE t0 SET n = -n")
		for i := range batch {
			p.call("POST", fmt.Sprintf("/api/v1/runs?select=t%d", i), "")
		}
		testbed.Eventually(b, "the queue to empty", func() bool { return gauge(p, "contractd_runs_queued") == 0 })
		if runs != 13*batch && runs != 10_000 {
			continue
		}
		// The least of many readings leaves out garbage, and work in passing.
		for metric, unit := range map[string]string{"go_goroutines": "goroutines", "process_open_fds": "files", "go_memstats_heap_alloc_bytes": "heap-bytes"} {
			least := math.Inf(1)
			for range 200 {
				least = min(least, gauge(p, metric))
			}
			b.ReportMetric(least, fmt.Sprint(unit, "@", runs))
		}
		var connections float64
		testbed.Must(b, admin.QueryRow(b.Context(), "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'contractd'").Scan(&connections))
		b.ReportMetric(connections, fmt.Sprint("connections@", runs))
	}
	b.ReportMetric(float64(len(receiver.Hooks())), "alerts")
}

func gauge(p *process, name string) float64 {
	_, text := p.call("GET", "/metrics", "")
	value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(text)[1], 64)
	testbed.Must(p.t, err)
	return value
}
