//go:build bench

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// measurements holds each metric's value in every round, by the metric's name.
type measurements map[string][]float64

func (m measurements) add(metric string, value float64) {
	m[metric] = append(m[metric], value)
}

// time records how long work takes, as NAME-s.
func (m measurements) time(name string, work func()) {
	started := time.Now()
	work()
	m.add(name+"-s", time.Since(started).Seconds())
}

// timeProcess runs a command that must exit with code. It records the time, and the peak memory as NAME-MB.
func (m measurements) timeProcess(b *testing.B, name string, code int, command ...string) {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = &stderr

	var peakKiB float64
	var err error
	m.time(name, func() {
		testbed.Must(b, cmd.Start())
		peakKiB, err = waitAndMeasureMemory(cmd)
	})
	if exitCode(err) != code {
		b.Fatalf("%v: %v, want exit code %d\n%s", command, err, code, &stderr)
	}
	m.add(name+"-MB", peakKiB*1024/1e6)
}

var peakResidentSize = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// waitAndMeasureMemory waits for a started command. It polls /proc for the peak memory, because rusage would count
// the benchmark's own memory too.
func waitAndMeasureMemory(cmd *exec.Cmd) (peakKiB float64, err error) {
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return peakKiB, err
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := peakResidentSize.FindSubmatch(status); match != nil {
				peakKiB, _ = strconv.ParseFloat(string(match[1]), 64)
			}
		}
	}
}

// report gives the median of each metric.
func (m measurements) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for metric, values := range m {
		sorted := slices.Sorted(slices.Values(values))
		b.ReportMetric(sorted[len(sorted)/2], metric)
	}
}

// buildBinary builds the real contractd and returns its path. The test binary starts more slowly.
func buildBinary(b *testing.B) string {
	path := testbed.Path("bin", "contractd")
	if output, err := exec.Command("go", "build", "-o", path, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return path
}

func startTunedPostgres(b *testing.B) *testbed.Postgres {
	server := testbed.StartPostgres(b)
	settings := []string{
		"shared_buffers = '512MB'",
		"work_mem = '64MB'",
		"max_parallel_workers_per_gather = 0",
		"autovacuum = off",
	}
	for _, setting := range settings {
		server.Exec(b, "postgres", "ALTER SYSTEM SET "+setting)
	}
	server.Stop()
	server.Start(b)
	return server
}
