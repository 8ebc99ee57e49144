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

// repeatRuns copies a store's one run to each of the 99 hours after it, in the store's own tables.
const repeatRuns = `
CREATE TEMP TABLE hours AS WITH RECURSIVE h (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM h WHERE n < 99) SELECT n FROM h;
UPDATE runs SET started_at = started_at - 100 * 3600000;
INSERT INTO runs SELECT 1 + n, 'copy' || n, started_at + n * 3600000, summary FROM hours, runs;
INSERT INTO outcomes SELECT 1 + n, suite_key, place, contract, warehouse, status, query_seconds, bytes_billed, saved_seconds, saved_bytes FROM hours CROSS JOIN outcomes;
INSERT INTO results SELECT 1 + n, suite_key, place, check_id, definition, status, evidence FROM hours CROSS JOIN results`

func fetch(b *testing.B, address string) string {
	response, err := http.Get(address)
	testbed.Must(b, err)
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s, %v", address, response.Status, err)
	}
	return string(body)
}

// BenchmarkPages times each page on the demo, and on 5,000 contracts with 5 million results and 100 open incidents, both on SQLite.
func BenchmarkPages(b *testing.B) {
	server, receiver, dir := startTunedPostgres(b), testbed.StartReceiver(b), b.TempDir()
	for _, script := range manyContracts(b, dir, 5000) {
		server.Exec(b, "postgres", script)
	}
	for i := range 100 {
		server.Exec(b, "postgres", fmt.Sprintf("INSERT INTO t%d SELECT * FROM t%[1]d LIMIT 1", 50*i))
	}
	config := testbed.WriteFile(b, dir, "contractd.yaml", fmt.Sprintf(
		"listen: 127.0.0.1:0\nschedule: '@yearly'\nwarehouses: {w: {type: postgres, dsn: %q}}\ncontracts: [models]\nalerts: {channels: {hook: {type: webhook, url: %q}}}",
		server.DSN("postgres"), receiver.URL))
	large := serve(b, config)
	large.await("alert delivered", 100)
	large.stop()
	db, err := sql.Open("sqlite", filepath.Join(dir, "contractd.db"))
	testbed.Must(b, err)
	var results float64
	_, err = db.Exec(repeatRuns)
	testbed.Must(b, errors.Join(err, db.QueryRow("SELECT COUNT(*) FROM results").Scan(&results), db.Close()))

	homes, f := map[string]string{}, figures{}
	for size, p := range map[string]*process{"large": serve(b, config), "demo": start(b, "demo", "--serve", "--listen", "127.0.0.1:0")} {
		p.await("http://", 1)
		home := regexp.MustCompile(`http://[\d.:]+`).FindString(p.logged())
		f.timed("first-overview@"+size, func() { fetch(b, home) })
		f.timed("first-count@"+size, func() { fetch(b, home+"/coverage/report") })
		testbed.Eventually(b, "the first run", func() bool { return strings.Contains(fetch(b, home), "just now") || size == "large" })
		homes[size] = home
	}
	pages := map[string]map[string]string{}
	for size, home := range homes {
		first := func(pattern string) string { return regexp.MustCompile(pattern).FindString(fetch(b, home)) }
		pages[size] = map[string]string{
			"overview": "/", "search": "/?q=t&page=300", "contract": first(`/contracts/\w+`), "incident": first(`/incidents/\w+`), "incidents": "/incidents", "coverage": "/coverage",
		}
	}
	for range 101 {
		for size, paths := range pages {
			for name, path := range paths {
				f.timed(name+"@"+size, func() { fetch(b, homes[size]+path) })
			}
		}
	}
	f.report(b)
	b.ReportMetric(results, "results")
}
