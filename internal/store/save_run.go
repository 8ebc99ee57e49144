package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
)

// SaveRun stores a run with its results.
func (tx *Tx) SaveRun(ctx context.Context, run Run, outcomes []checks.Outcome) error {
	const insert = `INSERT INTO runs (id, started_at, summary) VALUES ($1, $2, $3) RETURNING seq`
	seq, err := first(collect(ctx, tx.queries, oneColumn[int64], insert, run.ID, run.StartedAt.UnixMilli(), toJSON(run)))
	if err != nil {
		return err
	}

	w := newRunWriter(tx, run, seq)
	for place, outcome := range outcomes {
		if err := w.addOutcome(ctx, place, outcome); err != nil {
			return err
		}
		w.addResults(outcome)
	}
	return nil
}

// runWriter gathers one run's rows, in a batch for each table.
type runWriter struct {
	tx  *Tx
	run Run
	seq int64

	outcomes    insertion
	memories    insertion
	latest      insertion
	definitions insertion
	results     insertion

	// usedAt is the end of the run's day. A definition's used_at thus moves once a day at most, not for each result.
	usedAt int64
	// defined holds the digests that have been added to definitions.
	defined map[string]bool
}

func newRunWriter(tx *Tx, run Run, seq int64) *runWriter {
	const day = 24 * time.Hour
	return &runWriter{
		tx:  tx,
		run: run,
		seq: seq,

		outcomes: insertion{`outcomes (run_seq, suite_key, place, contract, warehouse, status,
			query_seconds, bytes_billed, saved_seconds, saved_bytes)`,
			""},
		memories: insertion{`memories (suite_key, body)`,
			`ON CONFLICT (suite_key) DO UPDATE SET body = excluded.body`},
		latest: insertion{`latest (suite_key, run_id, finished_at, status, edition)`,
			`ON CONFLICT (suite_key) DO UPDATE SET run_id = excluded.run_id, finished_at = excluded.finished_at,
			status = excluded.status, edition = excluded.edition`},
		definitions: insertion{`definitions (digest, summary, used_at)`,
			`ON CONFLICT (digest) DO UPDATE SET used_at = excluded.used_at
			WHERE definitions.used_at < excluded.used_at`},
		results: insertion{`results (run_seq, suite_key, place, check_id, definition, status, evidence)`,
			""},

		usedAt:  run.StartedAt.Truncate(day).Add(day).UnixMilli(),
		defined: map[string]bool{},
	}
}

func (w *runWriter) addOutcome(ctx context.Context, place int, outcome checks.Outcome) error {
	suite := outcome.Suite
	status := outcome.Status()
	w.tx.insert(w.outcomes, w.seq, suite.Key, place, suite.Contract.Name, suite.Warehouse, string(status),
		outcome.Cost.Seconds, outcome.Cost.Bytes, outcome.Saved.Seconds, outcome.Saved.Bytes)
	if outcome.Memory != nil {
		w.tx.insert(w.memories, suite.Key, toJSON(outcome.Memory))
	}

	// A partial suite without the schema check has only some rules or foreign keys.
	// Their results can make the contract look worse, but not better.
	isPartial := suite.Whole != nil
	hasSchemaCheck := len(suite.Checks) > 0 && suite.Checks[0].Kind == contract.Schema
	if isPartial && !hasSchemaCheck {
		return w.tx.worsenLatest(ctx, suite.Key, status)
	}
	w.tx.insert(w.latest, suite.Key, w.run.ID, w.run.FinishedAt.UnixMilli(), string(status), suite.ContractHash())
	return nil
}

// addResults stores each check's summary once, as a definition that results refer to by its digest.
func (w *runWriter) addResults(outcome checks.Outcome) {
	for place, result := range outcome.Results {
		summary := toJSON(result.Summary)
		sum := sha256.Sum256([]byte(summary))
		digest := hex.EncodeToString(sum[:12])
		if !w.defined[digest] {
			w.defined[digest] = true
			w.tx.insert(w.definitions, digest, summary, w.usedAt)
		}

		evidence := toJSON(result.Evidence)
		w.tx.insert(w.results, w.seq, outcome.Suite.Key, place, result.ID, digest, string(result.Status), evidence)
	}
}

// worsenLatest sets a contract's latest status, if status needs attention and is worse than the stored one.
func (tx *Tx) worsenLatest(ctx context.Context, suiteKey string, status checks.Status) error {
	if !status.NeedsAttention() {
		return nil
	}
	better := checks.Statuses()[status.Rank()+1:]
	wanted, args := inList(tx.queries, "status", statusNames(better), suiteKey, string(status))
	return tx.exec(ctx, `UPDATE latest SET status = $2 WHERE suite_key = $1 AND `+wanted, args...)
}
