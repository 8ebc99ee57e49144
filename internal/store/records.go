package store

import (
	"context"
	"maps"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

// Record is how a contract has fared over a period.
type Record struct {
	// Runs leaves out the runs that could test nothing.
	Runs   int
	Passed int
	// Open counts the open incidents.
	Open int
	// Resolved has how long each resolved incident lasted.
	Resolved []time.Duration
}

// Records returns each contract's record since a time, by suite key.
func (q queries) Records(ctx context.Context, since time.Time) (map[string]Record, error) {
	const query = `SELECT suite_key, COUNT(*), COUNT(CASE WHEN status IN ('pass', 'enforced') THEN 1 END) FROM outcomes
		WHERE run_seq IN (SELECT seq FROM runs WHERE started_at >= $1) AND status <> 'untestable' GROUP BY suite_key`
	columns := func(r *Record) []any { return []any{&r.Runs, &r.Passed} }
	records, err := collectByKey(ctx, q, columns, query, since.UnixMilli())
	if err != nil {
		return nil, err
	}

	periods, err := q.incidentPeriods(ctx, since)
	for _, period := range periods {
		record := records[period.key]
		if period.resolved.IsZero() {
			record.Open++
		} else {
			record.Resolved = append(record.Resolved, period.resolved.Sub(period.opened))
		}
		records[period.key] = record
	}
	return records, err
}

// incidentPeriod is the time for which an incident was open.
type incidentPeriod struct {
	key    string
	opened time.Time
	// resolved is zero while the incident is open.
	resolved time.Time
}

func (q queries) incidentPeriods(ctx context.Context, since time.Time) ([]incidentPeriod, error) {
	const query = `SELECT subject_key, opened_at, resolved_at FROM incidents
		WHERE resolved_at IS NULL OR resolved_at >= $1`
	columns := func(p *incidentPeriod) []any { return []any{&p.key, fromMillis{&p.opened}, fromMillis{&p.resolved}} }
	return collect(ctx, q, columns, query, since.UnixMilli())
}

// Coverage returns each check's last known coverage, by check id. A result with an error says nothing about the
// catalog, so such a check keeps the coverage from its contract's last run without an error.
func (q queries) Coverage(ctx context.Context) (map[string]checks.Coverage, error) {
	const lastRunWithoutError = `l.status = 'error' AND r.run_seq = (SELECT run_seq FROM outcomes
		WHERE suite_key = l.suite_key AND status <> 'error' ORDER BY run_seq DESC LIMIT 1)`
	coverage, err := q.coverageIn(ctx, lastRunWithoutError)
	if err != nil {
		return nil, err
	}

	const latestRun = `r.run_seq = (SELECT seq FROM runs WHERE id = l.run_id)`
	newest, err := q.coverageIn(ctx, latestRun)
	maps.Copy(coverage, newest)
	return coverage, err
}

// coverageIn reads the coverage from the run that runCondition picks for each contract.
func (q queries) coverageIn(ctx context.Context, runCondition string) (map[string]checks.Coverage, error) {
	query := `SELECT r.check_id, d.summary FROM latest l CROSS JOIN results r CROSS JOIN definitions d
		WHERE r.suite_key = l.suite_key AND d.digest = r.definition AND r.status <> 'error' AND ` + runCondition
	columns := func(coverage *checks.Coverage) []any {
		// Only this one field of the summary is decoded.
		summary := struct{ Coverage *checks.Coverage }{coverage}
		return []any{fromJSON{&summary}}
	}
	return collectByKey(ctx, q, columns, query)
}
