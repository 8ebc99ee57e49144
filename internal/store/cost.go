package store

import (
	"context"
	"errors"

	"github.com/contractd/contractd/internal/checks"
)

// Memories returns what earlier runs left for the suites with these keys.
func (q queries) Memories(ctx context.Context, keys []string) (map[string]checks.Memory, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	wanted, args := inList(q, "suite_key", keys)
	query := `SELECT suite_key, body FROM memories WHERE ` + wanted
	return collectByKey(ctx, q, jsonColumn[checks.Memory], query, args...)
}

// SaveMemories replaces some suites' memories, by key.
func (tx *Tx) SaveMemories(memories map[string]checks.Memory) {
	statement := insertion{
		into:       `memories (suite_key, body)`,
		onConflict: `ON CONFLICT (suite_key) DO UPDATE SET body = excluded.body`,
	}
	for key, memory := range memories {
		tx.insert(statement, key, toJSON(memory))
	}
}

// Spent returns what a warehouse with a budget has cost on a day.
func (q queries) Spent(ctx context.Context, warehouse, day string) (checks.Cost, error) {
	const query = `SELECT query_seconds, bytes_billed FROM spending WHERE warehouse = $1 AND day = $2`
	spent, err := first(collect(ctx, q, costColumns, query, warehouse, day))
	if errors.Is(err, ErrNotFound) {
		return checks.Cost{}, nil
	}
	return spent, err
}

func costColumns(c *checks.Cost) []any { return []any{&c.Seconds, &c.Bytes} }

// Spend implements runner.Ledger.
func (s *Store) Spend(
	ctx context.Context, warehouse, day string, amount checks.Cost, allowed func(spent checks.Cost) bool,
) (granted bool, err error) {
	const upsert = `INSERT INTO spending (warehouse, day, query_seconds, bytes_billed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (warehouse, day) DO UPDATE
		SET query_seconds = excluded.query_seconds, bytes_billed = excluded.bytes_billed`
	err = s.unfenced().Write(ctx, func(tx *Tx) error {
		spent, err := tx.Spent(ctx, warehouse, day)
		if err != nil {
			return err
		}

		granted = allowed == nil || allowed(spent)
		if !granted || amount == (checks.Cost{}) {
			return nil
		}
		total := spent.Plus(amount)
		return tx.exec(ctx, upsert, warehouse, day, total.Seconds, total.Bytes)
	})
	return granted, err
}

// LastCosts returns what each contract's last run without an error cost, or would have without reuse, by suite key.
func (q queries) LastCosts(ctx context.Context) (map[string]checks.Cost, error) {
	const query = `SELECT t.suite_key, COALESCE(r.query_seconds, 0) + COALESCE(r.saved_seconds, 0),
			COALESCE(r.bytes_billed, 0) + COALESCE(r.saved_bytes, 0)
		FROM tables t CROSS JOIN readings r WHERE r.table_id = t.id AND r.run_seq = (
			SELECT run_seq FROM readings WHERE table_id = t.id AND status <> 'error' ORDER BY run_seq DESC LIMIT 1)`
	return collectByKey(ctx, q, costColumns, query)
}
