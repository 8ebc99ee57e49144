package dbt

import (
	"cmp"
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
	"github.com/contractd/contractd/internal/contract"
)

// ProjectFile marks a dbt project's folder.
const ProjectFile = "dbt_project.yml"

// Folder is a dbt project on disk, read without dbt.
type Folder struct {
	Dir, Name string
	// Root is the project that installed this one as a package, if one did.
	Root     *Folder
	settings *document.Value
	problems *problem.List
}

// OpenFolder reads a folder's dbt_project.yml. It returns nil if that can't be done.
func OpenFolder(dir string, problems *problem.List) *Folder {
	settings, ok := document.ReadYAML(filepath.Join(dir, ProjectFile), problems)
	if !ok {
		return nil
	}
	return &Folder{Dir: dir, Name: settings.Get("name").Word(), settings: settings, problems: problems}
}

// Profile is the name of the project's profile.
func (f *Folder) Profile() string { return f.settings.Get("profile").Word() }

// paths returns the folders that hold one kind of resource.
func (f *Folder) paths(kind string) (dirs []string) {
	names := f.settings.Get(kind + "-paths").Words()
	if names == nil {
		names = []string{kind + "s"}
	}
	for _, name := range names {
		dirs = append(dirs, filepath.Join(f.Dir, name))
	}
	return dirs
}

// Holds reports whether dbt would read a property file. Where the project has no folder of models, any file counts.
func (f *Folder) Holds(path string) bool {
	if !slices.ContainsFunc(f.paths(model), func(dir string) bool { _, err := os.Stat(dir); return err == nil }) {
		return true
	}
	return f.place(path, model, seed, snapshot, "analyse", "macro", "test") != nil
}

// place returns the steps from a resource folder down to a file's folder, or nil if it is in none.
func (f *Folder) place(path string, kinds ...string) []string {
	for _, kind := range kinds {
		for _, dir := range f.paths(kind) {
			if below, err := filepath.Rel(dir, filepath.Dir(path)); err == nil && filepath.IsLocal(below) {
				return slices.DeleteFunc(strings.Split(filepath.ToSlash(below), "/"), func(step string) bool { return step == "." })
			}
		}
	}
	return nil
}

// layers returns the settings in dbt_project.yml for a resource, outermost first. A root project's win over a package's own.
func (f *Folder) layers(sections []string, steps ...string) (layers []*document.Value) {
	if f == nil {
		return nil
	}
	for _, project := range slices.Compact([]*Folder{f, cmp.Or(f.Root, f)}) {
		for _, section := range sections {
			level := project.settings.Get(section)
			for i, path := 0, append([]string{f.Name}, steps...); level.IsMapping(); i++ {
				layers = append(layers, level.Pick(settingName))
				if i == len(path) {
					break
				}
				level = level.Get(path[i])
			}
		}
	}
	return layers
}

// settingName tells a setting from a subfolder. The + is optional.
func settingName(entry document.Entry) string {
	name, marked := strings.CutPrefix(entry.Key, "+")
	if marked || !entry.Value.IsMapping() || slices.Contains([]string{"meta", "contract", "freshness"}, name) {
		return strings.TrimSpace(name)
	}
	return ""
}

// codeFile is a model, seed, snapshot or singular test as its own file has it.
type codeFile struct {
	kind, name string
	pos        problem.Pos
	config     *document.Value
	// unknowable says why its table's name can't be worked out.
	unknowable string
	partlyRead bool
	refs       []reference
	code       string
}

var (
	comments      = regexp.MustCompile(`(?s)\{#.*?#\}`)
	configCall    = regexp.MustCompile(`(?s)\{\{-?\s*config\s*\((?:'[^']*'|"[^"]*"|[^'"])*?\)\s*-?\}\}`)
	anyCall       = regexp.MustCompile(`\b(ref|source)\s*\([^()]*\)`)
	snapshotBlock = regexp.MustCompile(`\{%-?\s*snapshot\s+(\w+)`)
	pythonConfig  = regexp.MustCompile(`(?ms)\bdbt\.(config\s*\((?:'[^']*'|"[^"]*"|[^'"])*?\))[ \t\r]*(?:#[^\n]*)?$`)
	// namingSetting also takes settings that are passed whole, as they could hold anything.
	namingSetting = regexp.MustCompile(`\b(alias|schema|database|target_schema|target_database)['"]?\s*[=:]|\*\*|config\s*\(\s*[\w.]+\s*[()]`)
	conditional   = regexp.MustCompile(`\{%-?\s*(end)?if\b`)
	namingMacro   = regexp.MustCompile(`macro\s+(?:\w+__)?(generate_(?:schema|alias|database)_name)\b`)
)

// CodePaths lists a project's files of one kind that aren't YAML.
func (f *Folder) CodePaths(kinds ...string) (paths []string) {
	for _, kind := range kinds {
		for _, dir := range f.paths(kind) {
			_ = doublestar.GlobWalk(os.DirFS(dir), "**/*.{sql,SQL,py,csv}", func(path string, _ fs.DirEntry) error {
				if kind != "test" || !strings.HasPrefix(path, "generic/") && !strings.HasPrefix(path, "fixtures/") {
					paths = append(paths, filepath.Join(dir, path))
				}
				return nil
			})
		}
	}
	return paths
}

// CodeKinds are the kinds of file that a project is read from, beside its YAML.
func CodeKinds() []string { return []string{model, seed, snapshot, "test", "macro"} }

func (f *Folder) readCode(kind string, j Jinja) (files []*codeFile) {
	for _, path := range f.CodePaths(kind) {
		file := &codeFile{kind: kind, name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), pos: problem.Pos{File: path, Line: 1}}
		if isCSV := filepath.Ext(path) == ".csv"; isCSV != (kind == seed) {
			continue
		}
		if files = append(files, file); kind == seed {
			continue
		}
		data, _ := document.ReadFile(path, document.MaxYAMLSize, f.problems)
		code := comments.ReplaceAllString(string(data), "")
		if file.code = code; filepath.Ext(path) == ".py" {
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
		for _, at := range configCall.FindAllStringIndex(code, -1) {
			// Inside an open {% if %}, it may or may not apply.
			f.readConfig(file, code[at[0]:at[1]], len(conditional.FindAllString(code[:at[0]], -1)) > 2*strings.Count(code[:at[0]], "endif"), j)
		}
	}
	return files
}

func (f *Folder) readConfig(file *codeFile, call string, isConditional bool, j Jinja) {
	settings := map[string]any{}
	_, err := j.render(call, map[string]any{"config": func(call *exec.VarArgs) *exec.Value {
		for name, value := range call.KwArgs {
			settings[name] = value.ToGoSimpleType(false)
		}
		for _, argument := range call.Args {
			given, _ := argument.ToGoSimpleType(false).(map[string]any)
			maps.Copy(settings, given)
		}
		return exec.AsValue("")
	}}, 0)
	file.partlyRead = file.partlyRead || err != nil || isConditional
	switch {
	case err == nil && !isConditional:
		file.config = document.Overlay(file.config, document.FromGo(settings, file.pos, f.problems))
	case namingSetting.MatchString(call):
		file.unknowable = "only dbt can work out the config() in " + file.pos.File + ", which names its table; use its manifest"
	case slices.ContainsFunc([]string{"contract", "enabled", "meta", "tags", "group", "severity"}, func(key string) bool { return strings.Contains(call, key) }):
		f.problems.Warnf(file.pos, "only dbt can work out this file's config(), so it is ignored; use the manifest")
	}
}

// namingUnknown says why no table's name can be trusted, if the project has its own macro for naming them.
func (f *Folder) namingUnknown(target Target) string {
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

// Read reads a project and its installed packages, given each one's property files.
func (f *Folder) Read(properties map[*Folder][]*document.Value, target Target) *Project {
	project, namingUnknown := newProject(f.problems), f.namingUnknown(target)
	vars := document.Overlay(f.settings.Get("vars"), f.settings.Get("vars").Keep(func(e document.Entry) bool { return e.Value.IsMapping() }).Get(f.Name))
	for _, folder := range slices.SortedFunc(maps.Keys(properties), func(a, b *Folder) int { return cmp.Compare(a.Dir, b.Dir) }) {
		r := propertyReader{project: project, folder: folder, namingUnknown: namingUnknown, code: map[string]*codeFile{}, described: map[*codeFile]bool{}}
		r.jinja = Jinja{Target: target, vars: document.Overlay(folder.settings.Get("vars"), vars)}
		r.jinja.renderAll(folder.settings)
		var files []*codeFile
		for _, kind := range []string{model, seed, snapshot} {
			files = append(files, folder.readCode(kind, r.jinja)...)
		}
		for _, file := range files {
			r.code[strings.ToLower(file.name)] = file
		}
		r.readAll(properties[folder])
		for _, file := range files {
			if !r.described[file] {
				r.readModel(file.kind, document.FromGo(map[string]string{"name": file.name}, file.pos, f.problems))
			}
		}
		for _, file := range folder.readCode("test", r.jinja) {
			t := test{name: file.name, singular: true, recipe: testRecipe(file.code), pos: file.pos, jinja: r.jinja, config: document.Overlay(append(r.testLayers(file.pos), file.config)...)}
			if len(file.refs) > 0 {
				t.on = file.refs[0]
			}
			project.tests = append(project.tests, t)
		}
	}
	return project
}

// HasCustomSchemas reports whether any table's name depends on the target's schema, and that is all that is missing.
func (p *Project) HasCustomSchemas() bool {
	return slices.ContainsFunc(p.nodes, func(n *node) bool {
		return n.needsHome && n.contract.NoTable == "" && n.contract.Table != contract.Table{}
	})
}
