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
			// edit FROM TO PATTERN TEXT... copies a file with each pattern replaced. In TEXT, \n is a line break.
			"edit": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				for pair := range slices.Chunk(args[2:], 2) {
					pattern := regexp.MustCompile(pair[0])
					if !pattern.MatchString(text) {
						ts.Fatalf("%s has no %s", args[0], pattern)
					}
					text = pattern.ReplaceAllString(text, strings.ReplaceAll(pair[1], `\n`, "\n"))
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
			},
			// unset-json FROM TO KEY... copies a file without the value at a path of keys.
			"unset-json": func(ts *testscript.TestScript, _ bool, args []string) {
				var root map[string]any
				ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &root))
				holder := root
				for _, key := range args[2 : len(args)-1] {
					holder = holder[key].(map[string]any)
				}
				delete(holder, args[len(args)-1])
				text, err := json.Marshal(root)
				ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[1]), text, 0o600)))
			},
			// exits CODE ARGS... runs contractd and requires that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(exitCode(ts.Exec("contractd", args[1:]...))); got != args[0] {
					ts.Fatalf("exit code %s, want %s", got, args[0])
				}
			},
		},
	})
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}
