package daemon

import (
	"sync"
	"time"
)

const (
	// maxStoreWait is how long work on the store may go unanswered before the daemon counts as stalled.
	maxStoreWait = 10 * time.Second
	// maxLoopGap is how long one of the leader's loops may take to come round.
	maxLoopGap = 30 * time.Second
)

// The leader's loops, in the words of a message.
const (
	scheduling = "starting runs"
	delivering = "sending alerts"
)

// health knows whether a leader's work is getting done. It is safe for concurrent use.
type health struct {
	mu sync.Mutex
	// unfinished is the work on the store that has begun, and has not succeeded yet.
	unfinished map[*storeWork]bool
	// loops has when each loop last came round.
	loops map[string]time.Time
	// since is when the leadership began, or its last long stall ended.
	since time.Time
}

type storeWork struct {
	what      string
	startedAt time.Time
	// failure is the last attempt's error, with no secret in it.
	failure string
}

func newHealth() *health {
	now := time.Now()
	return &health{
		unfinished: map[*storeWork]bool{},
		loops:      map[string]time.Time{scheduling: now, delivering: now},
		since:      now,
	}
}

func (h *health) begin(what string) *storeWork {
	h.mu.Lock()
	defer h.mu.Unlock()
	work := &storeWork{what: what, startedAt: time.Now()}
	h.unfinished[work] = true
	return work
}

func (h *health) fail(work *storeWork, failure string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	work.failure = failure
}

func (h *health) end(work *storeWork) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.unfinished, work)
	if time.Since(work.startedAt) > maxStoreWait {
		h.since = time.Now()
	}
}

func (h *health) noteLoop(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.loops[name] = time.Now()
}

// stall says why work is not getting done, or is empty if it is.
func (h *health) stall() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	reason := ""
	for name, at := range h.loops {
		if time.Since(at) > maxLoopGap {
			reason = "the daemon has stopped " + name
		}
	}
	for work := range h.unfinished {
		if work.failure != "" {
			return "cannot " + work.what + ": " + work.failure
		}
		if time.Since(work.startedAt) > maxStoreWait {
			reason = "cannot " + work.what + ": the store is locked or not answering"
		}
	}
	return reason
}

// workingSince returns when the daemon was last kept from its work for long.
func (h *health) workingSince() time.Time {
	if h.stall() != "" {
		return time.Now()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.since
}
