package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/contractd/contractd/internal/contract/diff"
)

// EncodedShapes has each shape's JSON, by key.
type EncodedShapes map[string]string

// SwapShapes stores the contracts' shapes. It returns the shapes that were stored before, or nil if nothing differs.
func (tx *Tx) SwapShapes(ctx context.Context, bodies EncodedShapes) (old []diff.Shape, err error) {
	stored, err := collectByKey(ctx, tx.queries, oneColumn[string], `SELECT shape_key, body FROM shapes`)
	if err != nil {
		return nil, err
	}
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

// EncodeShapes encodes the shapes of some items. If two shapes have one key, such as a model and a mesh's stub of
// that model, the longer one is kept.
func EncodeShapes(items []diff.Item) EncodedShapes {
	bodies := EncodedShapes{}
	// A shape takes twice the memory of its JSON, so only a few exist at a time.
	for some := range slices.Chunk(items, 100) {
		for _, shape := range diff.Shapes(some) {
			key := shape.Key()
			if body := toJSON(shape); len(body) > len(bodies[key]) {
				bodies[key] = body
			}
		}
	}
	return bodies
}
