package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

// These reads serve the web pages. Each follows an index, so its time doesn't grow with the store.

// LatestSince returns the last whole outcome of each contract that has run after the run with sequence number seq,
// and the newest run's sequence number. It may return other contracts' outcomes too.
func (q queries) LatestSince(ctx context.Context, seq int64) (latest map[string]Latest, newest int64, err error) {
	newest, err = first(collect(ctx, q, oneColumn[int64], `SELECT COALESCE(MAX(seq), 0) FROM runs`))
	if err != nil || newest == seq {
		return nil, seq, err
	}

	const maxRunsBehind = 50
	readAll := seq == 0 || newest-seq > maxRunsBehind || newest < seq
	if readAll {
		latest, err = q.Latest(ctx)
		return latest, newest, err
	}

	const query = selectLatest + ` WHERE suite_key IN (SELECT suite_key FROM outcomes WHERE run_seq > $1)`
	latest, err = collectByKey(ctx, q, latestColumns, query, seq)
	return latest, newest, err
}

// Outcome is a contract's share of one run.
type Outcome struct {
	At     time.Time
	Status checks.Status
	Cost   checks.Cost
	Saved  checks.Cost
	// Results is set only by OutcomesWithResults. Only each check's newest result has its Summary.
	Results []checks.Result

	seq int64
}

// Outcomes returns a contract's last outcomes, newest first.
func (q queries) Outcomes(ctx context.Context, suiteKey string, limit int) ([]Outcome, error) {
	const query = `SELECT o.run_seq, r.started_at, o.status,
			o.query_seconds, o.bytes_billed, o.saved_seconds, o.saved_bytes
		FROM outcomes o JOIN runs r ON r.seq = o.run_seq
		WHERE o.suite_key = $1 ORDER BY o.run_seq DESC LIMIT $2`
	columns := func(o *Outcome) []any {
		return []any{
			&o.seq, fromMillis{&o.At}, &o.Status,
			&o.Cost.Seconds, &o.Cost.Bytes, &o.Saved.Seconds, &o.Saved.Bytes,
		}
	}
	return collect(ctx, q, columns, query, suiteKey, limit)
}

// OutcomesWithResults is Outcomes with each outcome's results.
func (q queries) OutcomesWithResults(ctx context.Context, suiteKey string, limit int) ([]Outcome, error) {
	outcomes, err := q.Outcomes(ctx, suiteKey, limit)
	if err != nil || len(outcomes) == 0 {
		return nil, err
	}

	oldest := outcomes[len(outcomes)-1]
	results, err := q.resultsByRun(ctx, suiteKey, oldest.seq)
	if err != nil {
		return nil, err
	}
	for i := range outcomes {
		outcomes[i].Results = results[outcomes[i].seq]
	}
	return outcomes, nil
}

// resultsByRun returns a contract's results from the run fromSeq onwards, by the run's sequence number.
func (q queries) resultsByRun(ctx context.Context, suiteKey string, fromSeq int64) (map[int64][]checks.Result, error) {
	type resultRow struct {
		seq    int64
		digest string
		checks.Result
	}
	const query = `SELECT run_seq, definition, check_id, status, evidence FROM results
		WHERE suite_key = $1 AND run_seq IN (SELECT run_seq FROM outcomes WHERE suite_key = $1 AND run_seq >= $2)
		ORDER BY run_seq DESC, place`
	columns := func(r *resultRow) []any { return []any{&r.seq, &r.digest, &r.ID, &r.Status, fromJSON{&r.Evidence}} }
	rows, err := collect(ctx, q, columns, query, suiteKey, fromSeq)
	if err != nil {
		return nil, err
	}

	const selectSummary = `SELECT summary FROM definitions WHERE digest = $1`
	results := map[int64][]checks.Result{}
	hasSummary := map[string]bool{}
	for _, row := range rows {
		if !hasSummary[row.ID] {
			hasSummary[row.ID] = true
			row.Summary, err = first(collect(ctx, q, jsonColumn[checks.Summary], selectSummary, row.digest))
			if err != nil {
				return nil, err
			}
		}
		results[row.seq] = append(results[row.seq], row.Result)
	}
	return results, nil
}

// OpenIncident is as much of an open incident as a list needs. The zero value means no incident.
type OpenIncident struct {
	ID   string
	rank int
}

// Worst returns the worst status among the incident's checks, or "" if there is no incident.
func (i OpenIncident) Worst() checks.Status {
	if i.ID == "" {
		return ""
	}
	return checks.Statuses()[min(i.rank, checks.StatusWarn.Rank())]
}

// OpenIncidents returns every open incident, by its subject's key.
func (q queries) OpenIncidents(ctx context.Context) (map[string]OpenIncident, error) {
	columns := func(i *OpenIncident) []any { return []any{&i.ID, &i.rank} }
	return collectByKey(ctx, q, columns, `SELECT subject_key, id, worst FROM incidents WHERE resolved_at IS NULL`)
}

// StuckChannels returns the channels that have refused a message which is still waiting.
func (q queries) StuckChannels(ctx context.Context) ([]string, error) {
	const query = `SELECT DISTINCT channel FROM outbox WHERE state = 'pending' AND attempts > 0 ORDER BY channel`
	return collect(ctx, q, oneColumn[string], query)
}

// DueTimes returns when the jobs with these keys next run.
func (q queries) DueTimes(ctx context.Context, keys []string) (map[string]time.Time, error) {
	wanted, args := inList(q, "job_key", keys)
	columns := func(due *time.Time) []any { return []any{fromMillis{due}} }
	return collectByKey(ctx, q, columns, `SELECT job_key, due_at FROM schedules WHERE `+wanted, args...)
}
