package dbt

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
)

// IgnoreFile lists the files that dbt skips, in the syntax of .gitignore.
const IgnoreFile = ".dbtignore"

// ignoreRule is one line of an IgnoreFile.
type ignoreRule struct {
	// glob matches a path from the project's folder.
	glob string
	// onlyFolders is for a line that ends in a slash, and keeps is for one that starts with !.
	onlyFolders bool
	keeps       bool
}

func readIgnoreRules(dir string, problems *problem.List) []ignoreRule {
	path := filepath.Join(dir, IgnoreFile)
	if !exists(path) {
		return nil
	}
	data, _ := document.ReadFile(path, document.MaxYAMLSize, problems)

	var rules []ignoreRule
	isLineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(string(data), isLineEnd) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			rules = append(rules, parseIgnoreRule(line))
		}
	}
	return rules
}

func parseIgnoreRule(line string) ignoreRule {
	pattern, keeps := strings.CutPrefix(line, "!")
	pattern, onlyFolders := strings.CutSuffix(pattern, "/")
	// A pattern with no slash before its end matches at any depth.
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	// Braces are plain text to git, and a choice to doublestar.
	glob := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(pattern, "/"))
	return ignoreRule{glob: glob, onlyFolders: onlyFolders, keeps: keeps}
}

func (r ignoreRule) matches(path string) bool {
	isInFolder, _ := doublestar.Match(r.glob+"/**/*", path)
	isFile, _ := doublestar.Match(r.glob, path)
	return isInFolder || (isFile && !r.onlyFolders)
}

// Ignores reports whether the project's .dbtignore hides a file from dbt. The last line that matches decides.
func (f *Folder) Ignores(path string) bool {
	if f == nil || len(f.ignoreRules) == 0 {
		return false
	}
	relative, _ := filepath.Rel(f.Dir, path)
	isIgnored := false
	for _, rule := range f.ignoreRules {
		if rule.matches(filepath.ToSlash(relative)) {
			isIgnored = !rule.keeps
		}
	}
	return isIgnored
}
