package snowflake

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/warehouse"
)

// noneSelected is what Snowsight writes for a setting that has no value.
const noneSelected = "<none selected>"

// addConnection gives an entry the keys of the connection that it names, where it has none of its own.
// It reports whether the entry is now whole.
func addConnection(settings warehouse.Settings) bool {
	name := settings.Get("connection")
	file := settings.Get("connections_file")
	if !name.IsSet() {
		if file.IsSet() {
			file.Errorf("say which connection of this file to use, such as connection: default")
		}
		return !file.IsSet()
	}
	if name.HasUnset() || file.HasUnset() {
		return false
	}

	path := findConnectionsFile()
	if file.Word() != "" {
		path = settings.Path(file.Word())
	}
	if path == "" {
		name.Errorf("there is no connections.toml or config.toml in %s; say where it is with connections_file",
			connectionsDir())
		return false
	}

	keys, err := readConnection(path, name.Word())
	if err != nil {
		name.Errorf("%s", err.Error())
		return false
	}
	settings.AddDefaults(keys, name.Pos)
	return true
}

// connectionsDir is where Snowflake's own tools look.
func connectionsDir() string {
	if dir := os.Getenv("SNOWFLAKE_HOME"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir()
	if dir := filepath.Join(home, ".snowflake"); exists(dir) {
		return dir
	}
	configDir, _ := os.UserConfigDir()
	return filepath.Join(configDir, "snowflake")
}

// findConnectionsFile returns "" if there is none.
func findConnectionsFile() string {
	for _, name := range []string{"connections.toml", "config.toml"} {
		if path := filepath.Join(connectionsDir(), name); exists(path) {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readConnection returns a connection as the keys of a config entry.
func readConnection(path, name string) (map[string]any, error) {
	connections, err := readConnections(path)
	if err != nil {
		return nil, err
	}
	connection, err := pickConnection(connections, name)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}

	keys, err := connectionKeys(connection)
	if err != nil {
		return nil, fmt.Errorf("%s, connection %q: %w", path, name, err)
	}
	return keys, nil
}

// readConnections returns a file's connections by name. The Snowflake CLI keeps its own in a table of that name.
func readConnections(path string) (map[string]map[string]any, error) {
	problems := &problem.List{}
	text, ok := document.ReadFile(path, document.MaxYAMLSize, problems)
	if !ok {
		return nil, problems.Err()
	}

	var file map[string]any
	if err := toml.Unmarshal(text, &file); err != nil {
		// The parser's message may quote a password.
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, fmt.Errorf("%s:%d: this is not valid TOML; "+
			"write each key once, as key = 'value' in straight quotes", path, syntax.Position.Line)
	}

	connections := tablesOf(file)
	if nested := tablesOf(connections["connections"]); len(nested) > 0 {
		delete(connections, "connections")
		maps.Copy(connections, nested)
	}
	return connections, nil
}

func tablesOf(parent map[string]any) map[string]map[string]any {
	tables := map[string]map[string]any{}
	for name, value := range parent {
		if table, ok := value.(map[string]any); ok {
			tables[name] = table
		}
	}
	return tables
}

// pickConnection takes a name in another letter case if only one connection has it.
func pickConnection(connections map[string]map[string]any, name string) (map[string]any, error) {
	if connection, ok := connections[name]; ok {
		return connection, nil
	}

	names := slices.Sorted(maps.Keys(connections))
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.EqualFold(other, name) })
	switch {
	case len(alike) == 1:
		return connections[alike[0]], nil
	case len(names) == 0:
		return nil, fmt.Errorf("has no connections; start one with [%s]", name)
	}
	return nil, fmt.Errorf("has no connection %q %s", name, problem.Hint(name, names))
}

func connectionKeys(connection map[string]any) (map[string]any, error) {
	values := map[string]string{}
	for key, value := range connection {
		if _, isRepeated := values[plainKey(key)]; isRepeated {
			return nil, fmt.Errorf("%s is there in two spellings; keep one", plainKey(key))
		}
		values[plainKey(key)] = fmt.Sprint(value)
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == noneSelected })

	get := func(names ...string) string {
		for _, name := range names {
			if value := values[plainKey(name)]; value != "" {
				return value
			}
		}
		return ""
	}
	keys, err := translateKeys(get)
	if err != nil {
		return nil, err
	}
	if account := get("account"); get("region") != "" && account != "" && !strings.Contains(account, ".") {
		keys["account"] = account + "." + get("region")
	}
	maps.DeleteFunc(keys, func(_ string, value any) bool { return value == "" })
	return keys, nil
}

// plainKey gives one spelling to private_key_file and privateKeyFile, as Snowflake's drivers differ.
func plainKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }
