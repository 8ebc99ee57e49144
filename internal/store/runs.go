package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// Run is one pass over some contracts.
type Run struct {
	ID string `json:"id"`
	// Trigger says what started it, such as "schedule" or "cli".
	Trigger    string        `json:"trigger"`
	StartedAt  time.Time     `json:"started_at"`
	FinishedAt time.Time     `json:"finished_at"`
	Contracts  int           `json:"contracts"`
	Counts     checks.Tally  `json:"counts"`
	Verdict    checks.Status `json:"verdict"`
	checks.Usage
	// DueAt is a scheduled run's slot. Missed counts the later slots that passed before it could start, as in downtime.
	DueAt  time.Time `json:"due_at,omitzero"`
	Missed int       `json:"missed,omitempty"`
}

// HasRun reports whether a run is stored, so that a write which may have got through can be tried again.
func (q queries) HasRun(ctx context.Context, id string) (bool, error) {
	found, err := collect(ctx, q, whole[string], `SELECT id FROM runs WHERE id = $1`, id)
	return len(found) > 0, err
}

// SaveRun stores a run with its results.
func (tx *Tx) SaveRun(ctx context.Context, run Run, outcomes []checks.Outcome) error {
	var seq int64
	err := tx.db.QueryRowContext(ctx, `INSERT INTO runs (id, started_at, summary) VALUES ($1, $2, $3) RETURNING seq`,
		run.ID, run.StartedAt.UnixMilli(), toJSON(run)).Scan(&seq)
	if err != nil {
		return err
	}
	outcomeRows := newBatch(tx, `INSERT INTO outcomes (run_seq, suite_key, place, contract, warehouse, status, query_seconds, bytes_billed, saved_seconds, saved_bytes)`, "")
	memories := newBatch(tx, `INSERT INTO memories (suite_key, body)`, `ON CONFLICT (suite_key) DO UPDATE SET body = excluded.body`)
	resultRows := newBatch(tx, `INSERT INTO results (run_seq, suite_key, place, check_id, definition, status, evidence)`, "")
	// used_at moves once a day at most, which spares a write per result.
	definitions := newBatch(tx, `INSERT INTO definitions (digest, summary, used_at)`,
		`ON CONFLICT (digest) DO UPDATE SET used_at = excluded.used_at WHERE definitions.used_at < excluded.used_at`)
	latest := newBatch(tx, `INSERT INTO latest (suite_key, run_id, finished_at, status, edition)`,
		`ON CONFLICT (suite_key) DO UPDATE SET run_id = excluded.run_id, finished_at = excluded.finished_at, status = excluded.status, edition = excluded.edition`)
	usedAt := run.StartedAt.Truncate(24 * time.Hour).Add(24 * time.Hour).UnixMilli()
	defined := map[string]bool{}
	for i, outcome := range outcomes {
		suite := outcome.Suite
		outcomeRows.add(ctx, seq, suite.Key, i, suite.Contract.Name, suite.Warehouse, string(outcome.Status()),
			outcome.Cost.Seconds, outcome.Cost.Bytes, outcome.Saved.Seconds, outcome.Saved.Bytes)
		if outcome.Memory != nil {
			memories.add(ctx, suite.Key, toJSON(outcome.Memory))
		}
		// A part without the schema check is only some rules or foreign keys, which can make the contract look worse but not better.
		if suite.Whole == nil || len(suite.Checks) > 0 && suite.Checks[0].Kind == contract.Schema {
			latest.add(ctx, suite.Key, run.ID, run.FinishedAt.UnixMilli(), string(outcome.Status()), suite.ContractHash())
		} else if err := tx.worsen(ctx, suite.Key, outcome.Status()); err != nil {
			return err
		}
		for place, result := range outcome.Results {
			summary := toJSON(result.Summary)
			sum := sha256.Sum256([]byte(summary))
			digest := hex.EncodeToString(sum[:12])
			if !defined[digest] {
				defined[digest] = true
				definitions.add(ctx, digest, summary, usedAt)
			}
			resultRows.add(ctx, seq, suite.Key, place, result.ID, digest, string(result.Status), toJSON(result.Evidence))
		}
	}
	return flushAll(ctx, outcomeRows, memories, latest, definitions, resultRows)
}

func (tx *Tx) worsen(ctx context.Context, suiteKey string, status checks.Status) error {
	if !status.NeedsAttention() {
		return nil
	}
	var better []string
	for _, other := range checks.Statuses()[status.Rank()+1:] {
		better = append(better, string(other))
	}
	wanted, args := among("status", better, suiteKey, string(status))
	return tx.exec(ctx, `UPDATE latest SET status = $2 WHERE suite_key = $1 AND `+wanted, args...)
}

// Runs returns the newest runs first. With contracts, it returns only those that checked one of them.
func (q queries) Runs(ctx context.Context, contracts []string, limit, offset int) ([]Run, error) {
	if len(contracts) == 0 {
		return collect(ctx, q, wholeJSON[Run], `SELECT summary FROM runs ORDER BY seq DESC LIMIT $1 OFFSET $2`, limit, offset)
	}
	wanted, args := among("contract", contracts, limit, offset)
	return collect(ctx, q, wholeJSON[Run], `SELECT summary FROM runs WHERE seq IN (
		SELECT DISTINCT run_seq FROM outcomes WHERE `+wanted+` ORDER BY run_seq DESC LIMIT $1 OFFSET $2) ORDER BY seq DESC`, args...)
}

// Run returns one run.
func (q queries) Run(ctx context.Context, id string) (Run, error) {
	return first(collect(ctx, q, wholeJSON[Run], `SELECT summary FROM runs WHERE id = $1`, id))
}

// ResultFilter narrows a run's results. An empty list allows anything.
type ResultFilter struct {
	Contracts []string
	Statuses  []checks.Status
}

// Results returns a run's results in their original order.
func (q queries) Results(ctx context.Context, runID string, filter ResultFilter) ([]checks.Result, error) {
	statuses := make([]string, len(filter.Statuses))
	for i, status := range filter.Statuses {
		statuses[i] = string(status)
	}
	contracts, args := among("o.contract", filter.Contracts, runID)
	wanted, args := among("r.status", statuses, args...)
	return collect(ctx, q, func(r *checks.Result) []any { return []any{fromJSON{&r.Summary}, &r.Status, fromJSON{&r.Evidence}} },
		`SELECT d.summary, r.status, r.evidence
		FROM outcomes o
		JOIN results r ON r.run_seq = o.run_seq AND r.suite_key = o.suite_key
		JOIN definitions d ON d.digest = r.definition
		WHERE o.run_seq = (SELECT seq FROM runs WHERE id = $1) AND `+contracts+` AND `+wanted+` ORDER BY o.place, r.place`, args...)
}

// ContractNames lists every contract that has results.
func (q queries) ContractNames(ctx context.Context) ([]string, error) {
	// Steps from name to name through the index, where DISTINCT would read all of it.
	names, err := collect(ctx, q, whole[string], `WITH RECURSIVE names (name) AS (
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
	// ContractHash is that of the suite that ran, if known.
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
