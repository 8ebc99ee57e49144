package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/warehouse"
)

// FindProfiles returns the profiles.yml that dbt would use from a project's folder, or "".
func FindProfiles(dir string) string {
	home, _ := os.UserHomeDir()
	for _, candidate := range []string{os.Getenv("DBT_PROFILES_DIR"), dir, filepath.Join(home, ".dbt")} {
		path := filepath.Join(candidate, "profiles.yml")
		if _, err := os.Stat(path); candidate != "" && err == nil {
			return path
		}
	}
	return ""
}

// withProfile returns a warehouse's entry with the connection of its dbt_profile beneath its own keys.
func (c *Config) withProfile(entry *document.Value, platforms []warehouse.Platform, problems *problem.List) (*document.Value, dbt.Target) {
	name, wanted, dir := entry.Get("dbt_profile"), entry.Get("target").Word(), entry.Get("profiles_dir").Word()
	if !name.IsSet() {
		return entry, dbt.Target{Name: wanted}
	}
	path := FindProfiles(filepath.Dir(c.Path))
	if dir != "" {
		path = filepath.Join(c.resolve(dir), "profiles.yml")
	}
	if path == "" {
		name.Errorf("there is no profiles.yml beside this file, in $DBT_PROFILES_DIR or in ~/.dbt; say where it is with profiles_dir")
		return nil, dbt.Target{}
	}
	file, ok := document.ReadYAML(path, problems)
	jinja := dbt.Jinja{Target: dbt.Target{Env: func(name string) (string, bool, error) { value, found := os.LookupEnv(name); return value, found, nil }}}
	text := func(v *document.Value) string {
		rendered, err := jinja.Render(v.Text())
		if err == nil {
			return rendered
		}
		if c.needs.Warehouses {
			v.Errorf("cannot work out this value: %v", err)
		}
		return ""
	}
	profile := file.Get(name.Word())
	wanted = cmp.Or(wanted, os.Getenv("DBT_TARGET"), text(profile.Get("target")), "default")
	output := profile.Get("outputs").Get(wanted)
	if !output.IsMapping() {
		if ok {
			name.Errorf("%s has no profile %q with a target %q; check both names", path, name.Written(), wanted)
		}
		return nil, dbt.Target{}
	}
	get := func(keys ...string) string { return text(document.First(each(output, keys)...)) }
	target := dbt.Target{Name: wanted, Type: strings.ToLower(get("type")), Home: contract.Table{
		Database: contract.ParseName(get("database", "dbname", "project")),
		// Only DuckDB's profile may leave the schema out.
		Schema: contract.ParseName(cmp.Or(get("schema", "dataset"), "main")),
	}}
	keys := map[string]any{}
	if i := slices.IndexFunc(platforms, func(p warehouse.Platform) bool { return p.Name == target.Type && p.FromProfile != nil }); i >= 0 {
		var err error
		if keys, err = platforms[i].FromProfile(get); err != nil {
			output.Errorf("%v", err)
			return nil, target
		}
	}
	keys["type"] = target.Type
	maps.DeleteFunc(keys, func(_ string, value any) bool { return value == "" })
	connection := document.FromGo(keys, output.Pos, problems)
	if !c.needs.Warehouses {
		// Its variables may be unset, and nothing will connect.
		return connection.Place(output.Pos, &problem.List{}), target
	}
	own := entry.Keep(func(e document.Entry) bool { return !e.IsOneOf("dbt_profile", "target", "profiles_dir") })
	return document.Overlay(connection, own), target
}

func each(v *document.Value, keys []string) (values []*document.Value) {
	for _, key := range keys {
		values = append(values, v.Get(key))
	}
	return values
}
