//go:build bench

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// workload is one state of the benchmark's tables.
type workload struct {
	name, order, spoil string
	exitCode           int
}

func workloads() []workload {
	return []workload{
		{name: "clean", order: "i"},
		{name: "shuffled", order: "md5(i::text)"},
		{name: "every key broken", order: "i", exitCode: 1, spoil: `
			insert into customers select * from customers where customer_id <= 10;
			insert into orders select * from orders where order_id <= 10;
			update orders set customer_id = -1 where order_id = 11;`},
	}
}

func benchFile(b *testing.B, name string) string {
	text, err := os.ReadFile(testbed.Path("testdata", "bench", name))
	testbed.Must(b, err)
	return string(text)
}

func BenchmarkPostgres(b *testing.B) {
	server := testbed.StartPostgres(b)
	for _, setting := range []string{"shared_buffers = '512MB'", "work_mem = '64MB'", "max_parallel_workers_per_gather = 0", "autovacuum = off"} {
		server.Exec(b, "postgres", "ALTER SYSTEM SET "+setting)
	}
	server.Stop()
	server.Start(b)
	compare(b, fmt.Sprintf("{type: postgres, dsn: %q}", server.DSN("postgres")), "vacuum (analyze, freeze)", func(script string) { server.Exec(b, "postgres", script) })
}

func BenchmarkDuckDB(b *testing.B) {
	path := filepath.Join(b.TempDir(), "bench.duckdb")
	compare(b, fmt.Sprintf("{type: duckdb, path: %q}", path), "checkpoint", func(script string) { testbed.Must(b, duckdb.Exec(b.Context(), path, script)) })
}

// compare times the whole contractd process, one query per check, and one bare read, in alternating rounds.
// The other two connect inside this process, so they pay for no start-up.
func compare(b *testing.B, warehouse, settle string, exec func(script string)) {
	const rounds = 5
	orders, err := strconv.Atoi(cmp.Or(os.Getenv("ROWS"), "1000000"))
	testbed.Must(b, err)
	config := testbed.WriteFile(b, b.TempDir(), "contractd.yaml", fmt.Sprintf("warehouses: {w: %s}\ncontracts: [%q]", warehouse, testbed.Path("testdata", "bench", "contract.yml")))
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			exec(strings.NewReplacer("$orders", strconv.Itoa(orders), "$customers", strconv.Itoa(orders/10), "$order", w.order).Replace(benchFile(b, "tables.sql")) + w.spoil)
			exec(settle)
			times := map[string][]time.Duration{}
			timed := func(name string, work func()) {
				started := time.Now()
				work()
				times[name] = append(times[name], time.Since(started))
			}
			for range rounds {
				timed("contractd-s", func() {
					run := report[struct {
						Started  time.Time `json:"started_at"`
						Finished time.Time `json:"finished_at"`
					}](b, w.exitCode, "run", "-c", config)
					times["its-run-s"] = append(times["its-run-s"], run.Finished.Sub(run.Started))
				})
				timed("per-check-s", func() { exec(benchFile(b, "per-check.sql")) })
				timed("bare-read-s", func() { exec(benchFile(b, "floor.sql")) })
			}
			b.ReportMetric(0, "ns/op")
			for name, all := range times {
				b.ReportMetric(slices.Sorted(slices.Values(all))[rounds/2].Seconds(), name)
			}
		})
	}
}
