package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config/problem"
)

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func formatFlag(cmd *cobra.Command, more ...string) *choice {
	return choiceFlag(cmd, "format", "how to write the report", append([]string{"table", "json"}, more...)...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "name" }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return fmt.Errorf("not a choice %s", problem.Hint(value, c.allowed))
	}
	return nil
}

// write prints a report as JSON, or else as text.
func (a *app) write(format *choice, data any, asText func(t report.Text)) error {
	if format.value == "json" {
		return unchecked(report.JSON(a.stdout, data))
	}
	asText(a.text())
	return nil
}

func (a *app) text() report.Text {
	width := terminalWidth(a.stdout)
	return report.Text{Out: a.stdout, Width: width, Color: width > 0 && os.Getenv("NO_COLOR") == ""}
}

// terminalWidth is zero if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return width
}

// progress keeps a line on the terminal up to date while a run lasts. Call stop before printing.
func (a *app) progress(total int) (finished func(checks.Outcome), stop func()) {
	if terminalWidth(a.stderr) == 0 {
		return nil, func() {}
	}
	var mu sync.Mutex
	var done, troubled int
	var wg sync.WaitGroup
	stopped, started := make(chan struct{}), time.Now()
	wg.Go(func() {
		const clearLine = "\r\x1b[K"
		for {
			select {
			case <-stopped:
				_, _ = fmt.Fprint(a.stderr, clearLine)
				return
			case <-time.After(200 * time.Millisecond):
				mu.Lock()
				_, _ = fmt.Fprintf(a.stderr, "%sChecked %d of %d contracts, %d in trouble (%s)", clearLine, done, total, troubled, checks.Age(time.Since(started)))
				mu.Unlock()
			}
		}
	})
	return func(outcome checks.Outcome) {
			mu.Lock()
			defer mu.Unlock()
			if done++; outcome.Status().NeedsAttention() {
				troubled++
			}
		}, func() {
			close(stopped)
			wg.Wait()
		}
}

// logger writes to stderr: lines for a person at a terminal, and JSON otherwise, unless format says which.
func (a *app) logger(format string, level zapcore.Level) *zap.Logger {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime, settings.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(settings)
	if format == "text" || format == "auto" && terminalWidth(a.stderr) > 0 {
		encoder = zapcore.NewConsoleEncoder(settings)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(a.stderr)), level))
}
