package dbt

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Built reads run_results.json, and returns the contract names of the tables that dbt built. It is never nil without an error.
func Built(data []byte) ([]string, error) {
	var file struct {
		Args    struct{ Which string }
		Results *[]struct {
			ID     string `json:"unique_id"`
			Status string
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("not dbt's run_results.json: %w", err)
	}
	if file.Results == nil {
		return nil, errors.New("not dbt's run_results.json: it has no results")
	}
	names := []string{}
	// These report success for every model without building one.
	if slices.Contains([]string{"compile", "generate", "show"}, file.Args.Which) {
		return names, nil
	}
	for _, result := range *file.Results {
		// An id is kind.package.name, and a version adds .vN as a contract's name does.
		parts := strings.SplitN(result.ID, ".", 3)
		if len(parts) == 3 && slices.Contains([]string{model, seed, snapshot}, parts[0]) && strings.HasSuffix(strings.ToLower(result.Status), "success") {
			names = append(names, parts[2])
		}
	}
	return names, nil
}
