package store

import (
	"context"
	"time"

	"github.com/contractd/contractd/internal/contract"
)

const (
	// forgetAfter is how long an item of dbt's memory is kept once no run or reload uses it.
	forgetAfter = 90 * 24 * time.Hour
	// markUsedEvery spares writing an unchanged item at every run.
	markUsedEvery = 24 * time.Hour
)

// DBTMemory returns what earlier manifests said.
func (q queries) DBTMemory(ctx context.Context) (contract.Memory, error) {
	return collectByKey(ctx, q, jsonColumn[contract.Remembered], `SELECT memory_key, body FROM dbt_memory`)
}

// SaveDBTMemory stores the items that are in use, and forgets others that have long been unused.
func (tx *Tx) SaveDBTMemory(ctx context.Context, memory contract.Memory, now time.Time) error {
	if len(memory) == 0 {
		return nil
	}
	const query = `SELECT memory_key, body FROM dbt_memory WHERE used_at > $1`
	recent, err := collectByKey(ctx, tx.queries, oneColumn[string], query, now.Add(-markUsedEvery).UnixMilli())
	if err != nil {
		return err
	}

	statement := insertion{
		into:       `dbt_memory (memory_key, body, used_at)`,
		onConflict: `ON CONFLICT (memory_key) DO UPDATE SET body = excluded.body, used_at = excluded.used_at`,
	}
	for key, item := range memory {
		if body := toJSON(item); body != recent[key] {
			tx.upsert(statement, key, key, body, now.UnixMilli())
		}
	}
	return tx.exec(ctx, `DELETE FROM dbt_memory WHERE used_at < $1`, now.Add(-forgetAfter).UnixMilli())
}
