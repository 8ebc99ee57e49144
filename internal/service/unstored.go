package service

import (
	"slices"
	"time"

	"github.com/contractd/contractd/internal/store"
)

// setAsideFor is how long a reading that failed on its own goes after all others. The store may only have been down.
const setAsideFor = time.Minute

// unstoredReadings picks the readings for each transaction, so that one which the store refuses holds up no other.
type unstoredReadings struct {
	waiting []store.Reading
	// setAsideAt has when each reading last failed on its own, by the key of its suite.
	setAsideAt map[string]time.Time
	// size is that of the last batch.
	size int
	// suspects is how many readings at the head of waiting are known to include one that failed.
	suspects int
}

// next returns half of the suspects. With none, it returns a full batch of the readings that are not set aside,
// or else of the others.
func (u *unstoredReadings) next(now time.Time) []store.Reading {
	if u.suspects > 0 {
		u.size = (u.suspects + 1) / 2
		return u.waiting[:u.size]
	}

	var first, last []store.Reading
	for _, reading := range u.waiting {
		if now.Sub(u.setAsideAt[reading.Suite.Key]) < setAsideFor {
			last = append(last, reading)
		} else {
			first = append(first, reading)
		}
	}

	u.waiting = slices.Concat(first, last)
	u.size = min(len(first), maxBatch)
	if len(first) == 0 {
		u.size = min(len(last), maxBatch)
	}
	return u.waiting[:u.size]
}

// afterFailure makes suspects of the last batch, or sets it aside if it was one reading. It returns the next batch.
func (u *unstoredReadings) afterFailure(now time.Time) []store.Reading {
	u.suspects = u.size
	if u.size == 1 {
		u.suspects = 0
		u.setAsideAt[u.waiting[0].Suite.Key] = now
		u.waiting = slices.Concat(u.waiting[1:], u.waiting[:1])
	}
	return u.next(now)
}

// stored drops the last batch.
func (u *unstoredReadings) stored() {
	u.waiting = slices.Clone(u.waiting[u.size:])
	u.suspects = max(0, u.suspects-u.size)
}
