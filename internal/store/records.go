package store

import (
	"context"
	"maps"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

// Record is how a contract has fared over a period.
type Record struct {
	// Runs leaves out those that could test nothing.
	Runs, Passed int
	// Open counts incidents, and Resolved has how long each of the others lasted.
	Open     int
	Resolved []time.Duration
}

// Records returns each contract's record since a time, by suite key.
func (q queries) Records(ctx context.Context, since time.Time) (map[string]Record, error) {
	records, err := collectByKey(ctx, q, func(r *Record) []any { return []any{&r.Runs, &r.Passed} },
		`SELECT suite_key, COUNT(*), COUNT(CASE WHEN status IN ('pass', 'enforced') THEN 1 END) FROM outcomes
		WHERE run_seq IN (SELECT seq FROM runs WHERE started_at >= $1) AND status <> 'untestable' GROUP BY suite_key`, since.UnixMilli())
	if err != nil {
		return nil, err
	}
	type spell struct {
		key              string
		opened, resolved time.Time
	}
	spells, err := collect(ctx, q, func(s *spell) []any { return []any{&s.key, fromMillis{&s.opened}, fromMillis{&s.resolved}} },
		`SELECT subject_key, opened_at, resolved_at FROM incidents WHERE resolved_at IS NULL OR resolved_at >= $1`, since.UnixMilli())
	for _, s := range spells {
		record := records[s.key]
		if s.resolved.IsZero() {
			record.Open++
		} else {
			record.Resolved = append(record.Resolved, s.resolved.Sub(s.opened))
		}
		records[s.key] = record
	}
	return records, err
}

// Coverage returns who kept each promise when that was last known, by check id. A check that errs shows nothing of the catalog.
func (q queries) Coverage(ctx context.Context) (map[string]checks.Coverage, error) {
	read := func(run string) (map[string]checks.Coverage, error) {
		return collectByKey(ctx, q, func(c *checks.Coverage) []any { return []any{fromJSON{&struct{ Coverage *checks.Coverage }{c}}} },
			`SELECT r.check_id, d.summary FROM latest l CROSS JOIN results r CROSS JOIN definitions d
			WHERE r.suite_key = l.suite_key AND d.digest = r.definition AND r.status <> 'error' AND `+run)
	}
	coverage, err := read(`l.status = 'error' AND r.run_seq = (SELECT run_seq FROM outcomes WHERE suite_key = l.suite_key AND status <> 'error' ORDER BY run_seq DESC LIMIT 1)`)
	if err != nil {
		return nil, err
	}
	newest, err := read(`r.run_seq = (SELECT seq FROM runs WHERE id = l.run_id)`)
	maps.Copy(coverage, newest)
	return coverage, err
}
