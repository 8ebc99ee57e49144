// Package cli is the command line: one file per command, flags in and a report out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/demo"
)

// The exit codes. Programs rely on them.
const (
	exitOK        = 0
	exitFailed    = 1
	exitBadInput  = 2
	exitUnchecked = 3
)

// exitError ends the program with a code, and with a message unless err is nil. Any other error is bad input.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func (e exitError) Unwrap() error { return e.err }

// unchecked marks trouble that is neither bad data nor bad input, such as a store that won't open.
func unchecked(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUnchecked, err}
}

// Program is what cmd/contractd supplies.
type Program struct {
	// Version is empty unless the linker set it.
	Version       string
	Wiring        config.Wiring
	RunDemoScript demo.ScriptRunner
}

// app is what the commands share.
type app struct {
	Program
	stdout, stderr io.Writer
	configPath     string
}

// Main runs the command line and returns the exit code.
func Main(program Program) int {
	if os.Getenv("GOGC") == "" {
		// Nearly all of the heap is contracts that stay, so Go's default would double a large project's memory for little gain.
		debug.SetGCPercent(50)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)

	program.Version = resolveVersion(program.Version)
	a := &app{Program: program, stdout: os.Stdout, stderr: os.Stderr}
	err := a.root().ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitBadInput, err}
	}
	if ctx.Err() != nil {
		exit = exitError{exitUnchecked, errors.New("interrupted")}
	}
	if exit.err != nil {
		a.notef("%v", exit.err)
	}
	return exit.code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "contractd",
		Short: "Test the promises in data contracts that the warehouse doesn't enforce",
		Long: `contractd reads data contracts, finds each promise that the warehouse doesn't
keep, tests it in SQL, records the result and alerts the owner.

Start with: contractd demo

Exit codes: 0 nothing failed, 1 a check failed, 2 bad flags or files,
3 something could not be checked.`,
		Version:       a.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.configPath, "config", "c", "", "config `file` (default: $CONTRACTD_CONFIG, or contractd.yaml)")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml")
	root.AddCommand(a.demo(), a.initCommand(), a.validate(), a.doctor(), a.plan(), a.run(), a.serve(), a.history(), a.incidents(), a.ack(), a.silence(),
		a.diff(), a.compare(), a.generate(), a.audit(), a.versionCommand())
	return root
}

// notef writes to stderr, which leaves stdout to the report.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, report.Printable(fmt.Sprintf(format, args...)))
}
