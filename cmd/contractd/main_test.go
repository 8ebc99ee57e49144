package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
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
