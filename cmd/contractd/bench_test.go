//go:build bench

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	name, order, alter string
	times, exitCode    int
	// retype edits the contract to match the tables.
	retype []string
}

func workloads() []workload {
	var wide, declared strings.Builder
	for i := range 188 {
		fmt.Fprintf(&wide, ", quantity + %d AS c%[1]d", i)
		fmt.Fprintf(&declared, "      - {name: c%d, data_type: int}\n", i)
	}
	rebuilt := func(columns string) string {
		return "create table rebuilt as select " + columns + " from orders; drop table orders; alter table rebuilt rename to orders;"
	}
	return []workload{
		{name: "clean"},
		{name: "shuffled", order: "md5(i::text)"},
		{name: "every key broken", exitCode: 1, alter: `
			insert into customers select * from customers where customer_id <= 10;
			insert into orders select * from orders where order_id <= 10;
			update orders set customer_id = -1 where order_id = 11;`},
		{
			name: "uuid keys", retype: []string{"order_id, data_type: bigint", "order_id, data_type: uuid"},
			alter: rebuilt("md5(order_id::text)::uuid as order_id, order_ref, store_id, receipt_no, customer_id, status, currency, amount, discount, quantity, ordered_at, shipped_at"),
		},
		{name: "200 columns", alter: rebuilt("*" + wide.String()), retype: []string{"  - name: customers\n", declared.String() + "  - name: customers\n"}},
		{name: "ten times the rows", times: 10},
	}
}

func benchFile(b *testing.B, name string) string {
	text, err := os.ReadFile(testbed.Path("testdata", "bench", name))
	testbed.Must(b, err)
	return string(text)
}

// figures are the rounds of each measure.
type figures map[string][]float64

func (f figures) timed(name string, work func()) {
	started := time.Now()
	work()
	f[name+"-s"] = append(f[name+"-s"], time.Since(started).Seconds())
}

func (f figures) median(name string) float64 {
	return slices.Sorted(slices.Values(f[name]))[len(f[name])/2]
}

func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name := range f {
		b.ReportMetric(f.median(name), name)
	}
}

// program builds contractd itself, since the test binary starts more slowly.
func program(b *testing.B) string {
	path := testbed.Path("bin", "contractd")
	if output, err := exec.Command("go", "build", "-o", path, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return path
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// process times a whole command, and notes its peak memory. That is read from /proc, as rusage would count this process's too.
func (f figures) process(b *testing.B, name string, code int, command ...string) {
	var output bytes.Buffer
	var peak float64
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = &output
	f.timed(name, func() {
		testbed.Must(b, cmd.Start())
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for {
			select {
			case err := <-done:
				if exitCode(err) != code {
					b.Fatalf("%v: %v, want exit code %d\n%s", command, err, code, &output)
				}
				return
			case <-time.After(10 * time.Millisecond):
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
				if match := highWater.FindSubmatch(status); match != nil {
					peak, _ = strconv.ParseFloat(string(match[1]), 64)
				}
			}
		}
	})
	f[name+"-MB"] = append(f[name+"-MB"], peak*1024/1e6)
}

func startTunedPostgres(b *testing.B) *testbed.Postgres {
	server := testbed.StartPostgres(b)
	for _, setting := range []string{"shared_buffers = '512MB'", "work_mem = '64MB'", "max_parallel_workers_per_gather = 0", "autovacuum = off"} {
		server.Exec(b, "postgres", "ALTER SYSTEM SET "+setting)
	}
	server.Stop()
	server.Start(b)
	return server
}

// peers returns the commands of each other tool that is on PATH, set up for a server.
func peers(b *testing.B, server *testbed.Postgres) map[string][][]string {
	dir := b.TempDir()
	testbed.Must(b, os.CopyFS(dir, os.DirFS(testbed.Path("testdata", "bench", "peers"))))
	b.Chdir(dir)
	address, err := url.Parse(server.DSN("postgres"))
	testbed.Must(b, err)
	_, port, _ := net.SplitHostPort(server.Address)
	password, _ := address.User.Password()
	testbed.WriteFile(b, dir, "datacontract.yaml", strings.Replace(benchFile(b, "peers/datacontract.yaml"), "5432", port, 1))
	for name, value := range map[string]string{
		"PGPORT": port, "PGUSER": "admin", "PGPASSWORD": password, "DATACONTRACT_POSTGRES_USERNAME": "admin", "DATACONTRACT_POSTGRES_PASSWORD": password,
		"DO_NOT_TRACK": "1", "SODA_CORE_TELEMETRY_ENABLED": "false", "DBT_PROJECT_DIR": "dbt", "DBT_PROFILES_DIR": "dbt",
	} {
		b.Setenv(name, value)
	}
	soda := []string{"soda", "contract", "verify", "-ds", "soda-source.yml", "-c"}
	all := map[string][][]string{
		"datacontract": {{"datacontract", "test", "datacontract.yaml"}},
		"soda":         {slices.Concat(soda, []string{"soda-orders.yml"}), slices.Concat(soda, []string{"soda-customers.yml"})},
		"dbt":          {{"dbt", "test"}, {"dbt", "source", "freshness"}},
	}
	for name := range all {
		if _, err := exec.LookPath(name); err != nil {
			b.Logf("%s is not on PATH, so it is not timed", name)
			delete(all, name)
		}
	}
	return all
}

// bench is a warehouse to compare on.
type bench struct {
	program, entry, settle string
	exec                   func(script string)
	peers                  map[string][][]string
}

func BenchmarkPostgres(b *testing.B) {
	server := startTunedPostgres(b)
	bench{
		program: program(b), entry: fmt.Sprintf("{type: postgres, dsn: %q}", server.DSN("postgres")), settle: "vacuum (analyze, freeze)",
		exec: func(script string) { server.Exec(b, "postgres", script) }, peers: peers(b, server),
	}.compare(b)
}

func BenchmarkDuckDB(b *testing.B) {
	path := filepath.Join(b.TempDir(), "bench.duckdb")
	bench{
		program: program(b), entry: fmt.Sprintf("{type: duckdb, path: %q}", path), settle: "checkpoint",
		exec: func(script string) { testbed.Must(b, duckdb.Exec(b.Context(), path, script)) },
	}.compare(b)
}

// compare times the whole contractd process, one query per check, one bare read and the peers, in alternating rounds.
// The second and third connect inside this process, so that is all of their start-up. contractd's is a run that reads no row.
func (on bench) compare(b *testing.B) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("ROWS"), "1000000"))
	testbed.Must(b, err)
	dir := b.TempDir()
	config := testbed.WriteFile(b, dir, "contractd.yaml", fmt.Sprintf("warehouses: {w: %s}\ncontracts: [contract.yml]", on.entry))
	testbed.WriteFile(b, dir, "idle.yml", "models: [{name: customers, columns: [{name: email, data_type: text}]}]")
	idle := testbed.WriteFile(b, dir, "idle.yaml", fmt.Sprintf("warehouses: {w: %s}\ncontracts: [idle.yml]", on.entry))
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			orders, rounds := rows*max(1, w.times), map[bool]int{true: 7, false: 3}[w.times == 0]
			testbed.WriteFile(b, dir, "contract.yml", strings.NewReplacer(w.retype...).Replace(benchFile(b, "contract.yml")))
			on.exec(strings.NewReplacer("$orders", strconv.Itoa(orders), "$customers", strconv.Itoa(orders/10), "$order", cmp.Or(w.order, "i")).Replace(benchFile(b, "tables.sql")) + w.alter)
			on.exec(on.settle)
			f := figures{}
			for range rounds {
				f.process(b, "contractd", w.exitCode, on.program, "run", "--full", "-c", config)
				f.timed("per-check", func() { on.exec(benchFile(b, "per-check.sql")) })
				f.timed("bare-read", func() { on.exec(benchFile(b, "floor.sql")) })
				f.process(b, "contractd-start", 0, on.program, "run", "-c", idle)
				f.timed("per-check-start", func() { on.exec("select 1") })
				for name, commands := range on.peers {
					if w.name == "clean" {
						f.timed(name, func() { runAll(b, commands) })
					}
				}
			}
			f.report(b)
		})
	}
}

func runAll(b *testing.B, commands [][]string) {
	for _, command := range commands {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
}
