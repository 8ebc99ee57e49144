package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// TestMain puts this test binary on PATH as contractd, so tests drive real processes.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"contractd": main}) }

// TestScripts runs testdata/script. With UPDATE=1 it rewrites their expected output.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", testbed.Path())
			env.Setenv("SHOP", testbed.Path("testdata", "shop"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// duckdb FILE SQL runs a script on a DuckDB file.
			"duckdb": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(duckdb.Exec(t.Context(), ts.MkAbs(args[0]), args[1]))
			},
			"edit":       editCommand,
			"unset-json": unsetJSONCommand,
			"exits":      exitsCommand,
		},
	})
}

// editCommand is "edit FROM TO PATTERN TEXT...", which copies a file with each pattern replaced.
// In TEXT, \n is a line break.
func editCommand(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		pattern := regexp.MustCompile(pair[0])
		if !pattern.MatchString(text) {
			ts.Fatalf("%s has no %s", args[0], pattern)
		}
		text = pattern.ReplaceAllString(text, strings.ReplaceAll(pair[1], `\n`, "\n"))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}

// unsetJSONCommand is "unset-json FROM TO KEY...", which copies a file without the value at a path of keys.
func unsetJSONCommand(ts *testscript.TestScript, _ bool, args []string) {
	var root map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &root))

	parent := root
	for _, key := range args[2 : len(args)-1] {
		parent = parent[key].(map[string]any)
	}
	delete(parent, args[len(args)-1])

	text, err := json.Marshal(root)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), text, 0o600))
}

// exitsCommand is "exits CODE ARGS...", which runs contractd and requires that exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("contractd", args[1:]...)
	if got := strconv.Itoa(exitCode(err)); got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// exitCode returns the exit code that a command's error stands for, or -1 if the command did not run to an exit.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
