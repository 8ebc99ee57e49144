package snowflake

import (
	"fmt"
	"strings"
)

// copiedKeys have the same name in a dbt profile and in the config.
var copiedKeys = []string{
	"account", "user", "role", "warehouse", "database", "schema", "host", "port", "protocol", "private_key_passphrase",
}

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	keys := map[string]any{"private_key_file": get("private_key_path")}
	for _, name := range copiedKeys {
		keys[name] = get(name)
	}

	key := get("private_key")
	method := strings.ToLower(get("authenticator"))
	switch {
	case strings.Contains(key, "-----"):
		keys["private_key"] = key
	case key != "":
		// dbt also takes the key's base64 alone.
		keys["private_key"] = wrapInPEM(key, get("private_key_passphrase") != "")
	case keys["private_key_file"] != "":
		// The key file is the login, whatever the authenticator.
	case method == "programmatic_access_token":
		keys["token"] = get("token", "password")
	case method == "oauth" && get("oauth_client_id") == "":
		keys["oauth"] = map[string]string{"token": get("token")}
	case method == "", method == "snowflake":
		keys["password"] = get("password")
	default:
		return nil, fmt.Errorf("the login %q needs a person or a refresh token; "+
			"use a target with a key pair, or give the warehouse its own keys", method)
	}
	return keys, nil
}

func wrapInPEM(base64Key string, encrypted bool) string {
	label := "PRIVATE KEY"
	if encrypted {
		label = "ENCRYPTED " + label
	}
	return "-----BEGIN " + label + "-----\n" + base64Key + "\n-----END " + label + "-----\n"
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
