//go:build bench

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// benchSite is a warehouse, a webhook receiver and a folder for contracts, for a daemon of the real binary.
type benchSite struct {
	b         *testing.B
	binary    string
	warehouse *testbed.Postgres
	receiver  *testbed.Receiver
	dir       string
}

func newBenchSite(b *testing.B) *benchSite {
	b.ReportMetric(0, "ns/op")
	return &benchSite{
		b:         b,
		binary:    buildBinary(b),
		warehouse: startTunedPostgres(b),
		receiver:  testbed.StartReceiver(b),
		dir:       b.TempDir(),
	}
}

func (s *benchSite) sql(script string) { s.warehouse.Exec(s.b, "postgres", script) }

// createContracts writes n contracts of ten checks, and creates their tables.
func (s *benchSite) createContracts(n int) {
	for _, script := range writeContracts(s.b, s.dir, n) {
		s.sql(script)
	}
	s.sql("ANALYZE")
}

// serve starts a daemon on the contracts in a folder, with a schedule and a store.
func (s *benchSite) serve(dir, schedule, store string) *process {
	const template = `listen: 127.0.0.1:0
schedule: %q
store: %q
warehouses: {w: {type: postgres, dsn: %q}}
contracts: [models]
alerts: {channels: {hook: {type: webhook, url: %q}}}`
	text := fmt.Sprintf(template, schedule, store, s.warehouse.DSN("postgres"), s.receiver.URL)
	config := testbed.WriteFile(s.b, dir, "contractd.yaml", text)
	return launch(s.b, exec.Command(s.binary, "serve", "-c", config))
}

// reportAtMost reports a figure, and fails the benchmark if it is over its limit.
func reportAtMost(b *testing.B, value, limit float64, metric string) {
	b.Helper()
	b.ReportMetric(value, metric)
	if value > limit {
		b.Errorf("%s is %.4g, want at most %g", metric, value, limit)
	}
}

func (p *process) procFile(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	testbed.Must(p.t, err)
	return string(text)
}

func (p *process) peakMB() float64 {
	kiB, err := strconv.ParseFloat(peakResidentSize.FindStringSubmatch(p.procFile("status"))[1], 64)
	testbed.Must(p.t, err)
	return kiB * 1024 / 1e6
}

// cpuSeconds is the time that the process has had on any core. See proc_pid_stat(5).
func (p *process) cpuSeconds() float64 {
	const ticksPerSecond = 100
	var user, system float64
	fields := strings.Fields(p.procFile("stat"))
	_, err := fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	testbed.Must(p.t, err)
	return (user + system) / ticksPerSecond
}

// BenchmarkDaemonScale compares a daemon on 5,000 contracts with one on 50,000.
func BenchmarkDaemonScale(b *testing.B) {
	var smallSeconds float64
	b.Run("5000", func(b *testing.B) { smallSeconds = measureFirstRun(b, 5000) })
	b.Run("50000", func(b *testing.B) {
		seconds := measureFirstRun(b, 50_000)
		if smallSeconds > 0 {
			reportAtMost(b, seconds/smallSeconds, 12, "times-5000")
		}
	})
}

// measureFirstRun returns the time from a daemon's start to the end of its first run. Its pages are in use throughout.
func measureFirstRun(b *testing.B, contracts int) (seconds float64) {
	s := newBenchSite(b)
	s.createContracts(contracts)

	started := time.Now()
	daemon := s.serve(s.dir, "@yearly", "contractd.db")
	daemon.await(`"serving"`, 1)
	b.ReportMetric(time.Since(started).Seconds(), "start-s")
	pages := browseDuringRun(daemon)
	seconds = time.Since(started).Seconds()

	// The metrics are at their largest once every contract has run.
	passed := fmt.Sprintf(`contractd_results_total{status="pass"} %d`, 10*contracts)
	pages.time("metrics", func() { daemon.want(200, passed, "GET", "/metrics", "") })
	if hooks := s.receiver.Hooks(); len(hooks) > 0 {
		b.Errorf("every check passes, but the daemon sent %+v", hooks[0])
	}

	pages.report(b)
	for name, times := range pages {
		b.ReportMetric(slices.Max(times), "slowest-"+name)
	}
	b.ReportMetric(seconds, "total-s")
	b.ReportMetric(daemon.cpuSeconds(), "cpu-s")
	reportAtMost(b, daemon.peakMB(), 2000, "peak-MB")
	return seconds
}

// browseDuringRun times two pages every second and the metrics every fifteen, until a run has finished.
func browseDuringRun(daemon *process) measurements {
	const poll = 50 * time.Millisecond
	m := measurements{}
	var browsedAt, scrapedAt time.Time
	for ; !strings.Contains(daemon.logged(), "run finished"); time.Sleep(poll) {
		if time.Since(browsedAt) > time.Second {
			m.time("overview", func() { daemon.want(200, "", "GET", "/", "") })
			m.time("contract", func() { daemon.want(200, "", "GET", "/contracts/t7", "") })
			browsedAt = time.Now()
		}
		if time.Since(scrapedAt) > 15*time.Second {
			m.time("metrics", func() { daemon.want(200, "contractd_store_up 1", "GET", "/metrics", "") })
			scrapedAt = time.Now()
		}
	}
	return m
}

// BenchmarkIdle measures a daemon that has checked 5,000 contracts, each in a file of its own, and has nothing due.
func BenchmarkIdle(b *testing.B) {
	s := newBenchSite(b)
	for _, script := range writeContracts(b, b.TempDir(), 5000) {
		s.sql(script)
	}
	for i := range 5000 {
		model := fmt.Sprintf(tenCheckModel, i, i%20, i/2)
		testbed.WriteFile(b, s.dir, fmt.Sprintf("models/d%d/t%d.yml", i/100, i), "models:\n"+model)
	}
	daemon := s.serve(s.dir, "@yearly", "contractd.db")
	daemon.await("run finished", 1)
	time.Sleep(10 * time.Second)

	// Go collects garbage every two minutes even when idle, so the period has one collection at least.
	const period = 130 * time.Second
	before := daemon.cpuSeconds()
	time.Sleep(period)
	reportAtMost(b, 100*(daemon.cpuSeconds()-before)/period.Seconds(), 1, "%-of-a-core")
}
