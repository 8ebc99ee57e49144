package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/store"
)

func charts(suite *checks.Suite, newestFirst []store.Outcome, zone *time.Location) []chart {
	var freshness checks.Check
	var limit time.Duration
	for _, check := range suite.Checks {
		if f := check.Clause.Freshness; f != nil && !f.Oldest && limit == 0 {
			freshness, limit = check, cmp.Or(f.ErrorAfter, f.WarnAfter)
		}
	}
	inBytes := slices.ContainsFunc(newestFirst, func(o store.Outcome) bool { return o.Cost.Bytes+o.Saved.Bytes > 0 })
	var failing, rows, ages, costs []point
	for _, outcome := range slices.Backward(newestFirst) {
		var failures, examined int64
		counted := false
		for _, r := range outcome.Results {
			if r.Rows != nil {
				counted, examined, failures = true, max(examined, *r.Rows), failures+*cmp.Or(r.Failures, new(int64))
			}
			if r.ID == freshness.ID && r.AgeSeconds != nil {
				ages = append(ages, point{outcome.At, float64(*r.AgeSeconds)})
			}
		}
		if counted {
			failing, rows = append(failing, point{outcome.At, float64(failures)}), append(rows, point{outcome.At, float64(examined)})
		}
		if costs = append(costs, point{outcome.At, outcome.Cost.Seconds}); inBytes {
			costs[len(costs)-1].value = float64(outcome.Cost.Bytes)
		}
	}
	whole := func(n float64) string { return humanize.Comma(int64(n)) }
	cost := func(n float64) string { return checks.Cost{Seconds: n}.String() }
	if inBytes {
		cost = func(n float64) string { return humanize.IBytes(uint64(n)) }
	}
	const uncounted = "No run has counted its rows."
	rowsTitle, ageEmpty := "Row count", "No run has found a newest value."
	if suite.Contract.Window != nil {
		rowsTitle = "Rows examined"
	}
	if limit == 0 {
		ageEmpty = "It promises no freshness."
	}
	var newest time.Time
	if len(newestFirst) > 0 {
		newest = newestFirst[0].At
	}
	return []chart{
		chart{Title: "Failing rows", Bars: true, Empty: uncounted}.draw(failing, 0, newest.In(zone), whole),
		chart{Title: rowsTitle, Empty: uncounted}.draw(rows, 0, newest.In(zone), whole),
		chart{Title: "Data age", Empty: ageEmpty}.draw(ages, limit.Seconds(), newest.In(zone), func(n float64) string { return checks.Age(time.Duration(n) * time.Second) }),
		chart{Title: "Cost of a run", Bars: true, Empty: "It has not run yet."}.draw(costs, 0, newest.In(zone), cost),
	}
}
