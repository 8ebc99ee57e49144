package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
)

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	format := formatFlag(cmd)

	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		fields := map[string]string{"version": a.Version, "go": runtime.Version(), "platform": platform}
		return a.write(format, fields, func(t report.Text) {
			t.Linef("contractd %s (%s, %s)", a.Version, runtime.Version(), platform)
		})
	}
	return cmd
}

// resolveVersion returns the version that the linker set, or else the version that go install recorded.
func resolveVersion(linked string) string {
	if linked != "" {
		return linked
	}

	info, ok := debug.ReadBuildInfo()
	hasVersion := ok && info.Main.Version != "" && info.Main.Version != "(devel)"
	if hasVersion {
		return info.Main.Version
	}
	return "dev"
}
