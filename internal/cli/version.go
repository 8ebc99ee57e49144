package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
)

// resolveVersion falls back on what the Go tool recorded, as with go install.
func resolveVersion(stamped string) string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		return a.write(format, map[string]string{"version": a.Version, "go": runtime.Version(), "platform": platform}, func(t report.Text) {
			t.Linef("contractd %s (%s, %s)", a.Version, runtime.Version(), platform)
		})
	}
	return cmd
}
