package service

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/store"
)

func TestARefusedReadingCostsFewAttempts(t *testing.T) {
	const (
		readings = 250
		// One for the full batch, and one for each halving of it.
		maxFailures = 8
	)
	now := time.Now()
	for refused := range readings {
		u := unstoredReadings{setAsideAt: map[string]time.Time{}}
		for i := range readings {
			suite := &checks.Suite{Key: fmt.Sprint(i)}
			u.waiting = append(u.waiting, store.Reading{Outcome: checks.Outcome{Suite: suite}, Place: i})
		}

		isRefused := func(r store.Reading) bool { return r.Place == refused }
		failures := 0
		for len(u.waiting) > 1 {
			for batch := u.next(now); slices.ContainsFunc(batch, isRefused); batch = u.afterFailure(now) {
				failures++
				if failures > maxFailures {
					t.Fatalf("reading %d holds up %d others", refused, len(u.waiting)-1)
				}
			}
			u.stored()
		}
		if batch := u.next(now); len(batch) != 1 || !isRefused(batch[0]) {
			t.Fatalf("reading %d is not the one that is left", refused)
		}
	}
}
