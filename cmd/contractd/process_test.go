package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// process is a contractd that runs in the background, with its output in a file.
type process struct {
	t       testing.TB
	cmd     *exec.Cmd
	logPath string
}

func serve(t testing.TB, config string, args ...string) *process {
	t.Helper()
	return start(t, append([]string{"serve", "-c", config}, args...)...)
}

func start(t testing.TB, args ...string) *process {
	t.Helper()
	return launch(t, exec.Command("contractd", args...))
}

// launch starts cmd, and kills it when the test ends.
func launch(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, logPath: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.logPath)
	testbed.Must(t, err)
	defer func() { _ = log.Close() }()

	cmd.Stdout = log
	cmd.Stderr = log
	testbed.Must(t, cmd.Start())

	t.Cleanup(func() {
		p.kill()
		logged := p.logged()
		if strings.Contains(logged, "DATA RACE") {
			t.Error("the daemon has a data race")
		}
		if t.Failed() {
			t.Logf("the daemon's log ends:\n%s", logged[max(0, len(logged)-4000):])
		}
	})
	return p
}

func (p *process) logged() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// awaitMore waits until text has been logged n more times.
func (p *process) awaitMore(text string, n int) {
	p.t.Helper()
	p.await(text, strings.Count(p.logged(), text)+n)
}

// await waits until text has been logged n times in all.
func (p *process) await(text string, n int) {
	p.t.Helper()
	testbed.Eventually(p.t, text, func() bool { return strings.Count(p.logged(), text) >= n })
}

var listenAddress = regexp.MustCompile(`"listen":"([^"]+)"`)

// call makes an API request, and returns the status and body. Headers are given as name, value.
func (p *process) call(method, path, body string, headers ...string) (int, string) {
	p.t.Helper()
	p.await(`"serving"`, 1)
	address := listenAddress.FindStringSubmatch(p.logged())[1]

	request, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	testbed.Must(p.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)

	response, err := http.DefaultClient.Do(request)
	testbed.Must(p.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	testbed.Must(p.t, err)
	return response.StatusCode, string(text)
}

// want makes a request as call does, requires the status and some text in the response, and returns its body.
func (p *process) want(status int, text, method, path, body string, headers ...string) string {
	p.t.Helper()
	got, answer := p.call(method, path, body, headers...)
	if got != status || !strings.Contains(answer, text) {
		p.t.Fatalf("%s %s: got %d %.600s\nwant %d with %s", method, path, got, answer, status, text)
	}
	return answer
}

func (p *process) signal(s syscall.Signal) { testbed.Must(p.t, p.cmd.Process.Signal(s)) }

func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	if err := p.cmd.Wait(); err != nil {
		p.t.Fatalf("the daemon did not stop cleanly: %v", err)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// contractd runs a command that must exit with code, and returns what it wrote.
func contractd(t testing.TB, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command("contractd", args...)
	cmd.Stdout = &out
	cmd.Stderr = &errs
	if got := exitCode(cmd.Run()); got != code {
		t.Fatalf("contractd %v: exit code %d, want %d\n%s%s", args, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// report runs a command with --format json and decodes its output.
func report[T any](t testing.TB, code int, args ...string) (decoded T) {
	t.Helper()
	stdout, _ := contractd(t, code, append(args, "--format", "json")...)
	testbed.Must(t, json.Unmarshal([]byte(stdout), &decoded))
	return decoded
}

// history is the JSON output of contractd history.
type history struct {
	Runs []struct {
		ID       string
		Trigger  string
		DueAt    string `json:"due_at"`
		Missed   int
		Findings []struct{ Status string }
	}
	Incidents []struct {
		ID       string
		Contract string
		Events   []struct{ Event string }
		Messages []struct{ State, Channel string }
	}
}
