package duckdb

import (
	"errors"
	"strings"
)

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	path := get("path")
	if path == "" || strings.HasPrefix(path, ":memory:") || strings.HasPrefix(path, "md:") {
		return nil, errors.New("contractd needs a DuckDB file; give this target a path on disk")
	}
	return map[string]any{
		"path":        path,
		"timezone":    get("settings.TimeZone", "config_options.TimeZone"),
		"search_path": get("settings.search_path", "settings.schema"),
	}, nil
}

func starterKeys(known func(key, fallback string) string) []string {
	return []string{"path: " + known("database", "${DUCKDB_PATH}")}
}
