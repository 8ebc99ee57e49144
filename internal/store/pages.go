package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

// These reads serve the web pages. Each follows an index, so its time doesn't grow with the store.

// LatestSince returns the last whole outcome of each contract that has run after the run with sequence number seq, and the newest such number.
func (q queries) LatestSince(ctx context.Context, seq int64) (latest map[string]Latest, newest int64, err error) {
	if newest, err = first(collect(ctx, q, whole[int64], `SELECT COALESCE(MAX(seq), 0) FROM runs`)); err != nil || newest == seq {
		return nil, seq, err
	}
	const fewRuns = 50
	if seq == 0 || newest-seq > fewRuns || newest < seq {
		latest, err = q.Latest(ctx)
	} else {
		latest, err = collectByKey(ctx, q, latestColumns, selectLatest+` WHERE suite_key IN (SELECT suite_key FROM outcomes WHERE run_seq > $1)`, seq)
	}
	return latest, newest, err
}

// Outcome is a contract's share of one run.
type Outcome struct {
	At          time.Time
	Status      checks.Status
	Cost, Saved checks.Cost
	// Results are there if they were asked for. Only the newest of each check has its Summary.
	Results []checks.Result

	seq int64
}

// Outcomes returns a contract's last outcomes, newest first.
func (q queries) Outcomes(ctx context.Context, suiteKey string, limit int) ([]Outcome, error) {
	return collect(ctx, q, func(o *Outcome) []any {
		return []any{&o.seq, fromMillis{&o.At}, &o.Status, &o.Cost.Seconds, &o.Cost.Bytes, &o.Saved.Seconds, &o.Saved.Bytes}
	}, `SELECT o.run_seq, r.started_at, o.status, o.query_seconds, o.bytes_billed, o.saved_seconds, o.saved_bytes
		FROM outcomes o JOIN runs r ON r.seq = o.run_seq WHERE o.suite_key = $1 ORDER BY o.run_seq DESC LIMIT $2`, suiteKey, limit)
}

// OutcomesWithResults is Outcomes with each one's results.
func (q queries) OutcomesWithResults(ctx context.Context, suiteKey string, limit int) ([]Outcome, error) {
	outcomes, err := q.Outcomes(ctx, suiteKey, limit)
	if err != nil || len(outcomes) == 0 {
		return nil, err
	}
	type row struct {
		seq        int64
		definition string
		checks.Result
	}
	rows, err := collect(ctx, q, func(r *row) []any { return []any{&r.seq, &r.definition, &r.ID, &r.Status, fromJSON{&r.Evidence}} },
		`SELECT run_seq, definition, check_id, status, evidence FROM results
		WHERE suite_key = $1 AND run_seq IN (SELECT run_seq FROM outcomes WHERE suite_key = $1 AND run_seq >= $2) ORDER BY run_seq DESC, place`, suiteKey, outcomes[len(outcomes)-1].seq)
	bySeq, defined := map[int64][]checks.Result{}, map[string]bool{}
	for i := 0; err == nil && i < len(rows); i++ {
		r := &rows[i]
		if !defined[r.ID] {
			defined[r.ID] = true
			r.Summary, err = first(collect(ctx, q, wholeJSON[checks.Summary], `SELECT summary FROM definitions WHERE digest = $1`, r.definition))
		}
		bySeq[r.seq] = append(bySeq[r.seq], r.Result)
	}
	for i := range outcomes {
		outcomes[i].Results = bySeq[outcomes[i].seq]
	}
	return outcomes, err
}

// OpenIncident is the least that a list needs of one.
type OpenIncident struct {
	ID   string
	rank int
}

// Worst is the worst status among its checks.
func (i OpenIncident) Worst() checks.Status {
	if i.ID == "" {
		return ""
	}
	return checks.Statuses()[min(i.rank, checks.StatusWarn.Rank())]
}

// OpenIncidents returns them all, by their subjects' keys.
func (q queries) OpenIncidents(ctx context.Context) (map[string]OpenIncident, error) {
	return collectByKey(ctx, q, func(i *OpenIncident) []any { return []any{&i.ID, &i.rank} }, `SELECT subject_key, id, worst FROM incidents WHERE resolved_at IS NULL`)
}

// StuckChannels returns those that have refused a message which is still waiting.
func (q queries) StuckChannels(ctx context.Context) ([]string, error) {
	return collect(ctx, q, whole[string], `SELECT DISTINCT channel FROM outbox WHERE state = 'pending' AND attempts > 0 ORDER BY channel`)
}

// DueTimes returns when the jobs with these keys next run.
func (q queries) DueTimes(ctx context.Context, keys []string) (map[string]time.Time, error) {
	wanted, args := among("job_key", keys)
	return collectByKey(ctx, q, func(t *time.Time) []any { return []any{fromMillis{t}} }, `SELECT job_key, due_at FROM schedules WHERE `+wanted, args...)
}
