package project

import (
	"fmt"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// ReadBuilt reads a run_results.json. The results are the names that dbt built, and the file's text.
func ReadBuilt(path string) (built []string, data []byte, err error) {
	problems := &problem.List{}
	data, ok := document.ReadFile(path, document.MaxJSONSize, problems)
	if !ok {
		return nil, nil, problems.Err()
	}

	built, err = dbt.BuiltTables(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return built, data, nil
}
