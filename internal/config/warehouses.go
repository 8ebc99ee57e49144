package config

import (
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/warehouse"
)

// Warehouse is an entry under warehouses. Its Platform is zero if the type was wrong.
type Warehouse struct {
	Name       string
	Platform   warehouse.Platform
	Limits     warehouse.Limits
	Open       warehouse.Opener
	CostPolicy runner.CostPolicy
	// Target is what its dbt profile says, if it has one.
	Target dbt.Target
}

func (c *Config) readWarehouses(entries *document.Value, platforms []warehouse.Platform, problems *problem.List) {
	var types []string
	for _, platform := range platforms {
		types = append(types, platform.Name)
	}
	if entries.IsMapping() && len(entries.Entries()) == 0 {
		entries.Errorf("warehouses is empty; name at least one")
	}
	for _, entry := range entries.Entries() {
		v, target := c.withProfile(entry.Value, platforms, problems)
		w := Warehouse{Name: entry.Key, Target: target, Limits: warehouse.Limits{
			Timeout:     v.Get("timeout").Duration(5 * time.Minute),
			LockTimeout: v.Get("lock_timeout").Duration(10 * time.Second),
			Concurrency: v.Get("concurrency").Int(4, 1, 64),
		}}
		kind := v.Require("type", "say which kind of warehouse it is, such as type: postgres")
		if i := slices.Index(types, kind.Choice("warehouse type", types...)); i >= 0 && platforms[i].Configure == nil {
			kind.Errorf("%s is not supported yet as a warehouse; contractd plan --platform %[1]s shows what it would enforce", types[i])
		} else if i >= 0 {
			w.Platform, w.Target.Type = platforms[i], types[i]
			w.Open = w.Platform.Configure(warehouse.Settings{Value: v, Limits: w.Limits, Path: c.resolve, Secret: c.addSecret})
			w.CostPolicy = c.readThrift(v, w.Platform)
			v.RejectUnknown()
		}
		c.Warehouses = append(c.Warehouses, w)
	}
}

func (c *Config) readThrift(v *document.Value, platform warehouse.Platform) runner.CostPolicy {
	thrift := runner.CostPolicy{Zone: c.Zone, ReuseFor: v.Get("full_every").Duration(24 * time.Hour)}
	if reuse := v.Get("reuse"); !reuse.Bool(platform.Versions == warehouse.DocumentedVersions) {
		thrift.ReuseFor = 0
	} else if platform.Versions == warehouse.NoVersions {
		reuse.Errorf("nothing on %s proves a table unchanged, so no result can be reused; remove reuse, and use a window to read less", platform.Name)
	}
	budget := v.Get("daily_budget")
	length, isTime := document.ParseDuration(budget.Word())
	size, err := humanize.ParseBytes(budget.Word())
	switch {
	case !budget.IsScalar():
	case !platform.BillsBytes && isTime:
		thrift.Budget.Seconds = length.Seconds()
	case !platform.BillsBytes:
		budget.Errorf("%q is not a length of query time, which is what %s's budget is in; write it like 30m", budget.Written(), platform.Name)
	case err != nil || isTime || size == 0 || size > math.MaxInt64/2:
		budget.Errorf("%q is not a number of bytes, which is what %s's budget is in; write it like 500GiB", budget.Written(), platform.Name)
	default:
		thrift.Budget.Bytes = int64(size)
	}
	return thrift
}

// TargetOf returns the dbt target of the named warehouse.
func (c *Config) TargetOf(name string) dbt.Target {
	if i := slices.IndexFunc(c.Warehouses, func(w Warehouse) bool { return w.Name == name }); i >= 0 {
		return c.Warehouses[i].Target
	}
	return dbt.Target{}
}

// warehouseOf returns the warehouse that an entry names, or the only one.
func (c *Config) warehouseOf(entry, named *document.Value) string {
	var names []string
	for _, w := range c.Warehouses {
		names = append(names, w.Name)
	}
	switch {
	case len(names) == 0:
		return ""
	case named.IsSet():
		return named.Choice("warehouse", names...)
	case len(names) > 1:
		entry.Errorf("there are several warehouses, so say which one this is for, such as warehouse: %s", names[0])
		return ""
	}
	return names[0]
}
