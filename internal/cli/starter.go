package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/contract/odcs"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/warehouse"
)

const starterText = `warehouses:
  main:
    %s

contracts:
  - %s

# For contractd serve:
schedule: "@hourly"
# alerts:
#   channels:
#     chat: {type: slack, url: "${SLACK_URL}"}
`

var variableUse = regexp.MustCompile(`\$\{(\w+)\}`)

// starterConfig returns a config for the contracts in dir, and a line of advice about it. kind names the warehouse's type, or is empty.
func starterConfig(platforms []warehouse.Platform, dir, kind string) (text, advice string, err error) {
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }
	problems, source := &problem.List{}, "path: ."
	var server *document.Value
	if exists(dbt.ProjectFile) {
		folder := dbt.OpenFolder(dir, problems)
		if folder == nil {
			return "", "", problems.Err()
		}
		if exists("target/manifest.json") {
			source = "path: target/manifest.json # dbt rewrites it at each parse or build"
		}
		if profiles := config.FindProfiles(dir); profiles != "" && kind == "" && folder.Profile() != "" {
			return fmt.Sprintf(starterText, fmt.Sprintf("dbt_profile: %q # add target: prod to check another than its default", folder.Profile()), source),
				"It connects as the profile " + folder.Profile() + " in " + profiles + ".", nil
		}
		if source == "path: ." {
			source += "\n    schema: ${DBT_TARGET_SCHEMA}"
		}
	} else if file := project.FirstODCS(dir); file != nil {
		kind, server = cmp.Or(kind, odcs.Platform(file)), append(file.Get("servers").OneOrMany(), nil)[0]
		if len(file.Get("servers").OneOrMany()) > 1 {
			source += fmt.Sprintf("\n    server: %q", server.Get("server").Word())
		}
	} else {
		return "", "", errors.New("there is no dbt_project.yml or ODCS contract here; run contractd init in the folder that has them")
	}
	platform, err := project.FindPlatform(platforms, kind)
	if err != nil || platform.StarterKeys == nil {
		return "", "", errors.New("say which warehouse holds the tables with --type snowflake, bigquery, postgres or duckdb")
	}
	keys := platform.StarterKeys(func(key, otherwise string) string {
		if given := server.Get(key).Word(); given != "" && strings.EqualFold(odcs.PlatformOf(server), platform.Name) {
			return fmt.Sprintf("%q", given)
		}
		return otherwise
	})
	connection := strings.Join(append([]string{"type: " + platform.Name}, keys...), "\n    ")
	var variables []string
	for _, use := range variableUse.FindAllStringSubmatch(connection+source, -1) {
		variables = append(variables, use[1])
	}
	if len(variables) > 0 {
		advice = "Set " + strings.Join(variables, ", ") + " in the environment."
	}
	return fmt.Sprintf(starterText, connection, source), advice, nil
}
