package store

import (
	"context"

	"github.com/contractd/contractd/internal/scheduler"
)

// Slots returns each job's next due time, by its key.
func (q queries) Slots(ctx context.Context) (map[string]scheduler.Slot, error) {
	columns := func(s *scheduler.Slot) []any { return []any{&s.Schedule, &s.Version, fromMillis{&s.Due}} }
	return collectByKey(ctx, q, columns, `SELECT job_key, schedule, version, due_at FROM schedules`)
}

// SaveSlots sets jobs' next due times.
func (tx *Tx) SaveSlots(slots map[string]scheduler.Slot) {
	statement := insertion{
		into: `schedules (job_key, schedule, version, due_at)`,
		onConflict: `ON CONFLICT (job_key) DO UPDATE
			SET schedule = excluded.schedule, version = excluded.version, due_at = excluded.due_at`,
	}
	for key, slot := range slots {
		tx.upsert(statement, key, key, slot.Schedule, slot.Version, slot.Due.UnixMilli())
	}
}
