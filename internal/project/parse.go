package project

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/contract/odcs"
)

// looksLikeContract picks the files in a folder that are worth parsing, so a broken, unrelated file is no error.
var looksLikeContract = regexp.MustCompile(`(?im)` +
	`^["{ ]{0,3}(model|source|seed|snapshot|exposure|group)s?"?\s*:\s*(\[|#|-|&|\*|$)` +
	`|DataContract` +
	`|^\W*apiVersion\W+v?3\.`)

// parsedFiles holds one source's files, sorted by kind.
type parsedFiles struct {
	folders   []*dbt.Folder
	manifests []*dbt.Project
	// properties are dbt's YAML files, by project. Files outside any project are under nil.
	properties map[*dbt.Folder][]*document.Value
	odcs       []*document.Value
}

func parseFiles(paths []string, isNamedFile bool, problems *problem.List) *parsedFiles {
	files := &parsedFiles{
		folders:    openFolders(paths, problems),
		properties: map[*dbt.Folder][]*document.Value{},
	}
	for _, path := range paths {
		if !isProjectFile(path) {
			files.add(path, isNamedFile, problems)
		}
	}
	return files
}

func (f *parsedFiles) add(path string, isNamedFile bool, problems *problem.List) {
	isJSON := strings.EqualFold(filepath.Ext(path), ".json")
	maxSize := int64(document.MaxYAMLSize)
	if isJSON {
		maxSize = document.MaxJSONSize
	}
	data, _ := document.ReadFile(path, maxSize, problems)

	folder := folderOf(f.folders, path)
	if isJSON && dbt.IsManifest(data) {
		// A manifest inside a project would only repeat the project's own files.
		if folder == nil {
			f.manifests = append(f.manifests, dbt.ReadManifest(path, data, problems))
		}
		return
	}
	if data == nil || len(data) > document.MaxYAMLSize {
		return
	}
	if !isNamedFile && !looksLikeContract.Match(data) {
		return
	}

	file, _ := document.ParseYAML(path, data, problems)
	if odcs.IsContract(file) {
		f.odcs = append(f.odcs, file)
		return
	}
	isReadByDbt := !isJSON && (folder == nil || folder.IncludesFile(path))
	if isReadByDbt && dbt.IsProperties(file) {
		f.properties[folder] = append(f.properties[folder], file)
	}
}

// propertiesWithPackages returns the YAML files of a project and of the project's packages.
func (f *parsedFiles) propertiesWithPackages(root *dbt.Folder) map[*dbt.Folder][]*document.Value {
	properties := map[*dbt.Folder][]*document.Value{}
	for _, folder := range f.folders {
		if folder == root || folder.Root == root {
			properties[folder] = f.properties[folder]
		}
	}
	return properties
}
