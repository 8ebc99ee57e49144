package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/generate"
	"github.com/contractd/contractd/internal/project"
)

func (a *app) generate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate TABLE...",
		Short: "Write a dbt or ODCS contract from live tables",
		Long: `Write every column with its exact type, and the constraints that the catalog
declares. TABLE is [DATABASE.][SCHEMA.]NAME, or SCHEMA.* for a whole schema.
No row is read without --infer.`,
		Example: "  contractd generate marts.orders marts.customers -o models/marts.yml\n  contractd generate 'marts.*' --format odcs --infer",
	}
	format := choiceFlag(cmd, "format", "the kind of contract", "dbt", "odcs")
	named := cmd.Flags().String("warehouse", "", "the warehouse, if there are several")
	schema := cmd.Flags().String("schema", "", "the schema of the tables that name none; with no TABLE, all of its tables")
	infer := cmd.Flags().Bool("infer", false, "scan the tables, and suggest as comments the constraints that their data would pass")
	output := cmd.Flags().StringP("output", "o", "", "write to this `file`, and not to stdout")
	force := cmd.Flags().Bool("force", false, "replace the file if it exists")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := os.Lstat(*output); err == nil && !*force {
			return fmt.Errorf("%s already exists; add --force to replace it", *output)
		}
		problems := &problem.List{}
		cfg, err := a.readConfig(config.Needs{Warehouses: true, NoContracts: true}, problems)
		if err != nil || problems.Err() != nil {
			return errors.Join(err, problems.Err())
		}
		place, err := parseSchema("--schema", *schema)
		if err != nil {
			return err
		}
		home := []config.Source{{}}
		home[0].Target.Home = place
		if err := assign(home, cfg, *named); err != nil {
			return err
		}
		tables, err := parseTables(args, home[0].Target.Home, *schema != "")
		if err != nil {
			return err
		}
		cfg.Sources, cfg.Overrides = nil, nil
		draft, err := generate.Read(cmd.Context(), project.Load(cfg, problems).Runner.Warehouses[home[0].Warehouse], tables, *infer)
		if err != nil {
			return unchecked(err)
		}
		text := draft.ODCS()
		if format.value == "dbt" {
			if text, err = draft.DBT(); err != nil {
				return err
			}
		}
		if *output == "" {
			_, err = io.WriteString(a.stdout, text)
		} else if err = writeFile(*output, text, *force); err == nil {
			a.notef("Wrote %s to %s. List it under contracts in the config, with its schema, and then: contractd run", report.Count(draft.Len(), "contract"), *output)
		}
		return unchecked(err)
	}
	return cmd
}

func parseTables(args []string, home contract.Table, hasSchema bool) (tables []contract.Table, err error) {
	if len(args) == 0 && hasSchema {
		return []contract.Table{home}, nil
	}
	if len(args) == 0 {
		return nil, errors.New("name the tables, such as marts.orders, or a whole schema, such as 'marts.*'")
	}
	for _, arg := range args {
		table, rest, ok := contract.CutTable(arg)
		if schema, whole := strings.CutSuffix(arg, ".*"); whole {
			table, err = parseSchema(arg, schema)
		} else if !ok || rest != "" {
			err = fmt.Errorf(`%s is not a table's name; write it like marts.orders, with double quotes around an odd part`, arg)
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, table.WithDefaults(home))
	}
	return tables, nil
}

// writeFile makes the file's folder. Without replace, it refuses a file that has appeared since the command began.
func writeFile(path, text string, replace bool) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if replace {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
