package dbt

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/contract"
)

// folderMacros is what is known, without running them, of the macros of a project and its packages.
type folderMacros struct {
	// settings has the settings that a macro may pass to config(), itself or through other macros, by its name.
	settings map[string][]string
	// naming has each package's macros that name tables.
	naming map[*Folder][]namingMacro
}

type namingMacro struct {
	name string
	path string
}

var (
	namingMacroName = regexp.MustCompile(`^generate_(?:schema|alias|database)_name$`)
	identifier      = regexp.MustCompile(`\w+`)
)

func readFolderMacros(folders []*Folder) folderMacros {
	m := folderMacros{settings: map[string][]string{}, naming: map[*Folder][]namingMacro{}}
	// callers has, for each word, the macros that mention it. A dispatched macro is named only in a string.
	callers := map[string][]string{}
	for _, folder := range folders {
		for _, path := range folder.CodePaths("macro") {
			data, _ := document.ReadFile(path, document.MaxYAMLSize, folder.problems)
			for name, tags := range macroBodies(jinjaComments.ReplaceAllString(string(data), "")) {
				if namingMacroName.MatchString(name) {
					m.naming[folder] = append(m.naming[folder], namingMacro{name: name, path: path})
				}
				m.addSettings(name, tags)
				for _, word := range wordsIn(tags) {
					callers[word] = append(callers[word], name)
				}
			}
		}
		slices.SortStableFunc(m.naming[folder], func(a, b namingMacro) int { return cmp.Compare(a.name, b.name) })
	}
	m.passToCallers(callers)
	return m
}

// macroBodies returns the tags inside each macro of a file.
// A macro is named without its adapter's prefix, since a call of x may be dispatched to postgres__x.
func macroBodies(code string) map[string][]jinjaTag {
	bodies := map[string][]jinjaTag{}
	name := ""
	depth := 0
	for _, tag := range scanTags(code) {
		switch tag.keyword {
		case "macro":
			if depth == 0 {
				name = withoutAdapterPrefix(tag.name)
			}
			depth++
		case "endmacro":
			depth = max(0, depth-1)
		}
		if depth > 0 {
			bodies[name] = append(bodies[name], tag)
		}
	}
	return bodies
}

func withoutAdapterPrefix(name string) string {
	_, bare, _ := strings.Cut(name, "__")
	return cmp.Or(bare, name)
}

// wordsIn returns the distinct words in tags, each as the name of the macro that it could mean.
func wordsIn(tags []jinjaTag) []string {
	words := map[string]bool{}
	for _, tag := range tags {
		text := tag.masked
		if strings.Contains(text, "dispatch") {
			text = tag.text
		}
		for _, word := range identifier.FindAllString(text, -1) {
			words[withoutAdapterPrefix(word)] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}

func (m folderMacros) addSettings(name string, tags []jinjaTag) {
	for _, call := range findConfigCalls(tags) {
		for _, argument := range call.arguments {
			m.settings[name] = contract.Union(m.settings[name], settingNames(argument))
		}
	}
}

// passToCallers gives each macro the settings of those that it calls, at any depth.
func (m folderMacros) passToCallers(callers map[string][]string) {
	pending := slices.Collect(maps.Keys(m.settings))
	for len(pending) > 0 {
		callee := pending[0]
		pending = pending[1:]
		for _, caller := range callers[callee] {
			merged := contract.Union(m.settings[caller], m.settings[callee])
			if len(merged) > len(m.settings[caller]) {
				m.settings[caller] = merged
				pending = append(pending, caller)
			}
		}
	}
}

// namingReason says why no name of a package's tables can be trusted, if a macro makes them. It returns "" otherwise.
func (m folderMacros) namingReason(folder *Folder, target Target) string {
	root := cmp.Or(folder.Root, folder)
	byDir := func(a, b *Folder) int { return cmp.Compare(a.Dir, b.Dir) }
	for _, owner := range slices.SortedFunc(maps.Keys(m.naming), byDir) {
		if owner != root && owner != folder && !root.dispatchesTo(owner) {
			continue
		}
		for _, macro := range m.naming[owner] {
			why := "only dbt can run the " + macro.name + " macro in " + macro.path + "; use its manifest"
			if macro.name != "generate_schema_name" || (owner != root && owner == folder) {
				return why
			}
			if !target.ReplacesSchema && !target.AppendsSchema {
				return why + ", or say what it does with custom_schemas: replace or append"
			}
		}
	}
	return ""
}

// dispatchesTo reports whether a project lets a package replace dbt's own macros.
func (f *Folder) dispatchesTo(pkg *Folder) bool {
	return slices.ContainsFunc(f.settings.Get("dispatch").Items(), func(rule *document.Value) bool {
		isForDbt := rule.Get("macro_namespace").Word() == "dbt"
		return isForDbt && slices.Contains(rule.Get("search_order").Words(), pkg.Name)
	})
}
