package store

import (
	"context"
	"time"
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
	const query = `SELECT suite_key, runs, passed FROM tables JOIN (
		SELECT table_id, COUNT(*) AS runs, COUNT(CASE WHEN status IN ('pass', 'enforced') THEN 1 END) AS passed
		FROM readings WHERE run_seq IN (SELECT seq FROM runs WHERE started_at >= $1) AND status <> 'untestable'
		GROUP BY table_id) AS counts ON table_id = id`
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
