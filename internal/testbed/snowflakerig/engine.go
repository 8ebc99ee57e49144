package snowflakerig

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// The source is embedded so that a change to it invalidates cached test results.
//
//go:embed engine/*.py
var source embed.FS

// engine is the Python process that owns the catalog and the rows. It runs one request at a time.
type engine struct {
	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
}

// state is the part of a session that SQL can read and change.
type state struct {
	Account    string            `json:"account"`
	User       string            `json:"user"`
	Role       string            `json:"role"`
	Database   string            `json:"database"`
	Schema     string            `json:"schema"`
	Warehouse  string            `json:"warehouse"`
	Parameters map[string]string `json:"parameters"`
}

type request struct {
	Op      string `json:"op"`
	Session state  `json:"session"`

	// For "sql".
	SQL          string          `json:"sql"`
	Zone         string          `json:"zone"`
	Bindings     json.RawMessage `json:"bindings"`
	DescribeOnly bool            `json:"describeOnly"`
	// SecondaryRoles are parted by commas.
	SecondaryRoles string `json:"secondaryRoles"`

	// For "login".
	Role string `json:"role"`

	// For "tables".
	Schema  string   `json:"schema"`
	Names   []string `json:"names"`
	Columns int      `json:"columns"`
}

type reply struct {
	Data          map[string]json.RawMessage
	Error         *sqlError
	Session       state
	UsedWarehouse bool
}

func startEngine(t testing.TB) *engine {
	t.Helper()
	prefix := testbed.Path(".tools", "snowflake-rig")
	if _, err := os.Stat(filepath.Join(prefix, "pins")); err != nil {
		testbed.Missing(t, "the Snowflake rig")
	}
	dir := t.TempDir()
	testbed.Must(t, os.CopyFS(dir, source))

	cmd := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin", "python"), "-E", "-s", "engine/main.py")
	cmd.Dir = dir
	cmd.Stderr = os.Stderr
	// Cleanups may still run SQL after the test's context ends, so only the last of them ends the engine.
	cmd.Cancel = nil
	stdin, err := cmd.StdinPipe()
	testbed.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &engine{requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout)}
}

func (e *engine) call(req request) reply {
	e.mu.Lock()
	defer e.mu.Unlock()
	var rep reply
	err := e.requests.Encode(req)
	if err == nil {
		err = e.replies.Decode(&rep)
	}
	if err != nil {
		return reply{Error: &sqlError{603, "XX000", fmt.Sprintf("The test rig's engine has stopped: %v", err)}}
	}
	return rep
}
