package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config for the dbt project or ODCS files in this folder",
		Long:  "Write contractd.yaml. It takes the connection from dbt's profiles.yml or from environment variables, so it holds no secret.",
		Args:  cobra.NoArgs,
	}
	kind := cmd.Flags().String("type", "", "the kind of warehouse, where the files don't say")
	force := cmd.Flags().Bool("force", false, "replace an existing config")
	cmd.RunE = func(*cobra.Command, []string) error {
		path := cmp.Or(a.findConfig(), "contractd.yaml")
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) && !*force {
			return fmt.Errorf("%s already exists; add --force to replace it", path)
		}
		text, advice, err := starterConfig(a.Wiring.Platforms, filepath.Dir(path), *kind)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return unchecked(err)
		}
		a.text().Linef("Wrote %s. %s\nNext: contractd run", path, advice)
		return nil
	}
	return cmd
}
