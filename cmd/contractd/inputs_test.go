package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/contractd/contractd/internal/testbed"
)

// inputCase is the case.json of an archive in testdata/inputs. The archive's comment says what the case is about.
// Its setup.sql makes the tables, and its profiles.yml, if it has one, is the connection.
type inputCase struct {
	// Path is the contracts path, and Entry has more keys for it.
	Path  string
	Entry map[string]any
	// Warehouse is postgres unless it is named.
	Warehouse string
	// Expected are results that must be there. No other result may fail or err. Or is a second right answer.
	Expected []expectedResult
	Or       []expectedResult
	// Refused, if set, is text that contractd must refuse the input with. Says is text that it must write.
	Refused string
	Says    string
}

// expectedResult is [kind, columns, status, failures]. A null matches anything but the kind schema.
type expectedResult [4]any

type inputResult struct {
	Kind        string
	Columns     []string
	Status      string
	Failures    *float64
	Description string
	Message     string
}

func (e expectedResult) matches(r inputResult) bool {
	kind, columns, status, failures := e[0], e[1], e[2], e[3]
	kindMatches := kind == r.Kind || (kind == nil && r.Kind != "schema")
	columnsMatch := columns == nil || strings.EqualFold(fmt.Sprint(columns), fmt.Sprint(r.Columns))
	failuresMatch := failures == nil || (r.Failures != nil && failures == *r.Failures)
	return kindMatches && columnsMatch && failuresMatch && (status == nil || status == r.Status)
}

func isRightAnswer(expected []expectedResult, results []inputResult) bool {
	rest := slices.Clone(results)
	for _, e := range expected {
		i := slices.IndexFunc(rest, e.matches)
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	failsOrErrs := func(r inputResult) bool { return r.Status == "fail" || r.Status == "error" }
	return len(expected) > 0 && !slices.ContainsFunc(rest, failsOrErrs)
}

// TestInputs runs small inputs that are easy to get wrong.
func TestInputs(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join("testdata", "inputs", "*.txtar"))
	testbed.Must(t, err)
	if len(paths) == 0 {
		t.Fatal("there are no inputs")
	}

	server := testbed.StartPostgres(t)
	for i, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			testbed.Must(t, err)
			var c inputCase
			testbed.Must(t, json.Unmarshal([]byte(fileIn(archive, "case.json")), &c))

			dir := t.TempDir()
			w := openInputWarehouse(t, cmp.Or(c.Warehouse, "postgres"), server, dir, fmt.Sprint("input_", i))
			w.exec(w.placeholders.Replace(fileIn(archive, "setup.sql")))
			for _, file := range archive.Files {
				testbed.WriteFile(t, dir, file.Name, w.placeholders.Replace(string(file.Data)))
			}
			if fileIn(archive, "profiles.yml") != "" {
				w.entry = "dbt_profile: p"
			}
			c.verify(t, c.writeConfig(t, dir, w))
		})
	}
}

func fileIn(archive *txtar.Archive, name string) string {
	for _, file := range archive.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

func (c inputCase) writeConfig(t *testing.T, dir string, w inputWarehouse) string {
	entry := map[string]any{"path": c.Path}
	if w.schema != "" {
		entry["schema"] = w.schema
	}
	for key, value := range c.Entry {
		entry[key] = value
	}
	entryText, err := json.Marshal(entry)
	testbed.Must(t, err)
	config := fmt.Sprintf("warehouses: {w: {%s}}\ncontracts: [%s]\n", w.entry, entryText)
	return testbed.WriteFile(t, dir, "contractd.yaml", config)
}

func (c inputCase) verify(t *testing.T, config string) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("contractd", "run", "-c", config, "--format", "json")
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	code := exitCode(cmd.Run())

	if c.Refused != "" {
		if code != 2 || !strings.Contains(stderr.String(), c.Refused) {
			t.Fatalf("exit code %d, want 2 with %q\n%s", code, c.Refused, &stderr)
		}
		return
	}

	var run struct{ Results []inputResult }
	if err := json.Unmarshal(stdout.Bytes(), &run); err != nil {
		t.Fatalf("exit code %d\n%s", code, &stderr)
	}
	if !isRightAnswer(c.Expected, run.Results) && !isRightAnswer(c.Or, run.Results) {
		t.Errorf("want %v\n%s", c.Expected, &stderr)
	}
	if !strings.Contains(stdout.String()+stderr.String(), c.Says) {
		t.Errorf("it does not say %q\n%s", c.Says, &stderr)
	}
	for _, r := range run.Results {
		t.Logf("%s: %s: %s", r.Status, r.Description, r.Message)
	}
}
