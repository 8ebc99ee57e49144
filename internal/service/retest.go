package service

import (
	"context"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// WithRetests returns a recorder that holds back what looks like a build in progress.
// It is only for runs whose contracts can be run again at RetestTimes.
func (r Recorder) WithRetests() *Recorder {
	cfg := r.Project.Config
	r.hold = incident.Hold{
		RetestAfter:      cfg.Alerts.RetestAfter,
		LastSeenBuilding: sync.OnceValue(func() time.Time { return project.LastSeenBuilding(cfg, time.Now()) }),
	}
	return &r
}

// RetestTimes returns when the suites of some recorded readings are to be tested again, by key, for those that are.
func RetestTimes(ctx context.Context, tx *store.Tx, readings []store.Reading) (map[string]time.Time, error) {
	var keys []string
	for _, reading := range readings {
		if reading.Status().NeedsAttention() {
			keys = append(keys, reading.Suite.Key)
		}
	}
	times := map[string]time.Time{}
	if len(keys) == 0 {
		return times, nil
	}

	states, err := tx.IncidentStates(ctx, keys...)
	for _, reading := range readings {
		if at := states[reading.Suite.Key].RetestAt(reading.Outcome); !at.IsZero() {
			times[reading.Suite.Key] = at
		}
	}
	return times, err
}
