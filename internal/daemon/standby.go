package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/store"
)

// standby is what a replica that doesn't lead knows of the one that does. It goes by its own clock alone.
type standby struct {
	mu sync.Mutex
	// progress is what the leader last noted, and movedAt is when that was last seen to change.
	progress time.Time
	movedAt  time.Time
	// failure is why the lead could not be asked for, with no secret in it.
	failure string
}

// watchLeader notes the leader's progress, after asking for the lead has ended in leaseErr.
func (d *Daemon) watchLeader(ctx context.Context, leaseErr error) {
	bounded, cancel := context.WithTimeout(ctx, maxStoreWait)
	defer cancel()
	progress, err := d.store.LastProgress(bounded)

	s := &d.standby
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.movedAt.IsZero() || (err == nil && !progress.Equal(s.progress)) {
		s.progress = progress
		s.movedAt = time.Now()
	}
	s.failure = ""
	if leaseErr != nil && !errors.Is(leaseErr, store.ErrNotLeader) {
		s.failure = d.redact(leaseErr)
	}
}

// stall says why no replica is getting work done, or is empty. A takeover, after the lease, gets time to happen.
func (s *standby) stall(lease time.Duration) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.failure != "":
		return "cannot ask for the lead: " + s.failure
	case !s.movedAt.IsZero() && time.Since(s.movedAt) > lease+maxStoreWait:
		return "the leader is not recording results; see its log"
	}
	return ""
}
