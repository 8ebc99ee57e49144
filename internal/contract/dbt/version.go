package dbt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
)

// highestVersion is dbt's default for latest_version: numbers compare as numbers.
func highestVersion(versions []*document.Value) string {
	names := []string{""}
	for _, version := range versions {
		names = append(names, version.Get("v").Word())
	}
	return slices.MaxFunc(names, func(a, b string) int {
		x, errA := strconv.ParseFloat(a, 64)
		y, errB := strconv.ParseFloat(b, 64)
		if errA != nil || errB != nil {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(x, y)
	})
}

// versionColumns applies a version's include, exclude and own columns to the model's.
func versionColumns(base, listed []*document.Value) []*document.Value {
	include := []string{"all"}
	var exclude, restated []string
	var own []*document.Value
	for _, item := range listed {
		if item.Get("include") == nil && item.Get("exclude") == nil {
			own = append(own, item)
			restated = append(restated, item.Get("name").Word())
			continue
		}
		if item.Get("include") != nil {
			include = item.Get("include").Words()
		}
		exclude = append(exclude, item.Get("exclude").Words()...)
	}

	includesAll := containsFold(include, "all") || containsFold(include, "*")
	inherited := slices.DeleteFunc(slices.Clone(base), func(column *document.Value) bool {
		name := column.Get("name").Word()
		included := includesAll || containsFold(include, name)
		return !included || containsFold(exclude, name)
	})
	for i, column := range inherited {
		if containsFold(restated, column.Get("name").Word()) {
			// As in dbt, the version's entry replaces the type and constraints, and the tests of both run.
			inherited[i] = column.Keep(func(e document.Entry) bool { return !e.IsOneOf("data_type", "constraints") })
		}
	}
	return append(inherited, own...)
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}
