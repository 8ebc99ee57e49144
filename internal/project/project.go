// Package project loads a config and the contracts that it names into suites that are ready to run.
package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/scheduler/cron"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/sqltext"
)

// Project is one consistent reading of the user's files. It never changes once loaded.
type Project struct {
	Config *config.Config
	Runner *runner.Runner
	Suites []*checks.Suite
	// Schedules are by suite key.
	Schedules     map[string]cron.Schedule
	DisabledTests int

	// bare are the resources that promise nothing, and disabled those that are switched off.
	bare     []diff.Item
	disabled []string
	// tables has where each name is built, whether or not it promises anything.
	tables map[string][]location
}

// Load reads a config's contracts. Mistakes go to problems; what could be read is still returned.
func Load(cfg *config.Config, problems *problem.List) *Project {
	return build(cfg, readSources(cfg, false, problems), problems)
}

// LoadOffline reads a config's contracts as if they were all for one warehouse of the
// named platform. With no name, it takes the platform that a manifest was built for, or else fallback.
func LoadOffline(cfg *config.Config, platformName, fallback string, problems *problem.List) (*Project, error) {
	cfg.Sources = slices.Clone(cfg.Sources)
	for i := range cfg.Sources {
		cfg.Sources[i].Warehouse = ""
		cfg.Sources[i].Target.Type = cmp.Or(strings.ToLower(platformName), cfg.Sources[i].Target.Type)
	}
	read, named := readSources(cfg, true, problems), platformName != ""
	for _, source := range read {
		platformName = cmp.Or(platformName, source.adapter)
	}
	platform, err := findPlatform(cmp.Or(platformName, fallback))
	if err != nil && !named && fallback != "" {
		platform, err = findPlatform(fallback)
	}
	if err != nil {
		return nil, cmp.Or(problems.Err(), err)
	}
	for i := range read {
		read[i].Warehouse = platform.Name
	}
	return build(&config.Config{
		Schedule: "@hourly", Zone: time.UTC, Overrides: cfg.Overrides, Alerts: cfg.Alerts, Warehouses: []config.Warehouse{{Name: platform.Name, Platform: platform}},
	}, read, problems), nil
}

// AnyPlatform stands in for the platform of files that name none, where no coverage or SQL is asked for.
const AnyPlatform = "any"

func findPlatform(name string) (warehouse.Platform, error) {
	if name == AnyPlatform {
		return warehouse.CoverageOnly(name, sqltext.Syntax{Backticks: true, DollarQuotes: true}), nil
	}
	var names []string
	for _, platform := range Wiring().Platforms {
		if names = append(names, platform.Name); strings.EqualFold(name, platform.Name) {
			return platform, nil
		}
	}
	if name == "" {
		return warehouse.Platform{}, fmt.Errorf("these files don't say which warehouse they are for; add --platform %s", problem.Hint("", names))
	}
	return warehouse.Platform{}, fmt.Errorf("unknown platform %q %s", name, problem.Hint(name, names))
}

func build(cfg *config.Config, sources []readSource, problems *problem.List) *Project {
	p := &Project{
		Config: cfg, tables: map[string][]location{}, Schedules: map[string]cron.Schedule{},
		Runner: &runner.Runner{Warehouses: map[string]*runner.Warehouse{}, Now: time.Now},
	}
	for _, w := range cfg.Warehouses {
		if w.Platform.Dialect != nil {
			p.Runner.Warehouses[w.Name] = runner.NewWarehouse(w.Name, w.Platform, w.Open, w.Limits, cfg.Redact)
			p.Runner.Warehouses[w.Name].CostPolicy = w.CostPolicy
		}
	}
	applied := make([]bool, len(cfg.Overrides))
	places := map[string]int{}
	for _, source := range sources {
		w := p.Runner.Warehouses[source.Warehouse]
		if w == nil {
			continue
		}
		for _, project := range source.projects {
			p.DisabledTests += project.DisabledTests
			p.disabled = append(p.disabled, project.Disabled...)
		}
		for _, c := range source.contracts {
			p.tables[c.Name] = append(p.tables[c.Name], location{w.Name, w.Platform.Dialect.Path(c.Table).String()})
			c.Samples = source.Samples
			c.OpenAfter = cmp.Or(c.OpenAfter, cfg.Alerts.OpenAfter)
			c.Schedule = cmp.Or(c.Schedule, source.Schedule, cfg.Schedule)
			for i, override := range cfg.Overrides {
				if override.Select.Matches(selector.Subject{Contract: c.Name, Warehouse: w.Name, Group: c.Group, Tags: c.Tags, Owners: c.Owners}) {
					override.Settings.Apply(c)
					applied[i] = true
				}
			}
			if c.Promises() {
				p.add(c, w, places)
			} else {
				p.bare = append(p.bare, diff.Item{Contract: c, Warehouse: w.Name, Dialect: w.Platform.Dialect})
			}
		}
	}
	for i, override := range cfg.Overrides {
		if !applied[i] && problems.Err() == nil {
			problems.Warnf(override.Pos, "this override selects nothing; check its select")
		}
	}
	for _, suite := range p.Suites {
		// Its text was checked when it was read.
		p.Schedules[suite.Key], _ = cron.Parse(suite.Contract.Schedule, cfg.Zone)
	}
	return p
}

// add lists a contract. A second one of the same name for the same table joins the first.
func (p *Project) add(c *contract.Contract, w *runner.Warehouse, places map[string]int) {
	suite := checks.NewSuite(c, w.Name, w.Platform.Dialect)
	i, listed := places[suite.Key]
	if !listed {
		places[suite.Key] = len(p.Suites)
		p.Suites = append(p.Suites, suite)
		return
	}
	merged := *p.Suites[i].Contract
	for _, clause := range c.Clauses {
		clause.Severity = cmp.Or(clause.Severity, c.Severity, contract.Error)
		merged.Clauses = append(slices.Clip(merged.Clauses), clause)
	}
	for _, column := range c.Columns {
		if !slices.ContainsFunc(merged.Columns, column.SameAs) {
			merged.Columns = append(slices.Clip(merged.Columns), column)
		}
	}
	merged.Closed, merged.Personal = merged.Closed || c.Closed, merged.Personal || c.Personal
	merged.Stated, merged.Version, merged.Node, merged.Access = merged.Stated || c.Stated, cmp.Or(merged.Version, c.Version), cmp.Or(merged.Node, c.Node), cmp.Or(merged.Access, c.Access)
	merged.Window, merged.Deprecated = cmp.Or(merged.Window, c.Window), cmp.Or(merged.Deprecated, c.Deprecated)
	merged.Owners, merged.Tags = contract.Union(merged.Owners, c.Owners), contract.Union(merged.Tags, c.Tags)
	p.Suites[i] = checks.NewSuite(&merged, w.Name, w.Platform.Dialect)
}

// Declared returns every resource in the files, with a contract or without.
func (p *Project) Declared() diff.Set {
	set := diff.Set{Disabled: p.disabled}
	for _, suite := range p.Suites {
		set.Items = append(set.Items, diff.Item{Contract: suite.Contract, Warehouse: suite.Warehouse, Dialect: suite.Dialect})
	}
	set.Items = append(set.Items, p.bare...)
	for _, platform := range Wiring().Platforms {
		if w := p.Runner.Warehouses[AnyPlatform]; w != nil && w.Platform.Name == AnyPlatform && platform.Configure != nil {
			set.Synonyms = append(set.Synonyms, platform.Dialect)
		}
	}
	return set
}

// Subjects returns the key of everything in the project that can have an incident.
func (p *Project) Subjects() map[string]bool {
	keys := map[string]bool{incident.ConfigKey: true}
	for _, suite := range p.Suites {
		keys[suite.Key], keys[incident.WarehouseKey(suite.Warehouse)], keys[incident.BudgetKey(suite.Warehouse)] = true, true, true
	}
	return keys
}

// Desk returns the project's rules for incidents.
func (p *Project) Desk() *service.Recorder {
	desk := &service.Recorder{Router: p.Config.Alerts.Router, RemindEvery: p.Config.Alerts.RemindEvery}
	for name, channel := range p.Config.Alerts.Channels {
		if channel.IsPager {
			desk.Pagers = append(desk.Pagers, name)
		}
	}
	return desk
}

// Without drops the contracts that come from files with errors, which may have been read only in part.
func (p *Project) Without(errs problem.Errors) {
	p.Suites = slices.DeleteFunc(p.Suites, func(s *checks.Suite) bool { return errs.Touch(s.Contract.Pos.File) })
}

// With returns a copy that also has the contracts which are new in next, so that one broken file doesn't hold up all the others.
func (p *Project) With(next *Project) *Project {
	with, known := *p, p.Subjects()
	with.Suites, with.Schedules = slices.Clone(p.Suites), maps.Clone(p.Schedules)
	for _, suite := range next.Suites {
		w := p.Runner.Warehouses[suite.Warehouse]
		if !known[suite.Key] && w != nil && w.Platform.Name == next.Runner.Warehouses[suite.Warehouse].Platform.Name {
			with.Suites, with.Schedules[suite.Key] = append(with.Suites, suite), next.Schedules[suite.Key]
		}
	}
	return &with
}

// Part is the checks of a suite that share a schedule.
type Part struct {
	Key      string
	Suite    *checks.Suite
	Schedule cron.Schedule
}

// Parts splits off the rules that have a schedule of their own. The first part has the suite's key and schedule.
func (p *Project) Parts(suite *checks.Suite) []Part {
	own := func(c checks.Check) string {
		if c.Clause.Schedule == suite.Contract.Schedule {
			return ""
		}
		return c.Clause.Schedule
	}
	var texts []string
	for _, check := range suite.Checks {
		texts = contract.Union(texts, []string{own(check)})
	}
	parts := []Part{{suite.Key, suite, p.Schedules[suite.Key]}}
	for _, text := range texts[1:] {
		parsed, _ := cron.Parse(text, p.Config.Zone)
		parts = append(parts, Part{suite.Key + " " + text, suite.Only(func(c checks.Check) bool { return own(c) == text }), parsed})
		parts[0].Suite = suite.Only(func(c checks.Check) bool { return own(c) == "" })
	}
	return parts
}
