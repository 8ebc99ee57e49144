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

const starterTemplate = `warehouses:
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

// nextKey separates two keys of the warehouse or the source in starterTemplate.
const nextKey = "\n    "

var variableReference = regexp.MustCompile(`\$\{(\w+)\}`)

// starterConfig is the config that init writes.
type starterConfig struct {
	// connection and source are YAML keys, for the warehouse and for the contracts.
	connection string
	source     string
	// advice is a sentence to print after writing the config. It may be empty.
	advice string
}

func (c starterConfig) text() string {
	return fmt.Sprintf(starterTemplate, c.connection, c.source)
}

// newStarterConfig returns a config for the contracts in dir. platformName is empty unless the user gave --type.
func newStarterConfig(platforms []warehouse.Platform, dir, platformName string) (starterConfig, error) {
	if existsIn(dir, dbt.ProjectFile) {
		return dbtStarter(platforms, dir, platformName)
	}
	if file := project.FirstODCS(dir); file != nil {
		return odcsStarter(platforms, file, platformName)
	}
	return starterConfig{}, errors.New(
		"there is no dbt_project.yml or ODCS contract here; run contractd init in the folder that has them")
}

func existsIn(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func dbtStarter(platforms []warehouse.Platform, dir, platformName string) (starterConfig, error) {
	problems := &problem.List{}
	folder := dbt.OpenFolder(dir, problems)
	if folder == nil {
		return starterConfig{}, problems.Err()
	}

	source := "path: ."
	hasManifest := existsIn(dir, "target/manifest.json")
	if hasManifest {
		source = "path: target/manifest.json # dbt rewrites it at each parse or build"
	}

	profilesPath := config.FindProfiles(dir)
	profile := folder.Profile()
	useProfile := platformName == "" && profilesPath != "" && profile != ""
	if useProfile {
		return starterConfig{
			connection: fmt.Sprintf("dbt_profile: %q # add target: prod to check another than its default", profile),
			source:     source,
			advice:     "It connects as the profile " + profile + " in " + profilesPath + ".",
		}, nil
	}

	if !hasManifest {
		source += nextKey + "schema: ${DBT_TARGET_SCHEMA}"
	}
	return platformStarter(platforms, platformName, source, nil)
}

func odcsStarter(platforms []warehouse.Platform, file *document.Value, platformName string) (starterConfig, error) {
	servers := file.Get("servers").OneOrMany()
	var server *document.Value
	if len(servers) > 0 {
		server = servers[0]
	}

	source := "path: ."
	if len(servers) > 1 {
		source += nextKey + fmt.Sprintf("server: %q", server.Get("server").Word())
	}
	return platformStarter(platforms, cmp.Or(platformName, odcs.Platform(file)), source, server)
}

// platformStarter returns a config that connects with a platform's own keys. server is an ODCS server that may give
// some of the values, or nil.
func platformStarter(
	platforms []warehouse.Platform, platformName, source string, server *document.Value,
) (starterConfig, error) {
	platform, err := project.FindPlatform(platforms, platformName)
	if err != nil || platform.StarterKeys == nil {
		return starterConfig{}, errors.New(
			"say which warehouse holds the tables with --type snowflake, bigquery, postgres or duckdb")
	}

	keys := platform.StarterKeys(func(key, fallback string) string {
		value := server.Get(key).Word()
		if value != "" && strings.EqualFold(odcs.PlatformOf(server), platform.Name) {
			return fmt.Sprintf("%q", value)
		}
		return fallback
	})
	connection := strings.Join(append([]string{"type: " + platform.Name}, keys...), nextKey)
	return starterConfig{connection: connection, source: source, advice: variablesAdvice(connection + source)}, nil
}

// variablesAdvice names the environment variables that text refers to, or returns "" if there are none.
func variablesAdvice(text string) string {
	var names []string
	for _, match := range variableReference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	if len(names) == 0 {
		return ""
	}
	return "Set " + strings.Join(names, ", ") + " in the environment."
}
