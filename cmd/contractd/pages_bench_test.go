//go:build bench

package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// repeatRuns copies a store's only run to each of the 99 hours after it.
const repeatRuns = `
CREATE TEMP TABLE hours AS
	WITH RECURSIVE h (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM h WHERE n < 99) SELECT n FROM h;
UPDATE runs SET started_at = started_at - 100 * 3600000;
INSERT INTO runs (seq, id, started_at, summary)
	SELECT 1 + n, 'copy' || n, started_at + n * 3600000, summary FROM hours, runs;
INSERT INTO readings (run_seq, table_id, place, after_millis, status, layout, numbers, query_seconds)
	SELECT 1 + n, table_id, place, after_millis, status, layout, numbers, query_seconds FROM hours CROSS JOIN readings`

func fetch(b *testing.B, address string) string {
	response, err := http.Get(address)
	testbed.Must(b, err)
	body, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s, %v", address, response.Status, err)
	}
	return string(body)
}

// buildLargeStore fills an SQLite store with 5,000 contracts, 100 open incidents and 5 million results.
// It returns the path of the config, and the exact number of results.
func buildLargeStore(b *testing.B) (config string, results float64) {
	server := startTunedPostgres(b)
	receiver := testbed.StartReceiver(b)
	dir := b.TempDir()
	for _, script := range writeContracts(b, dir, 5000) {
		server.Exec(b, "postgres", script)
	}
	for i := range 100 {
		server.Exec(b, "postgres", fmt.Sprintf("INSERT INTO t%d SELECT * FROM t%[1]d LIMIT 1", 50*i))
	}

	config = writeDaemonConfig(b, dir, server, receiver)
	daemon := serve(b, config)
	daemon.await("run finished", 1)
	daemon.await("alert delivered", 100)
	daemon.stop()

	db, err := sql.Open("sqlite", filepath.Join(dir, "contractd.db"))
	testbed.Must(b, err)
	_, err = db.Exec(repeatRuns)
	testbed.Must(b, err)
	testbed.Must(b, db.QueryRow("SELECT 10 * COUNT(*) FROM readings").Scan(&results))
	testbed.Must(b, db.Close())
	return config, results
}

// pageURLs returns the address of each page to time, by name. It picks the first contract and incident on the overview.
func pageURLs(b *testing.B, home string) map[string]string {
	firstLink := func(pattern string) string {
		return regexp.MustCompile(pattern).FindString(fetch(b, home))
	}
	return map[string]string{
		"overview":  home + "/",
		"search":    home + "/?q=t&page=300",
		"contract":  home + firstLink(`/contracts/\w+`),
		"incident":  home + firstLink(`/incidents/\w+`),
		"incidents": home + "/incidents",
		"coverage":  home + "/coverage",
	}
}

// BenchmarkPages times each page on the demo and on a large store, both on SQLite.
func BenchmarkPages(b *testing.B) {
	config, results := buildLargeStore(b)
	daemons := map[string]*process{
		"large": serve(b, config),
		"demo":  start(b, "demo", "--serve", "--listen", "127.0.0.1:0"),
	}

	m := measurements{}
	homes := map[string]string{}
	for size, daemon := range daemons {
		daemon.await("http://", 1)
		home := regexp.MustCompile(`http://[\d.:]+`).FindString(daemon.logged())
		m.time("first-overview@"+size, func() { fetch(b, home) })
		m.time("first-count@"+size, func() { fetch(b, home+"/coverage/report") })
		testbed.Eventually(b, "the first run", func() bool {
			return strings.Contains(fetch(b, home), "just now") || size == "large"
		})
		homes[size] = home
	}

	pagesBySize := map[string]map[string]string{}
	for size, home := range homes {
		pagesBySize[size] = pageURLs(b, home)
	}
	for range 101 {
		for size, pages := range pagesBySize {
			for name, address := range pages {
				m.time(name+"@"+size, func() { fetch(b, address) })
			}
		}
	}
	m.report(b)
	b.ReportMetric(results, "results")
}
