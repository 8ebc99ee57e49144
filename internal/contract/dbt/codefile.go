package dbt

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// codeFile is what a model, seed, snapshot or singular test says about itself in its own file.
type codeFile struct {
	kind   string
	name   string
	pos    problem.Pos
	config *document.Value
	// noTableReason says why the table's name can't be worked out. It is empty if the name can.
	noTableReason string
	// partlyRead means that some config() call could not be read.
	partlyRead bool
	refs       []reference
	code       string
}

var (
	jinjaComments = regexp.MustCompile(`(?s)\{#.*?#\}`)
	configCall    = regexp.MustCompile(`(?s)\{\{-?\s*config\s*\((?:'[^']*'|"[^"]*"|[^'"])*?\)\s*-?\}\}`)
	anyCall       = regexp.MustCompile(`\b(ref|source)\s*\([^()]*\)`)
	snapshotBlock = regexp.MustCompile(`\{%-?\s*snapshot\s+(\w+)`)
	pythonConfig  = regexp.MustCompile(
		`(?ms)\bdbt\.(config\s*\((?:'[^']*'|"[^"]*"|[^'"])*?\))[ \t\r]*(?:#[^\n]*)?$`,
	)
	// namingSetting also matches settings that are passed whole, as they could hold anything.
	namingSetting = regexp.MustCompile(
		`\b(alias|schema|database|target_schema|target_database)['"]?\s*[=:]|\*\*|config\s*\(\s*[\w.]+\s*[()]`,
	)
	ifOrEndif   = regexp.MustCompile(`\{%[-+]?\s*(end)?if\b`)
	namingMacro = regexp.MustCompile(`macro\s+(?:\w+__)?(generate_(?:schema|alias|database)_name)\b`)
)

// CodeKinds are the kinds of file that a project is read from, beside its YAML.
func CodeKinds() []string { return []string{model, seed, snapshot, "test", "macro"} }

// CodePaths lists a project's files of the given kinds that aren't YAML.
func (f *Folder) CodePaths(kinds ...string) (paths []string) {
	for _, kind := range kinds {
		for _, dir := range f.resourceDirs(kind) {
			_ = doublestar.GlobWalk(os.DirFS(dir), "**/*.{sql,SQL,py,csv}", func(path string, _ fs.DirEntry) error {
				isTestSupport := strings.HasPrefix(path, "generic/") || strings.HasPrefix(path, "fixtures/")
				if kind != "test" || !isTestSupport {
					paths = append(paths, filepath.Join(dir, path))
				}
				return nil
			})
		}
	}
	return paths
}

func (f *Folder) readCodeFiles(kind string, j Jinja) []*codeFile {
	var files []*codeFile
	for _, path := range f.CodePaths(kind) {
		extension := filepath.Ext(path)
		isCSV := extension == ".csv"
		isSeed := kind == seed
		if isCSV != isSeed {
			continue
		}

		file := &codeFile{
			kind: kind,
			name: strings.TrimSuffix(filepath.Base(path), extension),
			pos:  problem.Pos{File: path, Line: 1},
		}
		if !isSeed {
			f.readCode(file, j)
		}
		files = append(files, file)
	}
	return files
}

// readCode fills in a file's code, references and config from its SQL or Python.
func (f *Folder) readCode(file *codeFile, j Jinja) {
	data, _ := document.ReadFile(file.pos.File, document.MaxYAMLSize, f.problems)
	file.code = jinjaComments.ReplaceAllString(string(data), "")

	code := file.code
	if filepath.Ext(file.pos.File) == ".py" {
		// With literal arguments, the call reads the same as Jinja's.
		code = pythonConfig.ReplaceAllString(code, "{{ $1 }}")
	}
	if block := snapshotBlock.FindStringSubmatch(code); block != nil {
		file.name = block[1]
	}

	for _, call := range anyCall.FindAllString(code, -1) {
		if ref, _, ok := cutReference(call); ok {
			file.refs = append(file.refs, ref)
		}
	}
	openIfs := 0
	scanned := 0
	for _, at := range configCall.FindAllStringIndex(code, -1) {
		openIfs += countOpenIfs(code[scanned:at[0]])
		scanned = at[0]
		call := code[at[0]:at[1]]
		if j.budget.isUsedUp() {
			return
		}

		// Inside an open {% if %}, the call may or may not apply.
		err := f.readConfig(file, call, openIfs > 0, j)
		if err != nil {
			f.problems.Errorf(problem.Pos{File: file.pos.File, Line: lineOf(string(data), call)}, "%v", err)
			return
		}
	}
}

// countOpenIfs returns how many more {% if %} tags than {% endif %} tags code has.
func countOpenIfs(code string) (open int) {
	for _, tag := range ifOrEndif.FindAllStringSubmatch(code, -1) {
		if tag[1] == "" {
			open++
		} else {
			open--
		}
	}
	return open
}

// lineOf returns the line of text on which part starts, or 1 if part isn't there.
func lineOf(text, part string) int {
	start := max(0, strings.Index(text, part))
	return 1 + strings.Count(text[:start], "\n")
}

// settingsWorthAWarning are those whose loss changes what is checked, or who is told.
var settingsWorthAWarning = []string{"contract", "enabled", "meta", "tags", "group", "severity"}

// readConfig applies one config() call to its file, or records what is lost because the call can't be read.
// It fails only if the call is over a limit.
func (f *Folder) readConfig(file *codeFile, call string, isConditional bool, j Jinja) error {
	settings, err := evaluateConfig(call, j)
	if isOverLimit(err) {
		return err
	}
	if err == nil && !isConditional {
		file.config = document.Overlay(file.config, document.FromGo(settings, file.pos, f.problems))
		return nil
	}

	file.partlyRead = true
	isMentioned := func(key string) bool { return strings.Contains(call, key) }
	switch {
	case namingSetting.MatchString(call):
		file.noTableReason = "only dbt can work out the config() in " + file.pos.File +
			", which names its table; use its manifest"
	case slices.ContainsFunc(settingsWorthAWarning, isMentioned):
		f.problems.Warnf(file.pos, "only dbt can work out this file's config(), so it is ignored; use the manifest")
	}
	return nil
}

// evaluateConfig returns the settings that a config() call passes.
func evaluateConfig(call string, j Jinja) (map[string]any, error) {
	settings := map[string]any{}
	collect := func(arguments *exec.VarArgs) *exec.Value {
		for name, value := range arguments.KwArgs {
			settings[name] = value.ToGoSimpleType(false)
		}
		for _, argument := range arguments.Args {
			given, _ := argument.ToGoSimpleType(false).(map[string]any)
			maps.Copy(settings, given)
		}
		return exec.AsValue("")
	}
	result := j.evaluate(jinjaInput{text: call}, map[string]any{"config": collect})
	return settings, result.err
}

// customNamingReason says why no table's name can be trusted, if the project has its own macro for naming them.
// It returns "" otherwise.
func (f *Folder) customNamingReason(target Target) string {
	for _, path := range f.CodePaths("macro") {
		data, _ := document.ReadFile(path, document.MaxYAMLSize, f.problems)
		for _, macro := range namingMacro.FindAllStringSubmatch(string(data), -1) {
			why := "only dbt can run the " + macro[1] + " macro in " + path + "; use its manifest"
			if macro[1] != "generate_schema_name" {
				return why
			}
			if !target.ReplacesSchema && !target.AppendsSchema {
				return why + ", or say what it does with custom_schemas: replace or append"
			}
		}
	}
	return ""
}
