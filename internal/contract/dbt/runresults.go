package dbt

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// BuiltTables reads run_results.json, and returns the contract names of the tables that dbt built.
// The result is nil only with an error.
func BuiltTables(data []byte) ([]string, error) {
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
	// These commands report success for every model without building one.
	if slices.Contains([]string{"compile", "generate", "show"}, file.Args.Which) {
		return names, nil
	}
	for _, result := range *file.Results {
		kind, name, ok := splitID(result.ID)
		succeeded := strings.HasSuffix(strings.ToLower(result.Status), "success")
		if ok && slices.Contains(builtKinds, kind) && succeeded {
			names = append(names, name)
		}
	}
	return names, nil
}
