package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/checks"
)

// Memories returns what earlier runs left for the suites with these keys.
func (q queries) Memories(ctx context.Context, keys []string) (map[string]checks.Memory, error) {
	memories := map[string]checks.Memory{}
	for chunk := range slices.Chunk(keys, mostArguments) {
		wanted, args := among("suite_key", chunk)
		some, err := collectByKey(ctx, q, wholeJSON[checks.Memory], `SELECT suite_key, body FROM memories WHERE `+wanted, args...)
		if err != nil {
			return nil, err
		}
		maps.Copy(memories, some)
	}
	return memories, nil
}

// Spent returns what a warehouse with a budget has cost on a day.
func (q queries) Spent(ctx context.Context, warehouse, day string) (checks.Cost, error) {
	spent, err := first(collect(ctx, q, costColumns, `SELECT query_seconds, bytes_billed FROM spending WHERE warehouse = $1 AND day = $2`, warehouse, day))
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return spent, err
}

func costColumns(c *checks.Cost) []any { return []any{&c.Seconds, &c.Bytes} }

// Spend implements runner.Ledger.
func (s *Store) Spend(ctx context.Context, warehouse, day string, amount checks.Cost, allowed func(spent checks.Cost) bool) (granted bool, err error) {
	err = s.unfenced().Write(ctx, func(tx *Tx) error {
		spent, err := tx.Spent(ctx, warehouse, day)
		if granted = err == nil && (allowed == nil || allowed(spent)); !granted || amount == (checks.Cost{}) {
			return err
		}
		spent = spent.Plus(amount)
		return tx.exec(ctx, `INSERT INTO spending (warehouse, day, query_seconds, bytes_billed) VALUES ($1, $2, $3, $4)
			ON CONFLICT (warehouse, day) DO UPDATE SET query_seconds = excluded.query_seconds, bytes_billed = excluded.bytes_billed`, warehouse, day, spent.Seconds, spent.Bytes)
	})
	return granted, err
}

// LastCosts returns what each contract's last run without an error cost, or would have without reuse, by suite key.
func (q queries) LastCosts(ctx context.Context) (map[string]checks.Cost, error) {
	return collectByKey(ctx, q, costColumns, `SELECT l.suite_key, o.query_seconds + o.saved_seconds, o.bytes_billed + o.saved_bytes
		FROM latest l JOIN outcomes o ON o.suite_key = l.suite_key AND o.run_seq = (
			SELECT run_seq FROM outcomes WHERE suite_key = l.suite_key AND status <> 'error' ORDER BY run_seq DESC LIMIT 1)`)
}
