package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

const module = "github.com/contractd/contractd/"

// listedPackage is what go list says about one of our packages, its tests aside.
type listedPackage struct {
	ImportPath, Dir        string
	GoFiles, Imports, Deps []string
}

// isUnder reports whether an import path is one of the prefixes, or below one. Ours are written without the module.
func isUnder(path string, prefixes ...string) bool {
	path = strings.TrimPrefix(path, module) + "/"
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix+"/") })
}

func listPackages(t *testing.T) []listedPackage {
	t.Helper()
	output, err := exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,Deps", module+"...").Output()
	testbed.Must(t, err)
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed listedPackage
		testbed.Must(t, decoder.Decode(&listed))
		packages = append(packages, listed)
	}
	return packages
}

// warehousePackages returns every package below internal/warehouse but those that all warehouses share.
func warehousePackages(packages []listedPackage) []string {
	var paths []string
	for _, p := range packages {
		path := strings.TrimPrefix(p.ImportPath, module)
		if strings.HasPrefix(path, "internal/warehouse/") && !isUnder(path, "internal/warehouse/sqltext") {
			paths = append(paths, path)
		}
	}
	return paths
}

// TestImportRules holds the rules in docs/architecture.md.
func TestImportRules(t *testing.T) {
	packages := listPackages(t)
	warehouses := warehousePackages(packages)
	mayUseDrivers := append([]string{"cmd/contractd", "internal/testbed"}, warehouses...)
	drivers := []string{"cloud.google.com/go", "github.com/duckdb", "github.com/snowflakedb"}
	pure := []string{"internal/checks", "internal/scheduler", "internal/incident"}
	rules := []struct {
		name string
		// A rule is for the packages under from, but not those under except.
		from, except, forbidden []string
		directOnly              bool
	}{
		{name: "drivers", from: []string{"internal"}, except: mayUseDrivers, forbidden: slices.Concat(warehouses, drivers)},
		{
			name: "pgx, which is also the store's driver", from: []string{"internal"}, directOnly: true,
			except: slices.Concat(mayUseDrivers, []string{"internal/store"}), forbidden: []string{"github.com/jackc"},
		},
		{name: "the store", from: slices.Concat(pure, []string{"internal/config"}), forbidden: []string{"internal/store"}},
		{name: "no I/O", from: pure, directOnly: true, forbidden: []string{"os", "net/http", "database/sql", "context"}},
		{
			name: "the service is on top", from: []string{"internal"},
			except:    []string{"internal/cli", "internal/server", "internal/daemon", "internal/demo"},
			forbidden: []string{"internal/service", "internal/cli", "internal/server", "internal/daemon"},
		},
		{
			name: "test code", from: []string{"cmd", "internal"},
			except: []string{"internal/testbed"}, forbidden: []string{"internal/testbed"},
		},
	}
	for _, rule := range rules {
		checked := 0
		for _, p := range packages {
			if !isUnder(p.ImportPath, rule.from...) || isUnder(p.ImportPath, rule.except...) {
				continue
			}
			checked++
			imports := p.Deps
			if rule.directOnly {
				imports = p.Imports
			}
			if i := slices.IndexFunc(imports, func(path string) bool { return isUnder(path, rule.forbidden...) }); i >= 0 {
				t.Errorf("%s: %s imports %s", rule.name, p.ImportPath, imports[i])
			}
		}
		if checked == 0 {
			t.Errorf("%s: the rule is for no package", rule.name)
		}
	}
}

func TestTheCLIAndServerReachTheStoreOnlyThroughTheService(t *testing.T) {
	storeAccess := regexp.MustCompile(`\bstore\.(Store|Tx|Open)\b`)
	for _, p := range listPackages(t) {
		if !isUnder(p.ImportPath, "internal/cli", "internal/server") {
			continue
		}
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			testbed.Must(t, err)
			if use := storeAccess.Find(source); use != nil {
				t.Errorf("%s/%s uses %s", p.ImportPath, name, use)
			}
		}
	}
}
