package daemon

import (
	"sync"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/scheduler"
)

// tableTurns implements runner.Turns for all of a leader's runs.
type tableTurns struct {
	mu    sync.Mutex
	turns scheduler.Turns[chan struct{}]
	// endedAt is when each table's last turn ended, by suite key.
	endedAt map[string]time.Time
}

func (t *tableTurns) Ask(suite *checks.Suite) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	begins := make(chan struct{})
	if t.turns.Ask(suite.Key, begins) {
		close(begins)
	}
	return begins
}

func (t *tableTurns) EndedSince(suite *checks.Suite, since time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.endedAt[suite.Key].Before(since)
}

// end ends the turns at some tables, whose outcomes have been stored.
func (t *tableTurns) end(suiteKeys []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.endedAt == nil {
		t.endedAt = map[string]time.Time{}
	}
	for _, key := range suiteKeys {
		t.endedAt[key] = time.Now()
		if begins, wasWaiting := t.turns.End(key); wasWaiting {
			close(begins)
		}
	}
}
