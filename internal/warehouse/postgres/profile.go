package postgres

import "strings"

// profileKeys holds the names that a dbt profile may give each setting. The first is also the setting's name in a dsn.
var profileKeys = [][]string{
	{"host"},
	{"port"},
	{"user"},
	{"password", "pass"},
	{"dbname", "database"},
	{"sslmode"},
	{"sslcert"},
	{"sslkey"},
	{"sslrootcert"},
	{"role"},
}

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	escaper := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var dsn []string
	for _, names := range profileKeys {
		if value := get(names...); value != "" {
			dsn = append(dsn, names[0]+"='"+escaper.Replace(value)+"'")
		}
	}
	return map[string]any{"dsn": strings.Join(dsn, " ")}, nil
}

func starterKeys(func(key, fallback string) string) []string {
	return []string{"dsn: ${POSTGRES_DSN} # postgres://user:password@host:5432/database"}
}
