package postgres

import "strings"

func fromProfile(get func(names ...string) string) (map[string]any, error) {
	var dsn []string
	for _, names := range [][]string{{"host"}, {"port"}, {"user"}, {"password", "pass"}, {"dbname", "database"}, {"sslmode"}, {"sslcert"}, {"sslkey"}, {"sslrootcert"}, {"role"}} {
		if value := get(names...); value != "" {
			dsn = append(dsn, names[0]+"='"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value)+"'")
		}
	}
	return map[string]any{"dsn": strings.Join(dsn, " ")}, nil
}

func starter(func(key, otherwise string) string) []string {
	return []string{"dsn: ${POSTGRES_DSN} # postgres://user:password@host:5432/database"}
}
