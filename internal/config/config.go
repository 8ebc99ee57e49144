// Package config reads contractd.yaml strictly: every mistake is reported, with its place.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/warehouse"
)

// Config is a decoded contractd.yaml.
type Config struct {
	Path       string
	Store      string
	Schedule   string
	Zone       *time.Location
	Warehouses []Warehouse
	Sources    []Source
	Overrides  []Override
	Alerts     Alerts
	Daemon     Daemon

	secrets  []string
	allowEnv []string
	needs    Needs
}

// Source is an entry under contracts.
type Source struct {
	Path      string
	Pos       problem.Pos
	Warehouse string
	// Target has the database and schema of the tables whose files name none.
	Target dbt.Target
	// Server picks among an ODCS file's servers.
	Server    string
	SkipTests bool
	Samples   int
	Schedule  string
	// MayBeEmpty is for one side of a diff, where having nothing is an answer.
	MayBeEmpty bool
}

// Override gives settings to the contracts that it selects.
type Override struct {
	Select   selector.Selector
	Pos      problem.Pos
	Settings contract.Settings
}

// Wiring lists the kinds of warehouse and channel that a config can name.
type Wiring struct {
	Platforms []warehouse.Platform
	Channels  map[string]alert.Configure
}

// Needs says which parts a command uses. A variable that only the others read
// may be unset, so that a CI job needs no pager key to run checks.
type Needs struct {
	Store, Warehouses, Alerts, Daemon bool
	// NoContracts is for the command that writes the first of them.
	NoContracts bool
}

// Everything is what serve needs.
func Everything() Needs { return Needs{Store: true, Warehouses: true, Alerts: true, Daemon: true} }

// Read decodes a config. It returns nil if the file cannot be parsed at all.
func Read(path string, wiring Wiring, needs Needs, problems *problem.List) *Config {
	root, ok := document.ReadYAML(path, problems)
	if !ok {
		return nil
	}
	for _, entry := range root.Entries() {
		needed, optional := map[string]bool{
			"store": needs.Store, "warehouses": needs.Warehouses, "alerts": needs.Alerts, "token": needs.Daemon, "heartbeat": needs.Daemon, "listen": needs.Daemon,
		}[strings.ToLower(entry.Key)]
		entry.Value.Expand(os.LookupEnv, func(v *document.Value, name string) {
			if needed || !optional {
				v.Errorf("the environment variable %s is not set; set it, or write ${%s:-default}", name, name)
			}
		})
	}
	c := &Config{
		Path:     path,
		needs:    needs,
		allowEnv: root.Get("allow_env").Words(),
		Schedule: cmp.Or(contract.ReadSchedule(root.Get("schedule")), "@hourly"),
		Zone:     root.Get("timezone").Zone(time.UTC),
	}
	for _, code := range root.Get("ignore_warnings").OneOrMany() {
		if err := problems.Ignore(code.Word()); err != nil {
			code.Errorf("%v", err)
		}
	}
	c.readStore(root.Get("store"))
	c.readWarehouses(root.Require("warehouses", "name at least one, such as warehouses: {main: {type: duckdb, path: shop.duckdb}}"), wiring.Platforms, problems)
	if !needs.NoContracts {
		root.Require("contracts", "list at least one path, such as contracts: [{path: target/manifest.json}]")
	}
	c.readSources(root, root.Get("contracts"))
	c.readOverrides(root.Get("overrides"))
	c.readAlerts(root.Get("alerts"), wiring.Channels)
	c.readDaemon(root)
	root.RejectUnknown()
	return c
}

// resolve makes a path relative to the config file.
func (c *Config) resolve(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

func (c *Config) readSources(root, list *document.Value) {
	withTests, samples := root.Get("dbt_tests").Bool(true), root.Get("samples").Int(0, 0, warehouse.MaxRows)
	if list.IsList() && len(list.Items()) == 0 && !c.needs.NoContracts {
		list.Errorf("contracts is empty; list at least one path")
	}
	for _, entry := range list.OneOrMany() {
		// A bare path is short for {path: …}.
		path, fields := entry, (*document.Value)(nil)
		if !entry.IsScalar() {
			path, fields = entry.Require("path", "give a manifest, a contract file, a folder or a glob"), entry
		}
		source := Source{
			Path:      c.resolve(path.Word()),
			Pos:       document.First(path, entry).Pos,
			Warehouse: c.warehouseOf(entry, fields.Get("warehouse")),
			Server:    fields.Get("server").Word(),
			SkipTests: !fields.Get("dbt_tests").Bool(withTests),
			Samples:   fields.Get("samples").Int(samples, 0, warehouse.MaxRows),
			Schedule:  contract.ReadSchedule(fields.Get("schedule")),
		}
		source.Target = c.TargetOf(source.Warehouse)
		t, customSchemas := &source.Target, fields.Get("custom_schemas").Choice("way with custom schemas", "append", "replace")
		t.Home = contract.Table{Database: contract.ParseName(fields.Get("database").Word()), Schema: contract.ParseName(fields.Get("schema").Word())}.Within(t.Home)
		t.Name, t.AppendsSchema, t.ReplacesSchema = cmp.Or(fields.Get("target").Word(), t.Name), customSchemas == "append", customSchemas == "replace"
		if fields.RejectUnknown(); path.Word() != "" {
			c.Sources = append(c.Sources, source)
		}
	}
}

func (c *Config) readOverrides(list *document.Value) {
	for _, entry := range list.Items() {
		selection := readSelector(entry.Require("select", "say which contracts it is for, such as select: tag:hourly"))
		settings := contract.ReadSettings(entry)
		if samples := entry.Get("samples"); samples.IsSet() {
			settings.Samples = new(samples.Int(0, 0, warehouse.MaxRows))
		}
		if selection != nil {
			c.Overrides = append(c.Overrides, Override{Select: selection, Pos: entry.Pos, Settings: settings})
		}
		entry.RejectUnknown()
	}
}

func readSelector(v *document.Value) selector.Selector {
	selection, err := selector.Parse(v.Words()...)
	if err != nil {
		v.Errorf("%v", err)
	}
	return selection
}

func (c *Config) addSecret(secret string) {
	// Hiding a very short one would garble messages, and give it away by the gaps.
	if len(secret) >= 4 {
		c.secrets = append(c.secrets, secret)
	}
}

// Redact hides the config's secrets in text that came from a driver or a receiver.
func (c *Config) Redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}
