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
	"github.com/contractd/contractd/internal/config/problem"
)

// codeFile is what a model, seed, snapshot or singular test says about itself in its own file.
type codeFile struct {
	kind string
	name string
	pos  problem.Pos
	// folder is the package that the file is in.
	folder *Folder
	// configs are the settings of each config() call that could be read, in order.
	configs []*document.Value
	// unread has the settings whose values only dbt can work out. Each names what sets it, such as "the config()".
	unread map[string]string
	refs   []reference
	code   string
	// isDescribed means that a resource has been read for the file.
	isDescribed bool
}

var (
	jinjaComments = regexp.MustCompile(`(?s)\{#.*?#\}`)
	anyCall       = regexp.MustCompile(`\b(ref|source)\s*\([^()]*\)`)
	snapshotBlock = regexp.MustCompile(`(?s)\{%[-+]?\s*snapshot\s+(\w+).*?(?:\{%[-+]?\s*endsnapshot\s*[-+]?%\}|$)`)
	pythonComment = regexp.MustCompile(`('[^'\n]*'|"[^"\n]*")|#[^\n]*`)
	pythonConfig  = regexp.MustCompile(`\bdbt\.config\s*\(`)
)

// codeExtensions are the files that dbt reads as each kind of resource.
var codeExtensions = map[string][]string{
	model:    {".sql", ".py"},
	seed:     {".csv"},
	snapshot: {".sql"},
	"test":   {".sql"},
	"macro":  {".sql"},
}

// CodeKinds are the kinds of file that a project is read from, beside its YAML.
func CodeKinds() []string { return []string{model, seed, snapshot, "test", "macro"} }

// CodePaths lists a project's files of the given kinds that aren't YAML.
func (f *Folder) CodePaths(kinds ...string) (paths []string) {
	for _, kind := range kinds {
		for _, dir := range f.resourceDirs(kind) {
			_ = doublestar.GlobWalk(os.DirFS(dir), "**/[!.#~]*", func(name string, _ fs.DirEntry) error {
				path := filepath.Join(dir, name)
				if isCodeOf(kind, name) && !f.Ignores(path) {
					paths = append(paths, path)
				}
				return nil
			}, doublestar.WithFilesOnly())
		}
	}
	return paths
}

// isCodeOf reports whether the file at a path below a kind's folder is a resource of that kind.
func isCodeOf(kind, path string) bool {
	isTestSupport := kind == "test" && (strings.HasPrefix(path, "generic/") || strings.HasPrefix(path, "fixtures/"))
	return !isTestSupport && slices.Contains(codeExtensions[kind], strings.ToLower(filepath.Ext(path)))
}

// codeReader reads the code files of one package.
type codeReader struct {
	folder *Folder
	jinja  Jinja
	macros folderMacros
}

func (r codeReader) readAll(kind string) []*codeFile {
	var files []*codeFile
	for _, path := range r.folder.CodePaths(kind) {
		file := codeFile{kind: kind, name: fileStem(path), pos: problem.Pos{File: path, Line: 1}, folder: r.folder}
		if kind == seed {
			files = append(files, &file)
			continue
		}

		data, _ := document.ReadFile(path, document.MaxYAMLSize, r.folder.problems)
		written := string(data)
		file.code = jinjaComments.ReplaceAllString(written, "")
		if kind != snapshot {
			files = append(files, r.read(file, file.code, written))
			continue
		}

		blocks := snapshotBlock.FindAllStringSubmatch(file.code, -1)
		for _, block := range blocks {
			file.name = block[1]
			if len(blocks) > 1 {
				file.code = block[0]
			}
			files = append(files, r.read(file, block[0], written))
		}
	}
	return files
}

func fileStem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (f *codeFile) isPython() bool { return strings.EqualFold(filepath.Ext(f.pos.File), ".py") }

// read fills in a file's references and config from code, which is part of the text that is written in the file.
func (r codeReader) read(file codeFile, code, written string) *codeFile {
	file.unread = map[string]string{}
	for _, call := range anyCall.FindAllString(code, -1) {
		if ref, _, ok := cutReference(call); ok {
			file.refs = append(file.refs, ref)
		}
	}

	var calls []configCall
	if file.isPython() {
		calls = findPythonConfigCalls(code)
	} else {
		tags := scanTags(code)
		calls = findConfigCalls(tags)
		r.markMacroSettings(&file, tags)
	}

	for _, call := range calls {
		if r.jinja.budget.isUsedUp() {
			break
		}
		if err := r.readConfig(&file, call); err != nil {
			pos := problem.Pos{File: file.pos.File, Line: lineOf(written, code[call.start:])}
			r.folder.problems.Errorf(pos, "%v", err)
			break
		}
	}
	return &file
}

// findPythonConfigCalls finds dbt.config(), which takes only literals and so reads the same as Jinja's config().
func findPythonConfigCalls(code string) []configCall {
	code = pythonComment.ReplaceAllString(code, "$1")
	const maxCalls = 100

	var calls []configCall
	for _, at := range pythonConfig.FindAllStringIndex(code, maxCalls) {
		arguments, _, isClosed := scanTagBody(code[at[1]:], true).splitArguments()
		calls = append(calls, configCall{arguments: arguments, isCertain: isClosed})
	}
	return calls
}

// markMacroSettings marks as unread the settings that a macro in the file's tags may pass to config().
func (r codeReader) markMacroSettings(file *codeFile, tags []jinjaTag) {
	if len(r.macros.settings) == 0 {
		return
	}
	for _, word := range wordsIn(tags) {
		for _, setting := range r.macros.settings[word] {
			file.unread[setting] = "the macro " + word
		}
	}
}

// lineOf returns the line of text that holds the first line of part, or 1 if there is none.
func lineOf(text, part string) int {
	firstLine, _, _ := strings.Cut(part, "\n")
	start := max(0, strings.Index(text, firstLine))
	return 1 + strings.Count(text[:start], "\n")
}

// readConfig applies one config() call to its file, and marks the settings that can't be read.
// It fails only if the call is over a limit.
func (r codeReader) readConfig(file *codeFile, call configCall) error {
	settings, err := evaluateConfig(r.jinja, call.arguments...)
	if isOverLimit(err) {
		return err
	}
	if err == nil && call.isCertain {
		file.configs = append(file.configs, document.FromGo(settings, file.pos, r.folder.problems))
		return nil
	}

	// A hook or a partition that calls a macro must not cost the settings beside it.
	for _, argument := range call.arguments {
		settings, err := evaluateConfig(r.jinja, argument)
		materialization, isMaterialization := settings["materialized"]
		switch {
		case isOverLimit(err):
			return err
		case err == nil && call.isCertain:
			file.configs = append(file.configs, document.FromGo(settings, file.pos, r.folder.problems))
		case err == nil && len(settings) == 1 && isMaterialization && materialization != "ephemeral":
			// Whether or not this call applies, it doesn't take the table away.
		default:
			for _, setting := range settingNames(argument) {
				file.unread[setting] = "the config()"
			}
		}
	}
	return nil
}

// unreadReason says why one of settings is unknown, or returns "" if the file leaves none of them in doubt.
func (f *codeFile) unreadReason(settings ...string) string {
	for _, setting := range settings {
		if setter, isUnread := f.unread[setting]; isUnread {
			return "only dbt can work out " + setter + " in " + f.pos.File + ", which sets " + setting +
				"; use its manifest"
		}
	}
	if setter, isUnread := f.unread[anySetting]; isUnread {
		return "only dbt can work out " + setter + " in " + f.pos.File + ", which could set anything; use its manifest"
	}
	return ""
}
