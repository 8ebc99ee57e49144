package store

import "context"

// NoteProgress counts a step of the leader's. It also shows that the store takes writes.
func (s *Store) NoteProgress(ctx context.Context) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.exec(ctx, `UPDATE progress SET steps = steps + 1`) })
}

// Progress returns a number that keeps changing while a leader gets its work done.
func (q queries) Progress(ctx context.Context) (int64, error) {
	return first(collect(ctx, q, oneColumn[int64], `SELECT steps FROM progress`))
}
