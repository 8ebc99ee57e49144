package cli

import (
	"fmt"
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/contractd/contractd/internal/cli/report"
)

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
	useColor := width > 0 && os.Getenv("NO_COLOR") == ""
	return report.Text{Out: a.stdout, Width: width, Color: useColor}
}

// notef prints a line to stderr, so that stdout holds only the report.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, report.Printable(fmt.Sprintf(format, args...)))
}

// terminalWidth returns zero if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return width
}

// logger returns a logger that writes to stderr. The format "auto" means text at a terminal, and JSON otherwise.
func (a *app) logger(format string, level zapcore.Level) *zap.Logger {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime = zapcore.ISO8601TimeEncoder
	settings.EncodeDuration = zapcore.StringDurationEncoder

	encoder := zapcore.NewJSONEncoder(settings)
	useText := format == "text" || (format == "auto" && terminalWidth(a.stderr) > 0)
	if useText {
		encoder = zapcore.NewConsoleEncoder(settings)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(a.stderr)), level))
}
