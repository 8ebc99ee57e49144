package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/store"
)

// trendCharts returns the charts of a contract's page.
func trendCharts(suite *checks.Suite, newestFirst []store.Outcome, zone *time.Location) []chart {
	var lastRun time.Time
	if len(newestFirst) > 0 {
		lastRun = newestFirst[0].At
	}

	failing, examined := rowSeries(suite, newestFirst)
	return []chart{
		failing.draw(lastRun, zone),
		examined.draw(lastRun, zone),
		ageSeries(suite, newestFirst).draw(lastRun, zone),
		costSeries(newestFirst).draw(lastRun, zone),
	}
}

func rowSeries(suite *checks.Suite, newestFirst []store.Outcome) (failing, examined series) {
	const emptyReason = "No run has counted its rows."
	format := func(n float64) string { return humanize.Comma(int64(n)) }
	failing = series{title: "Failing rows", bars: true, format: format, emptyReason: emptyReason}
	examined = series{title: "Row count", format: format, emptyReason: emptyReason}
	if suite.Contract.Window != nil {
		examined.title = "Rows examined"
	}

	for _, outcome := range slices.Backward(newestFirst) {
		failures, rows, isCounted := countRows(outcome.Results)
		if isCounted {
			failing.points = append(failing.points, point{outcome.At, float64(failures)})
			examined.points = append(examined.points, point{outcome.At, float64(rows)})
		}
	}
	return failing, examined
}

// countRows returns the sum of the failures and the largest row count, over the results that counted rows.
func countRows(results []checks.Result) (failures, rows int64, isCounted bool) {
	for _, result := range results {
		if result.Rows == nil {
			continue
		}
		isCounted = true
		rows = max(rows, *result.Rows)
		if result.Failures != nil {
			failures += *result.Failures
		}
	}
	return failures, rows, isCounted
}

func ageSeries(suite *checks.Suite, newestFirst []store.Outcome) series {
	checkID, limit := freshnessLimit(suite)
	ages := series{
		title:       "Data age",
		limit:       limit.Seconds(),
		format:      func(seconds float64) string { return checks.Age(time.Duration(seconds) * time.Second) },
		emptyReason: "No run has found a newest value.",
	}
	if limit == 0 {
		ages.emptyReason = "It promises no freshness."
	}

	for _, outcome := range slices.Backward(newestFirst) {
		for _, result := range outcome.Results {
			if result.ID == checkID && result.AgeSeconds != nil {
				ages.points = append(ages.points, point{outcome.At, float64(*result.AgeSeconds)})
			}
		}
	}
	return ages
}

// freshnessLimit finds the first check that limits the age of the newest value. The limit is zero if there is none.
func freshnessLimit(suite *checks.Suite) (checkID string, limit time.Duration) {
	for _, check := range suite.Checks {
		freshness := check.Clause.Freshness
		if freshness == nil || freshness.Oldest {
			continue
		}
		checkID = check.ID
		limit = cmp.Or(freshness.ErrorAfter, freshness.WarnAfter)
		if limit != 0 {
			break
		}
	}
	return checkID, limit
}

// costSeries is in bytes if any run was billed for bytes or saved some, and otherwise in seconds.
func costSeries(newestFirst []store.Outcome) series {
	costs := series{
		title:       "Cost of a run",
		bars:        true,
		format:      func(seconds float64) string { return checks.Cost{Seconds: seconds}.String() },
		emptyReason: "It has not run yet.",
	}
	inBytes := slices.ContainsFunc(newestFirst, func(o store.Outcome) bool { return o.Cost.Bytes+o.Saved.Bytes > 0 })
	if inBytes {
		costs.format = func(bytes float64) string { return humanize.IBytes(uint64(bytes)) }
	}

	for _, outcome := range slices.Backward(newestFirst) {
		cost := outcome.Cost.Seconds
		if inBytes {
			cost = float64(outcome.Cost.Bytes)
		}
		costs.points = append(costs.points, point{outcome.At, cost})
	}
	return costs
}
