package store

import (
	"context"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

// Run is one pass over some contracts.
type Run struct {
	ID string `json:"id"`
	// Trigger says what started the run, such as "schedule" or "cli".
	Trigger    string        `json:"trigger"`
	StartedAt  time.Time     `json:"started_at"`
	FinishedAt time.Time     `json:"finished_at"`
	Contracts  int           `json:"contracts"`
	Counts     checks.Tally  `json:"counts"`
	Verdict    checks.Status `json:"verdict"`
	checks.Usage
	// DueAt is a scheduled run's slot.
	DueAt time.Time `json:"due_at,omitzero"`
	// Missed counts the later slots that passed before the run could start, as in downtime.
	Missed int `json:"missed,omitempty"`
}

// HasRun reports whether a run is stored, so that a write which may have got through can be tried again.
func (q queries) HasRun(ctx context.Context, id string) (bool, error) {
	found, err := collect(ctx, q, oneColumn[string], `SELECT id FROM runs WHERE id = $1`, id)
	return len(found) > 0, err
}

// Runs returns the newest runs first. With contracts, it returns only the runs that checked one of them.
func (q queries) Runs(ctx context.Context, contracts []string, limit, offset int) ([]Run, error) {
	if len(contracts) == 0 {
		const query = `SELECT summary FROM runs ORDER BY seq DESC LIMIT $1 OFFSET $2`
		return collect(ctx, q, jsonColumn[Run], query, limit, offset)
	}

	wanted, args := inList(q, "contract", contracts, limit, offset)
	query := `SELECT summary FROM runs WHERE seq IN (
		SELECT DISTINCT run_seq FROM outcomes WHERE ` + wanted + ` ORDER BY run_seq DESC LIMIT $1 OFFSET $2)
		ORDER BY seq DESC`
	return collect(ctx, q, jsonColumn[Run], query, args...)
}

// Run returns one run.
func (q queries) Run(ctx context.Context, id string) (Run, error) {
	return first(collect(ctx, q, jsonColumn[Run], `SELECT summary FROM runs WHERE id = $1`, id))
}

// ResultFilter narrows a run's results. An empty list allows anything.
type ResultFilter struct {
	Contracts []string
	Statuses  []checks.Status
}

// Results returns a run's results in their original order.
func (q queries) Results(ctx context.Context, runID string, filter ResultFilter) ([]checks.Result, error) {
	contracts, args := inList(q, "o.contract", filter.Contracts, runID)
	statuses, args := inList(q, "r.status", statusNames(filter.Statuses), args...)
	query := `SELECT d.summary, r.status, r.evidence
		FROM outcomes o
		JOIN results r ON r.run_seq = o.run_seq AND r.suite_key = o.suite_key
		JOIN definitions d ON d.digest = r.definition
		WHERE o.run_seq = (SELECT seq FROM runs WHERE id = $1) AND ` + contracts + ` AND ` + statuses + `
		ORDER BY o.place, r.place`
	columns := func(r *checks.Result) []any { return []any{fromJSON{&r.Summary}, &r.Status, fromJSON{&r.Evidence}} }
	return collect(ctx, q, columns, query, args...)
}

func statusNames(statuses []checks.Status) []string {
	names := make([]string, len(statuses))
	for i, status := range statuses {
		names[i] = string(status)
	}
	return names
}

// ContractNames lists every contract that has results.
func (q queries) ContractNames(ctx context.Context) ([]string, error) {
	// The query steps from name to name through the index, where DISTINCT would read the whole index.
	names, err := collect(ctx, q, oneColumn[string], `WITH RECURSIVE names (name) AS (
		SELECT MIN(contract) FROM outcomes
		UNION ALL SELECT (SELECT MIN(contract) FROM outcomes WHERE contract > name) FROM names WHERE name IS NOT NULL)
		SELECT name FROM names WHERE name IS NOT NULL`)
	slices.Sort(names)
	return names, err
}

// Latest is a contract's last whole outcome.
type Latest struct {
	RunID      string        `json:"run"`
	FinishedAt time.Time     `json:"finished_at"`
	Status     checks.Status `json:"status"`
	// ContractHash is the hash of the suite that ran. It is empty if unknown.
	ContractHash string `json:"-"`
}

// Latest returns each contract's last whole outcome, by suite key.
func (q queries) Latest(ctx context.Context) (map[string]Latest, error) {
	return collectByKey(ctx, q, latestColumns, selectLatest)
}

const selectLatest = `SELECT suite_key, run_id, finished_at, status, edition FROM latest`

func latestColumns(l *Latest) []any {
	return []any{&l.RunID, fromMillis{&l.FinishedAt}, &l.Status, &l.ContractHash}
}
