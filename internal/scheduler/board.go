// Package scheduler knows what is due, and when. It is handed the time, and starts nothing itself.
package scheduler

import (
	"time"

	"github.com/contractd/contractd/internal/schedule"
)

// Job is something that runs on a schedule.
type Job struct {
	Key      string
	Schedule schedule.Schedule
	// Lane parts jobs that must not wait for each other, such as those on different warehouses.
	Lane string
}

// Burst is jobs that are due together, and so run as one.
type Burst struct {
	Keys     []string
	Schedule schedule.Schedule
	Due      time.Time
}

// Board holds each job's due time. It is not safe for concurrent use.
type Board struct {
	jobs    []Job
	due     map[string]time.Time
	running map[string]bool
}

// NewBoard returns a board on which every job is due now.
func NewBoard(jobs []Job, now time.Time) *Board {
	b := &Board{jobs: jobs, due: map[string]time.Time{}, running: map[string]bool{}}
	for _, job := range jobs {
		b.due[job.Key] = now
	}
	return b
}

// Take returns what is due and not running, and marks it as running.
func (b *Board) Take(now time.Time) []Burst {
	type group struct {
		lane, schedule string
		due            int64
	}
	var bursts []Burst
	places := map[group]int{}
	for _, job := range b.jobs {
		due := b.due[job.Key]
		if b.running[job.Key] || due.After(now) {
			continue
		}
		b.running[job.Key] = true
		g := group{job.Lane, job.Schedule.String(), due.UnixMilli()}
		if _, started := places[g]; !started {
			places[g] = len(bursts)
			bursts = append(bursts, Burst{Schedule: job.Schedule, Due: due})
		}
		bursts[places[g]].Keys = append(bursts[places[g]].Keys, job.Key)
	}
	return bursts
}

// Done frees a burst's jobs. Slots that passed while it ran are skipped, not queued.
func (b *Board) Done(burst Burst, finished time.Time) {
	for _, key := range burst.Keys {
		delete(b.running, key)
		b.due[key] = burst.Schedule.Next(finished)
	}
}

// Wake returns when the next idle job is due, or latest if that is sooner.
func (b *Board) Wake(latest time.Time) time.Time {
	for _, job := range b.jobs {
		if due := b.due[job.Key]; !b.running[job.Key] && due.Before(latest) {
			latest = due
		}
	}
	return latest
}
