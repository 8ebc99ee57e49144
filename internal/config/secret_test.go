package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/postgres"
)

// problemsIn returns what is reported of a config and the profiles.yml beside it.
func problemsIn(t *testing.T, config, profiles string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"contractd.yaml": config, "profiles.yml": profiles} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	problems := &problem.List{}
	wiring := Wiring{Platforms: []warehouse.Platform{postgres.Platform()}}
	Read(filepath.Join(dir, "contractd.yaml"), wiring, Needs{Warehouses: true, NoContracts: true}, problems)
	return strings.ReplaceAll(fmt.Sprint(problems.All()), dir, "")
}

func TestMistypedSecretIsNeverQuoted(t *testing.T) {
	const noSpace = "a colon or a space is missing"
	for entry, want := range map[string]string{
		"{type: postgres, password:SECRET}":                  noSpace,
		"{type: postgres, password=SECRET}":                  noSpace,
		"{type: postgres, password SECRET}":                  noSpace,
		"{type: postgres, password:SECRET, password:SECRET}": "already set",
		"\n  type: postgres\n  password:SECRET":              noSpace,
		"\n  type: postgres\n  password:SECRET\n\n  user: a": noSpace,
		"\n  password:SECRET\n  type: postgres":              noSpace,
		"\n  password=SECRET\n  type: postgres":              noSpace,
		"\n  type: postgres\n  password SECRET\n  user: a":   noSpace,
		"\n  password:SECRET":                                noSpace,
		"\n  type: postgres\n    password:SECRET":            "unknown warehouse type",
		"{type: postgres, postgres://u:SECRET@db/x}":         "a URL stands",
		"{type: 'postgres://u:SECRET@db/x'}":                 "unknown warehouse type",
		"{type: postgres, password: *SECRET}":                "starts with *",
		"\n  type: postgres\n  password: !SECRET":            "starts with !",
		"\n  type: postgres\n  password: !SECRET!x":          "starts with !",
		"\n  type: postgres\n  password: \"SECRET":           "not valid YAML",
	} {
		for _, secret := range []string{"hunter", "S3cr3tXy"} {
			typed := strings.ReplaceAll(entry, "SECRET", secret)
			indented := strings.ReplaceAll(typed, "\n", "\n    ") + "\n"
			inConfig := problemsIn(t, "warehouses:\n  w: "+indented, "")
			inProfile := problemsIn(t, "warehouses: {w: {dbt_profile: p, profiles_dir: ., target: t}}",
				"p:\n  outputs:\n    t: "+indented)
			for _, got := range []string{inConfig, inProfile} {
				if strings.Contains(got, secret) || !strings.Contains(got, want) {
					t.Errorf("%q: got %s, want %s", typed, got, want)
				}
			}
		}
	}
}

func TestMisplacedSecretIsNeverQuoted(t *testing.T) {
	for _, config := range []string{
		"warehouses: {w: {type: postgres, hunter2}}",
		"warehouses: {w: {type: postgres, hunter2: x}}",
		"warehouses: {w: {type: postgres, password: abc,hunter}}",
		"warehouses: {w: {type: postgres, timeout: 'u:hunter2@db'}}",
		"warehouses: {password:hunter2, w: {type: postgres}}\ncontracts: [{path: a}]",
		"schedule: postgres://u:Hunter2@db/x",
		"schedule: 1 2 3 4 token:Hunter2",
		"timezone: host=db password=hunter2",
		"listen: https://hooks.example/services/hunter2",
		"ignore_warnings: ['https://u:hunter2@db']",
	} {
		if got := problemsIn(t, config, ""); strings.Contains(strings.ToLower(got), "hunter") || got == "[]" {
			t.Errorf("%s: got %s", config, got)
		}
	}
}

func TestPlainUnknownKeysAreQuoted(t *testing.T) {
	got := problemsIn(t, "colour: red\nSchedul:\n", "")
	for _, want := range []string{`unknown key "colour"`, `"Schedul" (did you mean "schedule"?)`} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
