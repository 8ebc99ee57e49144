package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/document"
	"github.com/contractd/contractd/internal/problem"
)

// readSource is a config entry with what its files hold.
type readSource struct {
	config.Source
	projects  []*dbt.Project
	contracts []*contract.Contract
	adapter   string
}

func readSources(sources []config.Source, problems *problem.List) []readSource {
	read := make([]readSource, len(sources))
	for i, source := range sources {
		read[i] = readFiles(source, problems)
	}
	for i := range read {
		// A reference can reach into any project on the same warehouse.
		var peers []*dbt.Project
		for _, other := range read {
			if other.Warehouse == read[i].Warehouse {
				peers = append(peers, other.projects...)
			}
		}
		for _, project := range read[i].projects {
			read[i].contracts = append(read[i].contracts, project.Contracts(peers)...)
			read[i].adapter = project.Adapter
		}
	}
	return read
}

func readFiles(source config.Source, problems *problem.List) readSource {
	read := readSource{Source: source}
	paths, named := listFiles(source, problems)
	var properties []*document.Value
	unreadable := false
	for _, path := range paths {
		if strings.EqualFold(filepath.Ext(path), ".json") {
			data, ok := document.ReadFile(path, document.MaxJSONSize, problems)
			if unreadable = unreadable || !ok; dbt.IsManifest(data) {
				read.projects = append(read.projects, dbt.ReadManifest(path, data, problems))
			}
			continue
		}
		file, ok := document.ReadYAML(path, problems)
		if unreadable = unreadable || !ok; dbt.IsProperties(file) {
			properties = append(properties, file)
		}
	}
	if len(properties) > 0 {
		read.projects = append(read.projects, dbt.ReadProperties(properties, source.Home, problems))
	}
	switch {
	case len(read.projects) > 0, len(paths) == 0, unreadable:
	case named:
		problems.Errorf(problem.Pos{File: source.Path, Line: 1}, "this is not a dbt manifest, or a dbt YAML file with models or sources; name one of those")
	default:
		problems.Errorf(source.Pos, "%s holds no dbt manifest or dbt YAML file; check the path", source.Path)
	}
	return read
}

// listFiles returns the files that a path stands for, and whether it named one outright.
func listFiles(source config.Source, problems *problem.List) (paths []string, named bool) {
	roots := []string{source.Path}
	info, err := os.Stat(source.Path)
	if err == nil && !info.IsDir() {
		return roots, true
	}
	if err != nil {
		if roots, _ = doublestar.FilepathGlob(source.Path); len(roots) == 0 {
			remedy := "check the path, which is relative to the config file"
			if filepath.Base(source.Path) == "manifest.json" {
				remedy = "run dbt parse to write it, or " + remedy
			}
			problems.Errorf(source.Pos, "nothing is at %s; %s", source.Path, remedy)
			return nil, false
		}
	}
	for _, root := range roots {
		paths = append(paths, walk(root, problems)...)
	}
	if len(paths) == 0 {
		problems.Errorf(source.Pos, "%s holds no YAML or JSON file; check the path", source.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), false
}

// walk lists the YAML and JSON files at or below root, passing over hidden and generated folders.
func walk(root string, problems *problem.List) []string {
	var paths []string
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		// The trailing separator makes the walk follow a root that is a link.
		root += string(filepath.Separator)
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			problems.Errorf(problem.Pos{File: path}, "cannot be read: %v", err)
		case path != root && (strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"target", "dbt_packages", "node_modules", "venv", "logs"}, entry.Name())):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yml", ".yaml", ".json"}, strings.ToLower(filepath.Ext(path))):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
