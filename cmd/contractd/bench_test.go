//go:build bench

package main

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// workload is one variant of the benchmark's tables.
type workload struct {
	name string
	// order is the SQL expression that sorts the rows. Empty means key order.
	order string
	// alter is SQL that changes the tables once they are built.
	alter string
	// scale multiplies the number of rows. Zero means the usual number.
	scale int
	// exitCode is what contractd run must exit with.
	exitCode int
	// contractEdits are pairs of old and new text that make the contract match the altered tables.
	contractEdits []string
}

func workloads() []workload {
	var extraColumns, extraDeclarations strings.Builder
	for i := range 188 {
		fmt.Fprintf(&extraColumns, ", quantity + %d AS c%[1]d", i)
		fmt.Fprintf(&extraDeclarations, "      - {name: c%d, data_type: int}\n", i)
	}

	return []workload{
		{name: "clean"},
		{name: "shuffled", order: "md5(i::text)"},
		{
			name: "every key broken",
			alter: `
				insert into customers select * from customers where customer_id <= 10;
				insert into orders select * from orders where order_id <= 10;
				update orders set customer_id = -1 where order_id = 11;`,
			exitCode: 1,
		},
		{
			name: "uuid keys",
			alter: rebuildOrders("md5(order_id::text)::uuid as order_id, order_ref, store_id, receipt_no, " +
				"customer_id, status, currency, amount, discount, quantity, ordered_at, shipped_at"),
			contractEdits: []string{"order_id, data_type: bigint", "order_id, data_type: uuid"},
		},
		{
			name:          "200 columns",
			alter:         rebuildOrders("*" + extraColumns.String()),
			contractEdits: []string{"  - name: customers\n", extraDeclarations.String() + "  - name: customers\n"},
		},
		{name: "ten times the rows", scale: 10},
	}
}

// rebuildOrders returns SQL that replaces the orders table with a selection of columns from it.
func rebuildOrders(columns string) string {
	return "create table rebuilt as select " + columns + " from orders; " +
		"drop table orders; " +
		"alter table rebuilt rename to orders;"
}

// rounds is lower for a scaled workload, which is slow.
func (w workload) rounds() int {
	if w.scale == 0 {
		return 7
	}
	return 3
}

func (w workload) contract(b *testing.B) string {
	return strings.NewReplacer(w.contractEdits...).Replace(benchFile(b, "contract.yml"))
}

func (w workload) tablesSQL(b *testing.B, rows int) string {
	orders := rows * max(1, w.scale)
	placeholders := strings.NewReplacer(
		"$orders", strconv.Itoa(orders),
		"$customers", strconv.Itoa(orders/10),
		"$order", cmp.Or(w.order, "i"),
	)
	return placeholders.Replace(benchFile(b, "tables.sql")) + w.alter
}

func benchFile(b *testing.B, name string) string {
	text, err := os.ReadFile(testbed.Path("testdata", "bench", name))
	testbed.Must(b, err)
	return string(text)
}

// setUpPeers points the other tools at the server, and returns the commands of each one that is on PATH.
// It changes the working directory.
func setUpPeers(b *testing.B, server *testbed.Postgres) map[string][][]string {
	dir := b.TempDir()
	testbed.Must(b, os.CopyFS(dir, os.DirFS(testbed.Path("testdata", "bench", "peers"))))
	b.Chdir(dir)

	address, err := url.Parse(server.DSN("postgres"))
	testbed.Must(b, err)
	_, port, _ := net.SplitHostPort(server.Address)
	password, _ := address.User.Password()

	dataContract := strings.Replace(benchFile(b, "peers/datacontract.yaml"), "5432", port, 1)
	testbed.WriteFile(b, dir, "datacontract.yaml", dataContract)
	env := map[string]string{
		"PGPORT":                         port,
		"PGUSER":                         "admin",
		"PGPASSWORD":                     password,
		"DATACONTRACT_POSTGRES_USERNAME": "admin",
		"DATACONTRACT_POSTGRES_PASSWORD": password,
		"DO_NOT_TRACK":                   "1",
		"SODA_CORE_TELEMETRY_ENABLED":    "false",
		"DBT_PROJECT_DIR":                "dbt",
		"DBT_PROFILES_DIR":               "dbt",
	}
	for name, value := range env {
		b.Setenv(name, value)
	}

	peers := map[string][][]string{
		"datacontract": {{"datacontract", "test", "datacontract.yaml"}},
		"soda": {
			{"soda", "contract", "verify", "-ds", "soda-source.yml", "-c", "soda-orders.yml"},
			{"soda", "contract", "verify", "-ds", "soda-source.yml", "-c", "soda-customers.yml"},
		},
		"dbt": {{"dbt", "test"}, {"dbt", "source", "freshness"}},
	}
	for name := range peers {
		if _, err := exec.LookPath(name); err != nil {
			b.Logf("%s is not on PATH, so it is not timed", name)
			delete(peers, name)
		}
	}
	return peers
}

// benchTarget is a warehouse on which contractd is compared with the alternatives.
type benchTarget struct {
	binary string
	// baseline is another contractd to time in the same rounds, or "".
	baseline string
	// warehouseYAML is the warehouse's entry in the config.
	warehouseYAML string
	// afterLoadSQL finishes the warehouse's housekeeping, so that none happens during a timed round.
	afterLoadSQL string
	exec         func(script string)
	peers        map[string][][]string
}

func BenchmarkPostgres(b *testing.B) {
	server := startTunedPostgres(b)
	binary := buildBinary(b) // before setUpPeers leaves the package's directory
	target := benchTarget{
		binary:        binary,
		baseline:      baselineBinary(b),
		warehouseYAML: fmt.Sprintf("{type: postgres, dsn: %q}", server.DSN("postgres")),
		afterLoadSQL:  "vacuum (analyze, freeze)",
		exec:          func(script string) { server.Exec(b, "postgres", script) },
		peers:         setUpPeers(b, server),
	}
	target.compare(b)
}

func BenchmarkDuckDB(b *testing.B) {
	path := filepath.Join(b.TempDir(), "bench.duckdb")
	target := benchTarget{
		binary:        buildBinary(b),
		baseline:      baselineBinary(b),
		warehouseYAML: fmt.Sprintf("{type: duckdb, path: %q}", path),
		afterLoadSQL:  "checkpoint",
		exec:          func(script string) { testbed.Must(b, duckdb.Exec(b.Context(), path, script)) },
	}
	target.compare(b)
}

// compare times the whole contractd process, one query per check, one bare read and the peers, in alternating rounds.
//
// Start-up is timed separately. For contractd it is a run that reads no row. The per-check queries and the bare read
// run inside this process, so their start-up is only the connection.
func (target benchTarget) compare(b *testing.B) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("ROWS"), "1000000"))
	testbed.Must(b, err)

	const configTemplate = "warehouses: {w: %s}\ncontracts: [%s]"
	dir := b.TempDir()
	config := testbed.WriteFile(b, dir, "contractd.yaml",
		fmt.Sprintf(configTemplate, target.warehouseYAML, "contract.yml"))
	idleConfig := testbed.WriteFile(b, dir, "idle.yaml", fmt.Sprintf(configTemplate, target.warehouseYAML, "idle.yml"))
	testbed.WriteFile(b, dir, "idle.yml", "models: [{name: customers, columns: [{name: email, data_type: text}]}]")
	baselineConfig := writeBaselineConfig(b, config)

	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			testbed.WriteFile(b, dir, "contract.yml", w.contract(b))
			target.exec(w.tablesSQL(b, rows))
			target.exec(target.afterLoadSQL)

			m := measurements{}
			for range w.rounds() {
				m.timeBesideBaseline(b, "contractd", w.exitCode,
					[]string{target.binary, "run", "--full", "-c", config},
					[]string{target.baseline, "run", "--full", "-c", baselineConfig})
				m.time("per-check", func() { target.exec(benchFile(b, "per-check.sql")) })
				m.time("bare-read", func() { target.exec(benchFile(b, "floor.sql")) })
				m.timeProcess(b, "contractd-start", 0, target.binary, "run", "-c", idleConfig)
				m.time("per-check-start", func() { target.exec("select 1") })
				if w.name == "clean" {
					for name, commands := range target.peers {
						m.time(name, func() { runAll(b, commands) })
					}
				}
			}
			m.report(b)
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
