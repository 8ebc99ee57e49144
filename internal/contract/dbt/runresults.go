package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// ReadRunResults reads the text of a run_results.json.
func ReadRunResults(data []byte) (contract.Build, error) {
	var file struct {
		Metadata struct {
			EndedAt string `json:"generated_at"`
		}
		Args struct {
			Which       string
			FullRefresh bool `json:"full_refresh"`
			FavorState  bool `json:"favor_state"`
			Defer       bool
			State       string
			DeferState  string `json:"defer_state"`
		}
		Results *[]struct {
			ID       string `json:"unique_id"`
			Status   string
			Table    string             `json:"relation_name"`
			Response struct{ Code any } `json:"adapter_response"`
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
		Places:      map[string]contract.Place{},
		FullRefresh: file.Args.FullRefresh,
		Defer:       file.Args.Defer,
		StateDir:    cmp.Or(file.Args.DeferState, file.Args.State),
		FavorState:  file.Args.FavorState,
	}
	build.EndedAt, _ = time.Parse(time.RFC3339, file.Metadata.EndedAt)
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
		if table, _, ok := contract.CutTable(result.Table); ok {
			build.Places[name] = table.Place()
		}
		// These are PostgreSQL's and BigQuery's answers to CREATE TABLE AS. Snowflake's is the same as for a merge.
		if code := result.Response.Code; code == "SELECT" || code == "CREATE TABLE" {
			build.Created = append(build.Created, name)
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
