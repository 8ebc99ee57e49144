package dbt

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// ProjectFile marks a dbt project's folder.
const ProjectFile = "dbt_project.yml"

// analysis is a kind of resource that builds nothing, but whose folder may hold property files.
const analysis = "analysis"

// Folder is a dbt project on disk, read without dbt.
type Folder struct {
	Dir  string
	Name string
	// Root is the project that installed this one as a package, if one did.
	Root        *Folder
	settings    *document.Value
	ignoreRules []ignoreRule
	problems    *problem.List
}

// OpenFolder reads a folder's dbt_project.yml. It returns nil if that can't be done.
func OpenFolder(dir string, problems *problem.List) *Folder {
	path := filepath.Join(dir, ProjectFile)
	data, ok := document.ReadFile(path, document.MaxYAMLSize, problems)
	if !ok {
		return nil
	}
	settings, ok := ParseYAML(path, data, problems)
	if !ok {
		return nil
	}
	if !settings.IsSet() {
		settings.Warnf("this file is empty, so no project setting applies to any table; restore it")
	}
	return &Folder{
		Dir:         dir,
		Name:        settings.Get("name").Word(),
		settings:    settings,
		ignoreRules: readIgnoreRules(dir, problems),
		problems:    problems,
	}
}

// Profile is the name of the project's profile.
func (f *Folder) Profile() string { return f.settings.Get("profile").Word() }

// resourceDirs returns the folders that hold one kind of resource.
func (f *Folder) resourceDirs(kind string) (dirs []string) {
	names := f.settings.Get(kind + "-paths").Words()
	switch {
	case names != nil:
	case kind == analysis:
		names = []string{"analyses"}
	default:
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
	if f.Ignores(path) {
		return false
	}
	if !slices.ContainsFunc(f.resourceDirs(model), exists) {
		return true
	}
	return f.subfolders(path, model, seed, snapshot, analysis, "macro", "test") != nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// subfolders returns the names of the folders between a resource folder and a file.
// The result is nil only if the file is in no resource folder of those kinds.
func (f *Folder) subfolders(path string, kinds ...string) []string {
	if f == nil {
		return nil
	}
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

// projectLayers returns the settings in dbt_project.yml for the resource that steps lead to, outermost first.
// own are its package's, which lose to the resource's own settings. root are those of the project that installed the
// package, which win over all others.
func (f *Folder) projectLayers(sections, steps []string) (own, root []*document.Value) {
	if f == nil {
		return nil, nil
	}
	path := append([]string{f.Name}, steps...)
	for _, section := range sections {
		own = append(own, settingsAlong(f.settings.Get(section), path)...)
		if f.Root != nil {
			root = append(root, settingsAlong(f.Root.settings.Get(section), path)...)
		}
	}
	return own, root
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

// vars returns the variables that a package sees. The root project's win, and in each project those that are listed
// under the package's name.
func (f *Folder) vars() *document.Value {
	var layers []*document.Value
	for _, project := range []*Folder{f, cmp.Or(f.Root, f)} {
		all := project.settings.Get("vars")
		byPackage := all.Keep(func(e document.Entry) bool { return e.Value.IsMapping() })
		layers = append(layers, all, byPackage.Get(f.Name))
	}
	return document.Overlay(layers...)
}

// quoting returns the root project's quoting, which applies to all that dbt builds.
func (f *Folder) quoting() *document.Value {
	if f == nil {
		return nil
	}
	return cmp.Or(f.Root, f).settings.Get("quoting")
}
