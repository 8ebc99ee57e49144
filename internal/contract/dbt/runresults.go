package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/contract"
)

// ReadRunResults reads the text of a run_results.json.
func ReadRunResults(data []byte) (contract.Build, error) {
	var file struct {
		Args struct {
			Which       string
			FullRefresh bool `json:"full_refresh"`
			FavorState  bool `json:"favor_state"`
			Defer       bool
			State       string
			DeferState  string `json:"defer_state"`
		}
		Results *[]struct {
			ID     string `json:"unique_id"`
			Status string
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return contract.Build{}, fmt.Errorf("not dbt's run_results.json: %w", err)
	}
	if file.Results == nil {
		return contract.Build{}, errors.New("not dbt's run_results.json: it has no results")
	}

	build := contract.Build{
		Built:       []string{},
		FullRefresh: file.Args.FullRefresh,
		Defer:       file.Args.Defer,
		StateDir:    cmp.Or(file.Args.DeferState, file.Args.State),
		FavorState:  file.Args.FavorState,
	}
	// These commands report success for every model without building one.
	if slices.Contains([]string{"compile", "generate", "show"}, file.Args.Which) {
		return build, nil
	}

	var skipped []string
	for _, result := range *file.Results {
		kind, name, ok := splitID(result.ID)
		if !ok || !slices.Contains(builtKinds, kind) {
			continue
		}
		switch strings.ToLower(result.Status) {
		case "success", "warn":
			build.Built = append(build.Built, name)
		case "partial success":
			// Some of a microbatch model's batches were loaded.
			build.Built = append(build.Built, name)
			build.NotBuilt = append(build.NotBuilt, name)
		case "no-op", "reused":
			// dbt found nothing to do.
		case "skipped":
			skipped = append(skipped, name)
		default:
			build.NotBuilt = append(build.NotBuilt, name)
		}
	}
	build.NotBuilt = append(build.NotBuilt, skipped...)
	return build, nil
}
