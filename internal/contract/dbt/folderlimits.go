package dbt

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// FolderLimits counts what a project's folder can't give, and its manifest can.
type FolderLimits struct {
	// Promises are the tests, constraints and column lists that are untestable.
	Promises int
	// Models are those whose meta, tags or group could not be read.
	Models int
}

// FolderLimits counts what was not understood in a project that was read from its folder. Call it after Contracts.
func (p *Project) FolderLimits() FolderLimits {
	limits := FolderLimits{Models: p.modelsWithUnreadLabels}
	for _, n := range p.nodes {
		c := n.contract
		if p.isPhantom(c.Fileless) {
			continue
		}
		isTableUnknown := p.hasUnknownTable(n)
		hasType := func(column contract.Column) bool { return column.Type != "" }
		if isTableUnknown && slices.ContainsFunc(c.Columns, hasType) {
			limits.Promises++
		}

		for _, clause := range c.Clauses {
			isUntestable := c.NoTableReason != "" || clause.UntestableReason != ""
			if isTableUnknown || (isUntestable && clause.Origin == contract.FromDBTTest) {
				limits.Promises++
			}
		}
	}
	limits.Promises += p.otherUnreadPromises
	return limits
}

// hasUnknownTable reports whether dbt may build a table for a node, under a name that could not be worked out.
func (p *Project) hasUnknownTable(n *node) bool {
	c := n.contract
	return c.NoTableReason != "" && c.Materialization != "ephemeral" && !p.isPhantom(c.Fileless)
}

// isPhantom reports whether a model is only described. In a copy of a project that has only its YAML, none is.
func (p *Project) isPhantom(isFileless bool) bool { return isFileless && p.hasModelCode }

// CompileCommand is the dbt command that writes a manifest with every test's SQL. target is "" for dbt's default.
func CompileCommand(target string) string {
	if target == "" {
		return "dbt compile"
	}
	return "dbt compile --target " + target
}

// ManifestPath is where dbt writes the project's manifest.
func (f *Folder) ManifestPath() string {
	dir := f.settings.Get("target-path").Word()
	if dir == "" || hasJinja(dir) {
		dir = "target"
	}
	return filepath.Join(f.resolve(dir), "manifest.json")
}

// PackagesDir is where dbt installs the project's packages.
func (f *Folder) PackagesDir() string {
	return f.resolve(cmp.Or(f.settings.Get("packages-install-path").Word(), "dbt_packages"))
}

func (f *Folder) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.Dir, path)
}

// warnOfMissingPackages warns if fewer packages are installed than the project lists.
func (f *Folder) warnOfMissingPackages(installed int) {
	for _, name := range []string{"packages.yml", "dependencies.yml"} {
		path := filepath.Join(f.Dir, name)
		// The file is optional, and its mistakes are for dbt deps to report.
		file, _ := document.ReadYAML(path, &problem.List{})
		if installed < len(file.Get("packages").Items()) {
			f.problems.Warnf(problem.Pos{File: path, Line: 1},
				"not all of these packages are in %s, so their models, tests and macros are not read; run dbt deps",
				f.PackagesDir())
		}
	}
}
