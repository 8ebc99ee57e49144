package project

import (
	"path/filepath"

	"github.com/contractd/contractd/internal/contract/dbt"
)

// packagesFolder is where dbt installs packages by default.
const packagesFolder = "dbt_packages"

// isLinkedPackage reports whether a link is one that dbt deps makes for a local package, and is safe to follow.
// One that leads to a folder above its project is not, as that folder holds the link.
func isLinkedPackage(link string) bool {
	isPackage := filepath.Base(filepath.Dir(link)) == packagesFolder && exists(filepath.Join(link, dbt.ProjectFile))
	return isPackage && !isBelow(realPath(link), realPath(filepath.Dir(link)))
}

// placeInProject returns the folder that a linked package leads to, if that is inside the project that installed it.
func placeInProject(link string) (dir string, isInside bool) {
	project := filepath.Dir(filepath.Dir(link))
	relative, err := filepath.Rel(realPath(project), realPath(link))
	return filepath.Join(project, relative), err == nil && filepath.IsLocal(relative)
}

// realPath returns the absolute path with no links, or "" if there is none.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

func isBelow(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
