package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/contract/diff"
)

// SwapShapes stores the contracts' shapes. It returns those that were stored before, or nil if nothing is different.
func (tx *Tx) SwapShapes(ctx context.Context, shapes []diff.Shape) (old []diff.Shape, err error) {
	stored, err := collectByKey(ctx, tx.queries, whole[string], `SELECT shape_key, body FROM shapes`)
	if err != nil {
		return nil, err
	}
	bodies := map[string]string{}
	for _, shape := range shapes {
		// Of two with one key, such as a model and a mesh's stub of it, the one that says more counts.
		if body := toJSON(shape); len(body) > len(bodies[shape.Key()]) {
			bodies[shape.Key()] = body
		}
	}
	if maps.Equal(stored, bodies) {
		return nil, nil
	}
	rows := newBatch(tx, `INSERT INTO shapes (shape_key, body)`, `ON CONFLICT (shape_key) DO UPDATE SET body = excluded.body`)
	for key, body := range bodies {
		if stored[key] != body {
			rows.add(ctx, key, body)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		old = append(old, diff.Shape{})
		if err = json.Unmarshal([]byte(stored[key]), &old[len(old)-1]); err == nil && bodies[key] == "" {
			err = tx.exec(ctx, `DELETE FROM shapes WHERE shape_key = $1`, key)
		}
		if err != nil {
			return nil, err
		}
	}
	return old, flushAll(ctx, rows)
}
