package store

import (
	"context"
	"fmt"

	"github.com/contractd/contractd/internal/scheduler"
)

// MaxQueued is the most runs that may wait at once.
const MaxQueued = 100

// ErrQueueFull is returned past MaxQueued.
var ErrQueueFull = fmt.Errorf("%d runs are already waiting; try again later", MaxQueued)

// Request is a run that someone asked for. Any replica can queue one, and the leader carries it out.
type Request struct {
	// ID becomes the run's.
	ID      string   `json:"id"`
	Trigger string   `json:"trigger"`
	Select  []string `json:"select,omitempty"`
	// Keys, if not nil, limits the run to these suites.
	Keys []string `json:"keys,omitempty"`
	// Built, if not nil, limits the run to these contracts and the foreign keys that point at them.
	Built []string `json:"built"`
	All   bool     `json:"all,omitempty"`
	Full  bool     `json:"full,omitempty"`
}

// Queue adds a request, unless one with its id is waiting or has run.
func (tx *Tx) Queue(ctx context.Context, request Request) error {
	if done, err := tx.HasRun(ctx, request.ID); done || err != nil {
		return err
	}
	waiting, err := first(collect(ctx, tx.queries, whole[int], `SELECT COUNT(*) FROM requests`))
	if err != nil {
		return err
	}
	if waiting >= MaxQueued {
		return ErrQueueFull
	}
	return tx.exec(ctx, `INSERT INTO requests (id, body) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, request.ID, toJSON(request))
}

// Queued returns the ids of the waiting requests, oldest first.
func (q queries) Queued(ctx context.Context) ([]string, error) {
	return collect(ctx, q, whole[string], `SELECT id FROM requests ORDER BY seq`)
}

// Request returns a waiting request.
func (q queries) Request(ctx context.Context, id string) (Request, error) {
	return first(collect(ctx, q, wholeJSON[Request], `SELECT body FROM requests WHERE id = $1`, id))
}

// Dequeue removes a request.
func (tx *Tx) Dequeue(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM requests WHERE id = $1`, id)
}

// Slots returns each job's next due time, by its key.
func (q queries) Slots(ctx context.Context) (map[string]scheduler.Slot, error) {
	return collectByKey(ctx, q, func(s *scheduler.Slot) []any { return []any{&s.Schedule, fromMillis{&s.Due}} }, `SELECT job_key, schedule, due_at FROM schedules`)
}

// SaveSlots sets jobs' next due times.
func (tx *Tx) SaveSlots(ctx context.Context, slots map[string]scheduler.Slot) error {
	rows := newBatch(tx, `INSERT INTO schedules (job_key, schedule, due_at)`, `ON CONFLICT (job_key) DO UPDATE SET schedule = excluded.schedule, due_at = excluded.due_at`)
	for key, slot := range slots {
		rows.add(ctx, key, slot.Schedule, slot.Due.UnixMilli())
	}
	return flushAll(ctx, rows)
}
