package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

type plan struct {
	Disabled int `json:"disabled_tests"`
	Checks   []struct {
		ID, Contract, Table, Kind, Description, Coverage, Severity string
		Columns, Owners, Sources                                   []string
	}
}

// lines lists all that a plan says, but for where each check was written.
func (p plan) lines() (lines []string) {
	for _, check := range p.Checks {
		check.Sources = nil
		lines = append(lines, fmt.Sprint(check))
	}
	return slices.Sorted(slices.Values(lines))
}

func wantSame(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) || len(want) < 2 {
		without := func(a, b []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
		}
		t.Errorf("%s has\n%s\nand lacks\n%s", what, without(got, want), without(want, got))
	}
}

func TestAProjectFolderGivesTheChecksOfItsManifest(t *testing.T) {
	shop := testbed.Path("testdata", "shop")
	wantSame(t, "the folder", report[plan](t, 0, "plan", shop, "--platform", "postgres", "--schema", "analytics").lines(),
		report[plan](t, 0, "plan", filepath.Join(shop, "manifests", "postgres.parse.json")).lines())
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const config = "warehouses:\n  w: {type: duckdb, path: w.duckdb}\ncontracts:\n  - path: c.yml\n    schema: marts\n"
	for _, name := range []string{"rules.dbt.yml", "rules.odcs.yaml"} {
		clean, err := os.ReadFile(testbed.Path("testdata", name))
		testbed.Must(t, err)
		planned := func(change func(string) string) []string {
			dir := t.TempDir()
			testbed.WriteFile(t, dir, "c.yml", change(string(clean)))
			return report[plan](t, 0, "plan", "--platform", "duckdb", "-c", testbed.WriteFile(t, dir, "contractd.yaml", change(config))).lines()
		}
		want := planned(func(text string) string { return text })
		for variant, change := range map[string]func(string) string{
			"mark and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"capitals":      strings.NewReplacer("type:", "Type:", "duckdb,", "DuckDB,", "columns:", "COLUMNS:", "unique", "Unique", "required: true", "Required: TRUE", "mustBe:", "mustbe:").Replace,
			"anchors":       strings.NewReplacer("w: {type: duckdb, ", "w: {<<: &base {type: duckdb}, ", "name: sales\n", "name: &table sales\n").Replace,
		} {
			wantSame(t, name+" with "+variant, planned(change), want)
		}
	}
}

func TestExampleConfigsAreValid(t *testing.T) {
	manifest, err := os.ReadFile(testbed.Path("testdata", "shop", "manifests", "postgres.parse.json"))
	testbed.Must(t, err)
	t.Setenv("ANALYTICS_DSN", "postgres://127.0.0.1/shop")
	t.Setenv("HOOK_URL", "http://127.0.0.1/hook")
	for _, name := range []string{"postgres", "duckdb", "snowflake", "bigquery"} {
		example, err := os.ReadFile(testbed.Path("configs", name+".yaml"))
		testbed.Must(t, err)
		dir := t.TempDir()
		testbed.WriteFile(t, dir, "target/manifest.json", string(manifest))
		if stdout, _ := contractd(t, 0, "validate", "--ignore", "constraints-on-view", "-c", testbed.WriteFile(t, dir, "contractd.yaml", string(example))); !strings.Contains(stdout, " 0 warnings") {
			t.Errorf("%s: %s", name, stdout)
		}
	}
}

// Otherwise dbt parse, which drops compiled SQL, would resolve incidents.
func TestChecksKeepTheirIDsWhenTheManifestIsCompiled(t *testing.T) {
	ids := func(manifest string) (ids []string) {
		for _, check := range report[plan](t, 0, "plan", testbed.Path("testdata", "shop", "manifests", manifest)).Checks {
			ids = append(ids, check.ID+" "+check.Contract)
		}
		return slices.Sorted(slices.Values(ids))
	}
	wantSame(t, "the built manifest", ids("postgres.build.json"), ids("postgres.parse.json"))
}
