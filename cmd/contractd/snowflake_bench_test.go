//go:build bench

package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
)

// BenchmarkSnowflakeStatements counts what two runs send for 2,000 tables that don't change in between.
// In one schema they have more columns than SHOW COLUMNS can list.
func BenchmarkSnowflakeStatements(b *testing.B) {
	for _, schemas := range []int{1, 10} {
		b.Run(fmt.Sprint("schemas=", schemas), func(b *testing.B) { countSnowflakeStatements(b, schemas) })
	}
}

func countSnowflakeStatements(b *testing.B, schemas int) {
	rig := snowflakerig.Start(b)
	dir := b.TempDir()
	contracts := addSnowflakeTables(b, rig, dir, schemas, 2000/schemas)

	var requests atomic.Int64
	address := net.JoinHostPort(rig.Host, strconv.Itoa(rig.Port))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	const template = `warehouses:
  w: {type: snowflake, account: %s, host: %s, port: %d, protocol: http, database: %s, warehouse: %s,
      user: ADMIN, password: %s, reuse: true}
contracts: `
	port := front.Listener.Addr().(*net.TCPAddr).Port
	text := fmt.Sprintf(template, rig.Account, rig.Host, port, rig.Database, rig.Warehouse, snowflakerig.AdminPassword)
	config := testbed.WriteFile(b, dir, "contractd.yaml", text+contracts)

	m := measurements{}
	for _, run := range []string{"first", "second"} {
		before := len(rig.Queries())
		downloadsBefore := rig.Downloads()
		contractd(b, 0, "run", "-c", config)

		counts := map[bool]float64{}
		for _, q := range rig.Queries()[before:] {
			counts[q.UsedWarehouse]++
		}
		m.add(run+"-data-statements", counts[true])
		m.add(run+"-catalog-statements", counts[false])
		// The chunks of a large answer come from another host, past the proxy.
		downloads := rig.Downloads() - downloadsBefore
		m.add(run+"-requests", float64(requests.Swap(0))+float64(downloads))
	}
	m.report(b)
}

// addSnowflakeTables makes empty tables of ten columns, and a contract with a primary key for each.
// It returns the config's list of contracts.
func addSnowflakeTables(b *testing.B, rig *snowflakerig.Rig, dir string, schemas, tablesPerSchema int) string {
	var entries []string
	const model = "- {name: %s, constraints: [{type: primary_key, columns: [c1]}]}\n"
	for i := range schemas {
		schema := fmt.Sprint("S", i)
		var names []string
		var models strings.Builder
		for j := range tablesPerSchema {
			name := fmt.Sprintf("T%d_%04d", i, j)
			names = append(names, name)
			fmt.Fprintf(&models, model, name)
		}
		testbed.Must(b, rig.Exec("CREATE SCHEMA "+schema))
		testbed.Must(b, rig.AddEmptyTables(schema, names, 10))
		testbed.WriteFile(b, dir, schema+".yml", "models:\n"+models.String())
		entries = append(entries, fmt.Sprintf("{path: %s.yml, schema: %[1]s}", schema))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}
