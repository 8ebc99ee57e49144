package bigquery

import "fmt"

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	if method := get("method"); method != "oauth" && method != "service-account" {
		return nil, fmt.Errorf("the method %q is not supported; "+
			"use oauth or service-account, or give the warehouse its own keys", method)
	}

	return map[string]any{
		"project":          get("project", "database"),
		"dataset":          get("dataset", "schema"),
		"billing_project":  get("execution_project"),
		"location":         get("location"),
		"key_file":         get("keyfile"),
		"impersonate":      get("impersonate_service_account"),
		"max_bytes_billed": get("maximum_bytes_billed"),
	}, nil
}

func starterKeys(known func(key, fallback string) string) []string {
	return []string{"project: " + known("project", "${GOOGLE_CLOUD_PROJECT}")}
}
