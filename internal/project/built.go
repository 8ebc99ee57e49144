package project

import (
	"fmt"
	"path/filepath"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// ReadBuild reads a run_results.json, and also returns the file's text.
func ReadBuild(path string) (contract.Build, []byte, error) {
	problems := &problem.List{}
	data, ok := document.ReadFile(path, document.MaxJSONSize, problems)
	if !ok {
		return contract.Build{}, nil, problems.Err()
	}

	build, err := dbt.ReadRunResults(data)
	if err != nil {
		return contract.Build{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	if build.Defer && build.StateDir != "" {
		build.StateTables = readStateTables(build.StateDir, path)
	}
	return build, data, nil
}

// readStateTables returns nil if the manifest is not at hand, as when dbt ran on another machine.
func readStateTables(stateDir, runResultsPath string) map[string]contract.Table {
	path := filepath.Join(stateDir, "manifest.json")
	if !filepath.IsAbs(path) {
		// dbt takes the path from the project's folder, which holds the target folder.
		path = filepath.Join(filepath.Dir(runResultsPath), "..", path)
	}
	ignored := &problem.List{}
	data, ok := document.ReadFile(path, document.MaxJSONSize, ignored)
	if !ok {
		return nil
	}
	return dbt.ReadManifest(path, data, ignored).BuiltTables()
}
