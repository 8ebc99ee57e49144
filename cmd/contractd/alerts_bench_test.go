//go:build bench

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// BenchmarkSlowNeighbor times the alerts of a table that breaks and recovers beside a view that takes 25 s.
func BenchmarkSlowNeighbor(b *testing.B) {
	s := newBenchSite(b)
	s.sql("CREATE VIEW slow AS SELECT 1 AS k FROM pg_sleep(25); CREATE TABLE quick AS SELECT 1 AS k")
	for _, table := range []string{"slow", "quick"} {
		testbed.WriteFile(b, s.dir, "models/"+table+".yml", uniqueKeyContract(table))
	}
	daemon := s.serve(s.dir, "@every 2s", "contractd.db")
	daemon.await(`"leading"`, 1)

	// Each change comes just after a reading, so it waits for nearly the whole interval. They span two of the view's.
	changes := []string{"INSERT INTO quick VALUES (1)", "DELETE FROM quick; INSERT INTO quick VALUES (1)"}
	m := measurements{}
	for i := range 30 {
		s.sql(changes[i%2])
		m.time("alert", func() { s.receiver.Await(b, i+1) })
	}
	m.report(b)
	reportAtMost(b, slices.Max(m["alert-s"]), 5, "slowest-alert-s")

	// The view must have been checked too.
	daemon.want(200, `contractd_contract_status{contract="slow"`, "GET", "/metrics", "")
}

// BenchmarkDistantStore starts a daemon on 1,000 failing tables, with an empty PostgreSQL store that is 15 ms away.
func BenchmarkDistantStore(b *testing.B) {
	const tables = 1000
	s := newBenchSite(b)
	s.createContracts(tables)
	for i := range tables {
		s.sql(fmt.Sprintf("UPDATE t%d SET n = 0", i))
	}
	storeServer := testbed.StartPostgres(b)
	createStore(b, storeServer.DSN("postgres"))
	proxy := startDelayingProxy(b, storeServer.Address, 15*time.Millisecond)

	started := time.Now()
	daemon := s.serve(s.dir, "@yearly", strings.Replace(storeServer.DSN("postgres"), storeServer.Address, proxy, 1))
	daemon.await(`"leading"`, 1)
	b.ReportMetric(time.Since(started).Seconds(), "start-s")
	s.receiver.Await(b, 1)
	reportAtMost(b, time.Since(started).Seconds(), 10, "first-alert-s")
	s.receiver.Await(b, tables)
	b.ReportMetric(time.Since(started).Seconds(), "last-alert-s")
	daemon.stop()

	opened := map[string]bool{}
	for _, hook := range s.receiver.Hooks() {
		if hook.Event == "opened" {
			opened[hook.Incident.Contract] = true
		}
	}
	reportAtMost(b, float64(tables-len(opened)), 0, "lost")
	reportAtMost(b, float64(len(s.receiver.Hooks())-len(opened)), 0, "surplus")
}
