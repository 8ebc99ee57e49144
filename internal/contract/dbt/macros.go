package dbt

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/contractd/contractd/internal/config/document"
)

// This file finds the macros with which a project changes what a stock test means.

// whereMacro writes the table, with its filter, into every generic test.
const whereMacro = "get_where_subquery"

// helperMacros are the dispatched macros, beside the test's own, that write a native test's SQL.
var helperMacros = map[string][]string{
	"recency":                                   {"dateadd", "current_timestamp", "type_timestamp"},
	"expect_column_values_to_be_unique":         {"ignore_row_if_expression"},
	"expect_column_values_to_be_in_set":         {"type_string"},
	"expect_column_values_to_not_be_in_set":     {"type_string"},
	"expect_column_values_to_not_be_null":       {"expression_is_true", "truth_expression"},
	"expect_column_values_to_be_between":        {"expression_is_true", "truth_expression"},
	"expect_table_row_count_to_be_between":      {"expression_is_true", "truth_expression"},
	"expect_table_row_count_to_equal":           {"expression_is_true", "truth_expression"},
	"expect_column_value_lengths_to_be_between": {"expression_is_true", "truth_expression", "length"},
	"expect_column_value_lengths_to_equal":      {"expression_is_true", "truth_expression", "length"},
	"expect_column_values_to_match_regex":       {"expression_is_true", "truth_expression", "regexp_instr"},
	"expect_column_values_to_not_match_regex":   {"expression_is_true", "truth_expression", "regexp_instr"},
}

// parentAdapters has, for an adapter, the one whose macros dbt tries next.
var parentAdapters = map[string]string{"redshift": "postgres", "databricks": "spark"}

// ownMacro is a macro that neither dbt, an adapter nor one of nativePackages ships.
type ownMacro struct {
	pkg  string
	name string
	// prefix is the adapter, or "default", in the name of a macro that dispatch may pick. Other macros have none.
	prefix string
}

// parseMacro also returns the name without its prefix. isOwn is false for a stock macro.
func parseMacro(pkg, name string) (m ownMacro, baseName string, isOwn bool) {
	m = ownMacro{pkg: pkg, name: name}
	baseName = name
	if prefix, rest, isDispatched := strings.Cut(name, "__"); isDispatched {
		m.prefix = prefix
		baseName = rest
	}
	isStock := pkg != "" && slices.Contains(nativePackages, pkg)
	isAdapters := pkg == "dbt_"+m.prefix
	return m, baseName, !isStock && !isAdapters
}

// ownMacros are those of a project and of its packages.
type ownMacros struct {
	// byBaseName goes by the name without its prefix.
	byBaseName map[string][]ownMacro
	// searched are the packages in which dispatch looks before it takes a stock macro. Nil stands for all.
	searched []string
	// reached has the macros that a manifest shows to be called by a stock macro.
	reached map[ownMacro]bool
	// adapter is "" if it isn't known.
	adapter string
}

func (o *ownMacros) add(pkg, name string) {
	m, baseName, isOwn := parseMacro(pkg, name)
	if !isOwn || slices.Contains(o.byBaseName[baseName], m) {
		return
	}
	if o.byBaseName == nil {
		o.byBaseName = map[string][]ownMacro{}
	}
	o.byBaseName[baseName] = append(o.byBaseName[baseName], m)
}

// setManifestRoot takes in a manifest's metadata. Before dbt 1.6 that has no project name.
func (o *ownMacros) setManifestRoot(projectName, adapter string) {
	o.adapter = adapter
	if projectName != "" {
		o.searched = []string{projectName}
	}
}

// addFromManifest takes in a macro or a test, with the ids of the macros that it calls.
// A manifest lacks the project's dispatch setting, so only these calls show which package dispatch has picked.
func (o *ownMacros) addFromManifest(id string, calledIDs []string) {
	if pkg, name, isMacro := splitMacroID(id); isMacro {
		o.add(pkg, name)
		if _, _, isOwn := parseMacro(pkg, name); isOwn {
			return
		}
	}

	for _, calledID := range calledIDs {
		pkg, name, isMacro := splitMacroID(calledID)
		m, _, isOwn := parseMacro(pkg, name)
		if !isMacro || !isOwn {
			continue
		}
		if o.reached == nil {
			o.reached = map[ownMacro]bool{}
		}
		o.reached[m] = true
		o.add(pkg, name)
	}
}

func splitMacroID(id string) (pkg, name string, isMacro bool) {
	rest, isMacro := strings.CutPrefix(id, "macro.")
	pkg, name, _ = strings.Cut(rest, ".")
	return pkg, name, isMacro
}

var macroDefinition = regexp.MustCompile(`\{%[-+]?\s*(macro|test)\s+(\w+)`)

// readOwnMacros reads the macro files of folders, which are the root project f and its installed packages.
func (f *Folder) readOwnMacros(folders []*Folder, target Target) ownMacros {
	o := ownMacros{adapter: target.Type, searched: []string{f.Name}}
	for _, rule := range f.settings.Get("dispatch").OneOrMany() {
		o.searched = append(o.searched, rule.Get("search_order").Words()...)
	}

	for _, folder := range folders {
		o.addFromFolder(folder)
	}
	return o
}

func (o *ownMacros) addFromFolder(f *Folder) {
	for _, path := range slices.Concat(f.CodePaths("macro"), f.GenericTestPaths()) {
		data, _ := document.ReadFile(path, document.MaxYAMLSize, f.problems)
		code := jinjaComments.ReplaceAllString(string(data), "")
		for _, definition := range macroDefinition.FindAllStringSubmatch(code, -1) {
			name := definition[2]
			if definition[1] == "test" {
				name = "test_" + name
			}
			o.add(f.Name, name)
		}
	}
}

// GenericTestPaths lists the files that define generic tests in a project's test folders.
func (f *Folder) GenericTestPaths() (paths []string) {
	const pattern = "generic/**/[!.#~]*.{sql,SQL}"
	for _, dir := range f.resourceDirs("test") {
		_ = doublestar.GlobWalk(os.DirFS(dir), pattern, func(name string, _ fs.DirEntry) error {
			if path := filepath.Join(dir, name); !f.Ignores(path) {
				paths = append(paths, path)
			}
			return nil
		}, doublestar.WithFilesOnly())
	}
	return paths
}

// overrideReason says which macro takes a stock one's place in a native test, or returns "".
func (o *ownMacros) overrideReason(pkg, testName string) string {
	if len(o.byBaseName) == 0 {
		return ""
	}

	testMacro := "test_" + testName
	for _, baseName := range append([]string{testMacro, whereMacro}, helperMacros[testName]...) {
		// A call that names its package, as the stock macros' calls do, can be redirected only by dispatch.
		isCalledByBareName := baseName == whereMacro || (baseName == testMacro && pkg == "")
		for _, m := range o.byBaseName[baseName] {
			if (m.prefix == "" && isCalledByBareName) || o.mayDispatchTo(m) {
				return m.pkg + " has its own " + m.name + " macro"
			}
		}
	}
	return ""
}

func (o *ownMacros) mayDispatchTo(m ownMacro) bool {
	if m.prefix == "" {
		return false
	}
	isSearched := o.searched == nil || slices.Contains(o.searched, m.pkg)
	prefixes := []string{o.adapter, parentAdapters[o.adapter], "default"}
	fitsAdapter := o.adapter == "" || slices.Contains(prefixes, m.prefix)
	return o.reached[m] || (isSearched && fitsAdapter)
}
