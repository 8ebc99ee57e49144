package snowflake

import (
	"fmt"
	"strings"
)

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	keys := map[string]any{"private_key_file": get("private_key_path")}
	for _, name := range []string{"account", "user", "role", "warehouse", "database", "schema", "host", "port", "protocol", "private_key_passphrase"} {
		keys[name] = get(name)
	}
	switch key, method := get("private_key"), strings.ToLower(get("authenticator")); {
	case strings.Contains(key, "-----"):
		keys["private_key"] = key
	case key != "":
		// dbt also takes the key's base64 alone.
		label := "PRIVATE KEY-----\n"
		if get("private_key_passphrase") != "" {
			label = "ENCRYPTED " + label
		}
		keys["private_key"] = "-----BEGIN " + label + key + "\n-----END " + label
	case keys["private_key_file"] != "":
	case method == "programmatic_access_token":
		keys["token"] = get("token", "password")
	case method == "oauth" && get("oauth_client_id") == "":
		keys["oauth"] = map[string]string{"token": get("token")}
	case method == "", method == "snowflake":
		keys["password"] = get("password")
	default:
		return nil, fmt.Errorf("the login %q needs a person or a refresh token; use a target with a key pair, or give the warehouse its own keys", method)
	}
	return keys, nil
}

func starter(known func(key, otherwise string) string) []string {
	return []string{
		"account: " + known("account", "${SNOWFLAKE_ACCOUNT}"), "warehouse: " + known("warehouse", "${SNOWFLAKE_WAREHOUSE}"),
		"database: " + known("database", "${SNOWFLAKE_DATABASE}"), "user: ${SNOWFLAKE_USER}", "private_key_file: ${SNOWFLAKE_KEY_FILE}",
	}
}
