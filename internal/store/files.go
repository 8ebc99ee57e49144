package store

import (
	"context"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/contract"
)

// ContractFiles returns the files that held contracts when the leader last read them.
func (q queries) ContractFiles(ctx context.Context) (contract.Files, error) {
	return collectByKey(ctx, q, jsonColumn[contract.File], `SELECT file_key, body FROM contract_files`)
}

// SaveContractFiles replaces the stored files. It writes only what has changed.
func (tx *Tx) SaveContractFiles(ctx context.Context, files contract.Files) error {
	stored, err := tx.ContractFiles(ctx)
	if err != nil {
		return err
	}

	statement := insertion{
		into:       `contract_files (file_key, body)`,
		onConflict: `ON CONFLICT (file_key) DO UPDATE SET body = excluded.body`,
	}
	for key, file := range files {
		if stored[key] != file {
			tx.upsert(statement, key, key, toJSON(file))
		}
		delete(stored, key)
	}
	if len(stored) == 0 {
		return nil
	}
	isGone, args := inList(tx.queries, "file_key", slices.Collect(maps.Keys(stored)))
	return tx.exec(ctx, `DELETE FROM contract_files WHERE `+isGone, args...)
}
