package snowflake

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
)

// getter returns the value of the first of names that is set.
type getter = func(names ...string) string

// copiedKeys have the same name in a dbt profile, in connections.toml and in the config.
var copiedKeys = []string{"account", "role", "warehouse", "database", "schema", "host", "port", "protocol"}

func fromProfile(get getter) (map[string]any, error) {
	keys, err := translateKeys(get)
	if err != nil {
		return nil, err
	}
	// dbt does the same, since a host name can't have an underscore.
	keys["account"] = strings.ReplaceAll(get("account"), "_", "-")
	return keys, nil
}

// translateKeys turns a dbt target or a connection of connections.toml into the keys of a config entry.
// Both name a login in the words of Snowflake's Python connector.
func translateKeys(get getter) (map[string]any, error) {
	keys := map[string]any{
		"user":                   get("user", "username"),
		"private_key":            get("private_key", "private_key_raw"),
		"private_key_file":       get("private_key_path", "private_key_file"),
		"private_key_passphrase": get("private_key_passphrase", "private_key_file_pwd"),
	}
	for _, name := range copiedKeys {
		keys[name] = get(name)
	}
	if keys["private_key"] != "" || keys["private_key_file"] != "" {
		// The key is the login, whatever the authenticator.
		return keys, nil
	}

	login, err := translateLogin(get)
	maps.Copy(keys, login)
	return keys, err
}

func translateLogin(get getter) (map[string]any, error) {
	method := strings.ToLower(strings.TrimSpace(get("authenticator")))
	tokenFile := get("token_file_path")
	switch {
	case method == "", method == "snowflake":
		return map[string]any{"password": get("password"), "passcode": get("passcode")}, nil
	case method == "snowflake_jwt":
		// The entry itself may give the key.
		return nil, nil
	case method == browserLogin:
		return map[string]any{"authenticator": method}, nil
	case method == mfaLogin, isOktaURL(method):
		return map[string]any{"authenticator": method, "password": get("password"), "passcode": get("passcode")}, nil
	case method == "programmatic_access_token":
		return map[string]any{"token": cmp.Or(get("token"), get("password")), "token_file": tokenFile}, nil
	case method == "oauth" && get("oauth_client_id") != "":
		return oauthClient(get, "refresh_token", get("token")), nil
	case method == "oauth", method == "jwt":
		return section("oauth", map[string]string{"token": get("token"), "token_file": tokenFile}), nil
	case method == "oauth_client_credentials":
		return oauthClient(get, "scope", get("oauth_scope")), nil
	case method == "workload_identity":
		return section("workload_identity", map[string]string{
			"provider":       get("workload_identity_provider"),
			"entra_resource": get("workload_identity_entra_resource"),
			"token":          get("token"),
			"token_file":     tokenFile,
		}), nil
	}
	return nil, fmt.Errorf("the authenticator is not supported; use a key pair, a password, %s, %s, an Okta URL, "+
		"programmatic_access_token, oauth, jwt, oauth_client_credentials or workload_identity", browserLogin, mfaLogin)
}

// oauthClient returns the keys of an OAuth client, and one more.
func oauthClient(get getter, key, value string) map[string]any {
	return section("oauth", map[string]string{
		"client_id":     get("oauth_client_id"),
		"client_secret": get("oauth_client_secret"),
		"token_url":     get("oauth_token_request_url"),
		key:             value,
	})
}

// section puts the keys that have a value under a name.
func section(name string, keys map[string]string) map[string]any {
	maps.DeleteFunc(keys, func(_, value string) bool { return value == "" })
	return map[string]any{name: keys}
}

func starterKeys(known func(key, fallback string) string) []string {
	return []string{
		"account: " + known("account", "${SNOWFLAKE_ACCOUNT}"),
		"warehouse: " + known("warehouse", "${SNOWFLAKE_WAREHOUSE}"),
		"database: " + known("database", "${SNOWFLAKE_DATABASE}"),
		"user: ${SNOWFLAKE_USER}",
		"private_key_file: ${SNOWFLAKE_KEY_FILE}",
	}
}
