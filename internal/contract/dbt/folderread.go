package dbt

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
)

// folderIndex is what the readers of a project and of its packages share.
type folderIndex struct {
	// files are the models, seeds and snapshots, and byName has them by lower-case name.
	files  []*codeFile
	byName map[string][]*codeFile
	// namingReasons says, for each package whose tables a macro names, why no name can be trusted.
	namingReasons map[*Folder]string
	// overrides are the source entries that change a package's source, and haven't met that source yet.
	overrides []*document.Value
}

// Read reads a project and its installed packages, given each one's property files.
func (f *Folder) Read(properties map[*Folder]iter.Seq[*document.Value], target Target) *Project {
	project := newProject(f.problems)
	project.Folder = f
	index := &folderIndex{byName: map[string][]*codeFile{}, namingReasons: map[*Folder]string{}}
	budget := &jinjaBudget{}

	// The root comes first, as its entries win over those of its packages.
	packages := slices.DeleteFunc(slices.Collect(maps.Keys(properties)), func(p *Folder) bool { return p == f })
	slices.SortFunc(packages, func(a, b *Folder) int { return cmp.Compare(a.Dir, b.Dir) })
	folders := append([]*Folder{f}, packages...)
	for _, folder := range folders {
		// As in dbt, var() in dbt_project.yml doesn't see the vars of any project.
		newJinja(target, nil, budget).renderAll(folder.settings)
	}
	macros := readFolderMacros(folders)
	project.macros = f.readOwnMacros(folders, target)

	// An entry may describe a file in another package, so every file is read before any entry.
	readers := map[*Folder]propertyReader{}
	for _, folder := range folders {
		jinja := newJinja(target, folder.vars(), budget)
		r := propertyReader{project: project, jinja: jinja, folder: folder, index: index}
		readers[folder] = r
		index.namingReasons[folder] = macros.namingReason(folder, target)

		code := codeReader{folder: folder, jinja: jinja, macros: macros}
		for _, kind := range builtKinds {
			index.add(code.readAll(kind))
		}
		r.readSingularTests(code.readAll("test"))
	}

	project.hasModelCode = slices.ContainsFunc(index.files, func(file *codeFile) bool { return file.kind == model })
	for _, folder := range folders {
		readers[folder].readAll(properties[folder])
	}
	for _, file := range index.files {
		if !file.isDescribed {
			entry := document.FromGo(map[string]string{"name": file.name}, file.pos, f.problems)
			readers[file.folder].readModel(file.kind, entry)
		}
	}
	readers[f].readUnusedOverrides()
	f.warnOfMissingPackages(len(packages))
	return project
}

func (x *folderIndex) add(files []*codeFile) {
	for _, file := range files {
		name := strings.ToLower(file.name)
		x.files = append(x.files, file)
		x.byName[name] = append(x.byName[name], file)
	}
}

// findCodeFile returns the file that dbt builds under the first of names that has one, or nil.
// doubt says why it is not known which of several files that is.
func (r propertyReader) findCodeFile(ref reference, names []string) (found *codeFile, doubt string) {
	if r.folder == nil {
		return nil, ""
	}
	for _, name := range names {
		var own, others []*codeFile
		for _, file := range r.index.byName[strings.ToLower(name)] {
			if file.folder == r.folder {
				own = append(own, file)
			} else if !file.isDescribed {
				others = append(others, file)
			}
		}
		for _, file := range own {
			file.isDescribed = true
		}

		// dbt looks in other packages for a model that this one doesn't build.
		for _, twins := range [][]*codeFile{own, others} {
			if file, doubt := chooseEnabled(ref, twins); file != nil {
				file.isDescribed = true
				return file, doubt
			}
		}
		if len(own) > 0 {
			return own[0], ""
		}
	}
	return nil, ""
}

// chooseEnabled returns the one of several files of one name that isn't switched off, or nil if all are.
func chooseEnabled(ref reference, twins []*codeFile) (found *codeFile, doubt string) {
	enabled := slices.DeleteFunc(slices.Clone(twins), func(file *codeFile) bool {
		setting := document.Overlay(file.configLayers(ref)...).Get("enabled")
		return file.unreadReason("enabled") == "" && isDisabled(setting)
	})
	switch len(enabled) {
	case 0:
		return nil, ""
	case 1:
		return enabled[0], ""
	}
	return enabled[0], "only dbt can work out whether " + enabled[0].pos.File + " or " + enabled[1].pos.File +
		" builds it; use its manifest"
}

// isDisabled reports whether an enabled setting is known to be false.
func isDisabled(setting *document.Value) bool { return !isUnrendered(setting) && !setting.Bool(true) }

func isUnrendered(v *document.Value) bool { return v.IsScalar() && hasJinja(v.Text()) }

// configLayers returns the settings of a file's resource in the order that dbt applies them.
// described are the settings in the resource's entry.
func (f *codeFile) configLayers(ref reference, described ...*document.Value) []*document.Value {
	// Folder settings follow the SQL file, which may be far from the YAML.
	steps := f.folder.subfolders(f.pos.File, f.kind, model)
	if f.kind == snapshot && f.code != "" {
		steps = append(steps, fileStem(f.pos.File))
	}
	steps = append(steps, ref.name)
	if ref.version != "" {
		steps = append(steps, "v"+ref.version)
	}

	own, root := f.folder.projectLayers([]string{f.kind + "s"}, steps)
	return slices.Concat(own, described, f.configs, root)
}
