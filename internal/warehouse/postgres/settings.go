package postgres

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// PgBouncer refuses a role or a search path at start-up, or is told to drop it. So each transaction sets them.
// The dsn's other settings stay where they are: some can only be made at start-up, and some are meant for a proxy.

var (
	// optionPattern matches one argument in a dsn's options, with any -c before it. A backslash escapes a space.
	optionPattern = regexp.MustCompile(`(?s)(-c\s*|--)?((?:\\.|\S)+)`)
	escapePattern = regexp.MustCompile(`(?s)\\(.)`)
)

func isSetPerTransaction(name string) bool { return name == "role" || name == "search_path" }

// takeLocalSettings removes the role and the search path from start-up parameters.
// It returns SQL that sets them for one transaction, to follow a BEGIN.
func takeLocalSettings(parameters map[string]string) string {
	settings := takeFromOptions(parameters)
	for key, value := range parameters {
		// As on the server, a parameter overrides the same one in options.
		if name := strings.ToLower(key); isSetPerTransaction(name) {
			settings[name] = value
			delete(parameters, key)
		}
	}

	var sql strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		sql.WriteString("; SELECT pg_catalog.set_config('" + name + "', " + escapeString(settings[name]) + ", true)")
	}
	return sql.String()
}

func takeFromOptions(parameters map[string]string) map[string]string {
	settings := map[string]string{}
	var others []string
	for _, match := range optionPattern.FindAllStringSubmatch(parameters["options"], -1) {
		name, value, hasValue := strings.Cut(escapePattern.ReplaceAllString(match[2], "$1"), "=")
		name = strings.ToLower(strings.ReplaceAll(name, "-", "_"))
		if isSetting := match[1] != "" && hasValue; isSetting && isSetPerTransaction(name) {
			settings[name] = value
		} else {
			others = append(others, match[0])
		}
	}

	delete(parameters, "options")
	if len(others) > 0 {
		parameters["options"] = strings.Join(others, " ")
	}
	return settings
}

// escapeString writes text as an SQL string that reads the same whatever standard_conforming_strings is.
func escapeString(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
