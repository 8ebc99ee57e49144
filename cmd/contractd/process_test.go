package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// process is a running contractd serve.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	log string
}

func serve(t *testing.T, config string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command("contractd", append([]string{"serve", "-c", config}, args...)...), log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	testbed.Must(t, err)
	defer func() { _ = log.Close() }()
	p.cmd.Stderr = log
	testbed.Must(t, p.cmd.Start())
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			logged := p.logged()
			t.Logf("the daemon's log ends:\n%s", logged[max(0, len(logged)-4000):])
		}
	})
	return p
}

func (p *process) logged() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// awaitMore waits until text has been logged n more times.
func (p *process) awaitMore(text string, n int) {
	p.t.Helper()
	p.await(text, strings.Count(p.logged(), text)+n)
}

func (p *process) await(text string, n int) {
	p.t.Helper()
	testbed.Eventually(p.t, text, func() bool { return strings.Count(p.logged(), text) >= n })
}

func (p *process) signal(s syscall.Signal) { testbed.Must(p.t, p.cmd.Process.Signal(s)) }

func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	if err := p.cmd.Wait(); err != nil {
		p.t.Fatalf("it did not stop cleanly: %v", err)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// contractd runs a command that must end with code, and returns what it wrote.
func contractd(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command("contractd", args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if got := exitCode(cmd.Run()); got != code {
		t.Fatalf("contractd %v: exit code %d, want %d\n%s%s", args, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// report runs a command with --format json and decodes its output.
func report[T any](t *testing.T, code int, args ...string) (decoded T) {
	t.Helper()
	stdout, _ := contractd(t, code, append(args, "--format", "json")...)
	testbed.Must(t, json.Unmarshal([]byte(stdout), &decoded))
	return decoded
}

type history struct {
	Runs []struct {
		ID, Trigger string
		DueAt       string `json:"due_at"`
		Missed      int
		Counts      map[string]int
	}
	Incidents []struct {
		ID, Contract string
		Events       []struct{ Event string }
		Messages     []struct{ State, Channel string }
	}
}
