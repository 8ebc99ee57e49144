package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/contract/diff"
)

// SwapShapes stores the contracts' shapes. It returns the shapes that were stored before, or nil if nothing differs.
func (tx *Tx) SwapShapes(ctx context.Context, shapes []diff.Shape) (old []diff.Shape, err error) {
	stored, err := collectByKey(ctx, tx.queries, oneColumn[string], `SELECT shape_key, body FROM shapes`)
	if err != nil {
		return nil, err
	}
	bodies := encodeShapes(shapes)
	if maps.Equal(stored, bodies) {
		return nil, nil
	}

	statement := insertion{
		into:       `shapes (shape_key, body)`,
		onConflict: `ON CONFLICT (shape_key) DO UPDATE SET body = excluded.body`,
	}
	for key, body := range bodies {
		if stored[key] != body {
			tx.insert(statement, key, body)
		}
	}

	var removed []string
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		var shape diff.Shape
		if err := json.Unmarshal([]byte(stored[key]), &shape); err != nil {
			return nil, err
		}
		old = append(old, shape)
		if _, kept := bodies[key]; !kept {
			removed = append(removed, key)
		}
	}
	if len(removed) == 0 {
		return old, nil
	}
	isRemoved, args := inList(tx.queries, "shape_key", removed)
	return old, tx.exec(ctx, `DELETE FROM shapes WHERE `+isRemoved, args...)
}

// encodeShapes returns each shape's JSON, by key. If two shapes have one key, such as a model and a mesh's stub of
// that model, the longer one is kept.
func encodeShapes(shapes []diff.Shape) map[string]string {
	bodies := map[string]string{}
	for _, shape := range shapes {
		body := toJSON(shape)
		if len(body) > len(bodies[shape.Key()]) {
			bodies[shape.Key()] = body
		}
	}
	return bodies
}
