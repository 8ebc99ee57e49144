package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/contract/odcs"
)

// readSource is a config entry with what its files hold.
type readSource struct {
	config.Source
	projects  []*dbt.Project
	contracts []*contract.Contract
	adapter   string
}

// readSources reads a config's contracts. offline means that nothing will be queried, so a table's name needn't be exact.
func readSources(cfg *config.Config, offline bool, problems *problem.List) []readSource {
	read := make([]readSource, len(cfg.Sources))
	for i, source := range cfg.Sources {
		read[i] = readFiles(cfg, source, offline, problems)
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
			read[i].contracts = append(read[i].contracts, project.Contracts(peers, !read[i].SkipTests)...)
			read[i].adapter = cmp.Or(read[i].adapter, project.Adapter)
		}
	}
	return read
}

// looksLikeContract spares a folder's other files from being parsed, so that a broken one of those is no error.
var looksLikeContract = regexp.MustCompile(`(?im)^["{ ]{0,3}(model|source|seed|snapshot|exposure|group)s?"?\s*:\s*(\[|#|-|&|\*|$)|DataContract|^\W*apiVersion\W+v?3\.`)

func readFiles(cfg *config.Config, source config.Source, offline bool, problems *problem.List) readSource {
	read := readSource{Source: source}
	before := len(problems.All())
	paths, named := listFiles(source, problems)
	folders := openFolders(paths, problems)
	// properties are by project, and under nil for those in none.
	properties := map[*dbt.Folder][]*document.Value{}
	var standard []*document.Value
	for _, path := range paths {
		folder, isJSON := folderOf(folders, path), strings.EqualFold(filepath.Ext(path), ".json")
		if filepath.Base(path) == dbt.ProjectFile {
			continue
		}
		limit := int64(document.MaxYAMLSize)
		if isJSON {
			limit = document.MaxJSONSize
		}
		data, _ := document.ReadFile(path, limit, problems)
		switch {
		case isJSON && dbt.IsManifest(data):
			// Inside a project it would repeat what the folder says.
			if folder == nil {
				read.projects = append(read.projects, dbt.ReadManifest(path, data, problems))
			}
		case data == nil, len(data) > document.MaxYAMLSize, !named && !looksLikeContract.Match(data):
		default:
			if file, _ := document.ParseYAML(path, data, problems); odcs.IsContract(file) {
				standard = append(standard, file)
			} else if (folder == nil || folder.IncludesFile(path)) && !isJSON && dbt.IsProperties(file) {
				properties[folder] = append(properties[folder], file)
			}
		}
	}

	target := source.Target
	target.Env = cfg.DbtEnv
	if files := properties[nil]; len(files) > 0 {
		read.projects = append(read.projects, dbt.ReadProperties(files, target, problems))
	}
	for _, root := range folders {
		if root.Root != nil {
			continue
		}
		packages := map[*dbt.Folder][]*document.Value{}
		for _, folder := range folders {
			if folder == root || folder.Root == root {
				packages[folder] = properties[folder]
			}
		}
		project := root.Read(packages, target)
		if read.projects = append(read.projects, project); !offline && project.HasCustomSchemas() {
			problems.Errorf(source.Pos, "dbt names this project's schemas after its target's; give that as schema: here, or give the warehouse a dbt_profile")
		}
	}
	read.contracts = odcs.Read(standard, odcs.Options{Home: target.Home, Server: source.Server, Platform: target.Type, AnyServer: offline, Env: cfg.AllowedEnv})
	if len(standard) > 0 {
		read.adapter = odcs.Platform(standard[0])
	}
	switch {
	case len(read.projects)+len(standard) > 0, source.MayBeEmpty && !named, len(problems.All()) > before && problems.Err() != nil:
	case named:
		problems.Errorf(problem.Pos{File: source.Path, Line: 1}, "this is not a dbt manifest, a dbt YAML file with models or sources, or an ODCS contract; name one of those")
	default:
		problems.Errorf(source.Pos, "%s holds no dbt project, manifest or YAML file, and no ODCS contract; check the path", source.Path)
	}
	return read
}
