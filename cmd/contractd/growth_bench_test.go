//go:build bench

package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/testbed"
)

const (
	growingTables = 200
	// warmUpRuns put in the rows that are written once, and let PostgreSQL's updated rows reach their steady size.
	warmUpRuns   = 10
	measuredRuns = 50

	// twoCheckModel takes the table's number.
	twoCheckModel = "- {name: t%d, meta: {contractd: {freshness: {column: seen, error_after: 1d}}}}\n"

	// addRows takes the table's number, and how many rows to add.
	addRows = `INSERT INTO t%d SELECT i, 1, 'r' || i, 1, now()
		FROM (SELECT max(id) FROM t%[1]d) m (last), generate_series(last + 1, last + %d) g (i);`
)

// growingStore is one daemon's store.
type growingStore struct {
	name   string
	checks int
	daemon *process
	// size returns the bytes in use, with indexes.
	size                  func() float64
	emptySize, warmedSize float64
}

// BenchmarkStoreGrowth measures what a passing result adds to a store. Every table gets new rows before each run, so
// its row count and its newest time never repeat.
func BenchmarkStoreGrowth(b *testing.B) {
	s := newBenchSite(b)
	s.createContracts(growingTables)
	s.growTables(1000)

	var stores []*growingStore
	for _, kind := range []string{"sqlite", "postgres"} {
		stores = append(stores, s.startGrowingStore(kind, 10), s.startGrowingStore(kind, 2))
	}
	for run := 2; run <= warmUpRuns+measuredRuns; run++ {
		s.growTables(1 + run%7)
		for _, g := range stores {
			passed := fmt.Sprintf(`"pass":%d`, growingTables*g.checks)
			g.daemon.want(200, passed, "POST", "/api/v1/runs?wait=true", "")
			if size := g.size(); run == warmUpRuns {
				g.warmedSize = size
			}
		}
	}

	for _, g := range stores {
		perReading := (g.size() - g.warmedSize) / measuredRuns / growingTables
		fixed := (g.warmedSize-g.emptySize)/growingTables - warmUpRuns*perReading
		b.ReportMetric(fixed, "B/contract@"+g.name)
		if g.checks == 10 {
			reportAtMost(b, perReading/10, 25, "B/result@"+g.name)
		} else {
			b.ReportMetric(perReading/float64(g.checks), "B/result@"+g.name)
		}
	}
}

func (s *benchSite) growTables(rows int) {
	var script strings.Builder
	for i := range growingTables {
		fmt.Fprintf(&script, addRows, i, rows+i%5)
	}
	s.sql(script.String())
}

// startGrowingStore starts a daemon on a new store, with contracts of ten checks or of two, and awaits its first run.
func (s *benchSite) startGrowingStore(kind string, checks int) *growingStore {
	g := &growingStore{name: fmt.Sprintf("%s%d", kind, checks), checks: checks}
	dir := s.b.TempDir()
	if checks == 10 {
		writeContracts(s.b, dir, growingTables)
	} else {
		models := "models:\n"
		for i := range growingTables {
			models += fmt.Sprintf(twoCheckModel, i)
		}
		testbed.WriteFile(s.b, dir, "models/all.yml", models)
	}

	location := filepath.Join(dir, "contractd.db")
	g.size = func() float64 { return sqliteSize(s.b, location) }
	if kind == "postgres" {
		s.sql("CREATE DATABASE " + g.name)
		location = s.warehouse.DSN(g.name)
		g.size = func() float64 { return postgresSize(s.b, location) }
	}
	createStore(s.b, location)
	g.emptySize = g.size()

	g.daemon = s.serve(dir, "@yearly", location)
	g.daemon.await("run finished", 1)
	return g
}

// createStore creates a store's tables, and leaves them empty.
func createStore(b *testing.B, location string) {
	empty, err := store.Open(b.Context(), location)
	testbed.Must(b, err)
	testbed.Must(b, empty.Close())
}

func sqliteSize(b *testing.B, path string) (bytes float64) {
	db, err := sql.Open("sqlite", path)
	testbed.Must(b, err)
	const query = `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	testbed.Must(b, db.QueryRow(query).Scan(&bytes))
	testbed.Must(b, db.Close())
	return bytes
}

// postgresSize first does what autovacuum would between two hourly runs. That frees space, but packs nothing.
func postgresSize(b *testing.B, dsn string) (bytes float64) {
	db, err := sql.Open("pgx", dsn)
	testbed.Must(b, err)
	_, err = db.Exec("VACUUM")
	testbed.Must(b, err)
	const query = `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`
	testbed.Must(b, db.QueryRow(query).Scan(&bytes))
	testbed.Must(b, db.Close())
	return bytes
}
