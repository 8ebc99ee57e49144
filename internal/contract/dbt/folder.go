package dbt

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// ProjectFile marks a dbt project's folder.
const ProjectFile = "dbt_project.yml"

// Folder is a dbt project on disk, read without dbt.
type Folder struct {
	Dir  string
	Name string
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

// resourceDirs returns the folders that hold one kind of resource.
func (f *Folder) resourceDirs(kind string) (dirs []string) {
	names := f.settings.Get(kind + "-paths").Words()
	if names == nil {
		names = []string{kind + "s"}
	}
	for _, name := range names {
		dirs = append(dirs, filepath.Join(f.Dir, name))
	}
	return dirs
}

// IncludesFile reports whether dbt would read a property file.
// Where the project has no folder of models, any file counts.
func (f *Folder) IncludesFile(path string) bool {
	if !slices.ContainsFunc(f.resourceDirs(model), exists) {
		return true
	}
	return f.subfolders(path, model, seed, snapshot, "analyse", "macro", "test") != nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// subfolders returns the names of the folders between a resource folder and a file.
// The result is nil only if the file is in no resource folder of those kinds.
func (f *Folder) subfolders(path string, kinds ...string) []string {
	for _, kind := range kinds {
		for _, dir := range f.resourceDirs(kind) {
			if below, err := filepath.Rel(dir, filepath.Dir(path)); err == nil && filepath.IsLocal(below) {
				names := strings.Split(filepath.ToSlash(below), "/")
				return slices.DeleteFunc(names, func(name string) bool { return name == "." })
			}
		}
	}
	return nil
}

// configLayers returns the settings in dbt_project.yml for the resource that steps lead to, outermost first.
// A root project's settings come last, so they win over a package's own.
func (f *Folder) configLayers(sections []string, steps ...string) []*document.Value {
	if f == nil {
		return nil
	}

	var layers []*document.Value
	path := append([]string{f.Name}, steps...)
	for _, project := range slices.Compact([]*Folder{f, cmp.Or(f.Root, f)}) {
		for _, section := range sections {
			layers = append(layers, settingsAlong(project.settings.Get(section), path)...)
		}
	}
	return layers
}

// settingsAlong returns the settings at level, and at each level below it that path reaches.
func settingsAlong(level *document.Value, path []string) []*document.Value {
	if !level.IsMapping() {
		return nil
	}
	layers := []*document.Value{level.Pick(settingName)}
	if len(path) == 0 {
		return layers
	}
	return append(layers, settingsAlong(level.Get(path[0]), path[1:])...)
}

// settingName returns a setting's name without its optional +, or "" if the entry is a subfolder.
func settingName(entry document.Entry) string {
	name, marked := strings.CutPrefix(entry.Key, "+")
	if marked || !entry.Value.IsMapping() || slices.Contains([]string{"meta", "contract", "freshness"}, name) {
		return strings.TrimSpace(name)
	}
	return ""
}

// Read reads a project and its installed packages, given each one's property files.
func (f *Folder) Read(properties map[*Folder]iter.Seq[*document.Value], target Target) *Project {
	project := newProject(f.problems)
	customNamingReason := f.customNamingReason(target)
	rootVars := f.vars()
	budget := &jinjaBudget{}

	byDir := func(a, b *Folder) int { return cmp.Compare(a.Dir, b.Dir) }
	for _, folder := range slices.SortedFunc(maps.Keys(properties), byDir) {
		r := propertyReader{
			project:            project,
			jinja:              newJinja(target, document.Overlay(folder.settings.Get("vars"), rootVars), budget),
			folder:             folder,
			codeFiles:          map[string]*codeFile{},
			described:          map[*codeFile]bool{},
			customNamingReason: customNamingReason,
		}
		r.jinja.renderAll(folder.settings)
		r.readResources(properties[folder])
		r.readSingularTests()
	}
	return project
}

// vars returns the project's variables. Those listed under its own name win.
func (f *Folder) vars() *document.Value {
	all := f.settings.Get("vars")
	byProject := all.Keep(func(e document.Entry) bool { return e.Value.IsMapping() })
	return document.Overlay(all, byProject.Get(f.Name))
}

// readResources reads a folder's property files, and then the models, seeds and snapshots that none describes.
func (r propertyReader) readResources(propertyFiles iter.Seq[*document.Value]) {
	var files []*codeFile
	for _, kind := range builtKinds {
		files = append(files, r.folder.readCodeFiles(kind, r.jinja)...)
	}
	for _, file := range files {
		r.codeFiles[strings.ToLower(file.name)] = file
	}

	r.readAll(propertyFiles)
	for _, file := range files {
		if !r.described[file] {
			entry := document.FromGo(map[string]string{"name": file.name}, file.pos, r.project.problems)
			r.readModel(file.kind, entry)
		}
	}
}

func (r propertyReader) readSingularTests() {
	for _, file := range r.folder.readCodeFiles("test", r.jinja) {
		t := test{
			name:       file.name,
			singular:   true,
			sourceHash: testSourceHash(file.code),
			pos:        file.pos,
			jinja:      r.jinja,
			config:     document.Overlay(append(r.testLayers(file.pos), file.config)...),
		}
		if len(file.refs) > 0 {
			t.resourceRef = file.refs[0]
		}
		r.project.tests = append(r.project.tests, t)
	}
}
