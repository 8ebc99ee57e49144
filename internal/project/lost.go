package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// ReportLost reports the files that held contracts before, and seem to have lost them by accident.
// It returns the files to remember while any is broken: those of both readings, with a moved file only once.
func (inv *Inventory) ReportLost(before contract.Files, problems *problem.List) contract.Files {
	explained := filesWithErrors(problems.Err())
	newDigests := map[string]bool{}
	for key, file := range inv.Held {
		if _, isKnown := before[key]; !isKnown {
			newDigests[file.Digest] = true
		}
	}

	remembered := contract.Files{}
	maps.Copy(remembered, before)
	maps.Copy(remembered, inv.Held)
	lostBelow := map[string]int{}
	for key, file := range before {
		entry := inv.entry(file.Entry)
		if entry == nil {
			continue
		}
		path := filepath.Join(entry.base, file.Path)
		now, isListed := entry.files[path]
		switch {
		case explained[path] || now.holdsContracts:
		case isListed:
			// dbt writes a manifest whole, and an unchanged file has lost its contracts to a setting elsewhere.
			if !now.isManifest && now.digest != file.Digest {
				reportIfBroken(path, problems)
			}
		case newDigests[file.Digest]:
			// The file has moved.
			delete(remembered, key)
		case !entry.reportVanished(file, problems):
			lostBelow[nearestExisting(path)]++
		}
	}

	for dir, lost := range lostBelow {
		reportIfUnmounted(dir, lost, problems)
	}
	return remembered
}

// reportVanished reports a file that has gone while its project remains, as after dbt clean.
// It returns false if the file isn't one of those.
func (e *entryFiles) reportVanished(file contract.File, problems *problem.List) bool {
	path := filepath.Join(e.base, file.Path)
	match := filepath.Join(e.base, file.Match)
	missing := path
	var project string
	switch {
	case file.IsManifest && filepath.Base(filepath.Dir(path)) == "target":
		project = filepath.Dir(filepath.Dir(path))
	case !exists(match) && (file.IsManifest || match != path):
		missing = match
		project = e.projectOf(match)
	default:
		return reportVanishedInProject(path, problems)
	}

	if exists(missing) || !isDir(project) {
		return false
	}
	remedy := "restore it"
	if file.IsManifest {
		remedy = "run dbt parse to write it"
	}
	problems.Errorf(problem.Pos{File: missing},
		"this held contracts, and has gone; %s, or to drop them remove the folder %s or change the entry in the config",
		remedy, project)
	return true
}

// projectOf returns the folder that the pattern's last wildcard stands for in a match.
// That is the match itself if the pattern ends in a wildcard.
func (e *entryFiles) projectOf(match string) string {
	if isMatch, _ := doublestar.Match(e.pattern, e.relative(match)); !isMatch {
		return ""
	}
	for _, step := range slices.Backward(strings.Split(e.pattern, "/")) {
		if hasWildcard(step) {
			break
		}
		match = filepath.Dir(match)
	}
	return match
}

// reportVanishedInProject reports a file that has gone with all of a dbt project's models or installed packages.
func reportVanishedInProject(path string, problems *problem.List) bool {
	project := nearestExisting(path)
	has := func(name string) bool { return exists(filepath.Join(project, name)) }
	below, _ := filepath.Rel(project, path)
	folder, _, _ := strings.Cut(filepath.ToSlash(below), "/")
	pos := problem.Pos{File: filepath.Join(project, folder)}

	switch {
	case !has(dbt.ProjectFile):
		return false
	case folder == "models":
		problems.Errorf(pos, "this folder held contracts, and has gone; restore it, or to drop them "+
			"make it again with any file in it")
	case folder == "dbt_packages" && (has("packages.yml") || has("dependencies.yml")):
		problems.Errorf(pos, "this folder held contracts, and has gone; run dbt deps")
	default:
		return false
	}
	return true
}

// reportIfUnmounted reports what a missing volume leaves behind: a link to nothing, or a folder that has lost several
// files and has nothing left.
func reportIfUnmounted(dir string, lost int, problems *problem.List) {
	pos := problem.Pos{File: dir}
	if !exists(dir) {
		problems.Errorf(pos, "this link led to contracts, and now leads nowhere; mend it, or remove it to drop them")
		return
	}
	if children, err := os.ReadDir(dir); err == nil && len(children) == 0 && lost > 1 {
		problems.Errorf(pos, "this folder held %d files of contracts, and is now empty; "+
			"mount or restore it, or remove the folder to drop them", lost)
	}
}

// nearestExisting returns path if it exists, even as a link to nothing, or else the nearest folder above that does.
func nearestExisting(path string) string {
	for {
		_, err := os.Lstat(path)
		if err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
