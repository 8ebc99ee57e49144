package bigquery

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	login, err := loginFromProfile(get)
	if err != nil {
		return nil, err
	}

	keys := map[string]any{
		"project":         get("project", "database"),
		"dataset":         get("dataset", "schema"),
		"billing_project": get("execution_project"),
		"quota_project":   get("quota_project"),
		"location":        get("location"),
		"impersonate":     get("impersonate_service_account"),
		profileLoginKey:   withoutEmpty(login),
	}
	// To dbt, 0 is the same as no setting.
	if limit := get("maximum_bytes_billed"); limit != "0" {
		keys["max_bytes_billed"] = limit
	}
	if host := get("api_endpoint"); host != "" {
		keys["endpoint"] = strings.TrimSuffix(host, "/") + "/bigquery/v2/"
	}
	if list := get("scopes.*"); list != "" {
		var scopes []string
		if json.Unmarshal([]byte(list), &scopes) != nil {
			return nil, errors.New("scopes must be a list of addresses")
		}
		keys["scopes"] = scopes
	}
	return keys, nil
}

func loginFromProfile(get func(names ...string) string) (map[string]any, error) {
	switch method := get("method"); method {
	case "oauth", "service-account":
		return map[string]any{"key_file": get("keyfile")}, nil
	case "service-account-json":
		// With no key at all, the default credentials would log in as someone else.
		return map[string]any{"key": cmp.Or(get("keyfile_json.*"), "{}")}, nil
	case "oauth-secrets":
		return map[string]any{"oauth": withoutEmpty(map[string]any{
			"token":         get("token"),
			"refresh_token": get("refresh_token"),
			"client_id":     get("client_id"),
			"client_secret": get("client_secret"),
			"token_url":     get("token_uri"),
		})}, nil
	case "external-oauth-wif":
		return map[string]any{"workload_identity": withoutEmpty(map[string]any{
			"audience":          get("workload_pool_provider_path"),
			"impersonation_url": get("service_account_impersonation_url"),
			"request_url":       get("token_endpoint.request_url"),
			"request_data":      get("token_endpoint.request_data"),
		})}, nil
	default:
		return nil, fmt.Errorf("dbt has no method %q; use oauth, oauth-secrets, service-account, "+
			"service-account-json or external-oauth-wif", method)
	}
}

func withoutEmpty(keys map[string]any) map[string]any {
	maps.DeleteFunc(keys, func(_ string, value any) bool { return value == "" })
	return keys
}

func starterKeys(known func(key, fallback string) string) []string {
	return []string{"project: " + known("project", "${GOOGLE_CLOUD_PROJECT}")}
}
