// Package scheduler knows what is due, and when. It is handed the time, and starts nothing itself.
package scheduler

import (
	"time"

	"github.com/contractd/contractd/internal/scheduler/cron"
)

// Job is something that runs on a schedule.
type Job struct {
	Key      string
	Schedule cron.Schedule
	// Group parts jobs that must not wait for each other, such as those on different warehouses.
	Group string
	// WaitForFirstSlot means that a new job waits for its first slot, where others run at once.
	WaitForFirstSlot bool
}

// Slot is a job's next due time, and the schedule that gave it.
type Slot struct {
	Schedule string
	Due      time.Time
}

// Burst is jobs that are due together, and so run as one.
type Burst struct {
	Keys     []string
	Schedule cron.Schedule
	Due      time.Time
}

// Missed counts the further slots that have passed by now. The one run stands for them all.
func (b Burst) Missed(now time.Time) (missed int) {
	const maxCounted = 100_000
	for due := b.Schedule.Next(b.Due); !due.After(now) && missed < maxCounted; due = b.Schedule.Next(due) {
		missed++
	}
	return missed
}

// Board holds each job's due time. It is not safe for concurrent use.
type Board struct {
	jobs  []Job
	slots map[string]Slot
	// taken are the jobs between Take and Done.
	taken map[string]bool
}

// NewBoard starts from the stored due times.
func NewBoard(stored map[string]Slot) *Board { return &Board{slots: stored, taken: map[string]bool{}} }

// Set replaces the jobs. It returns the slots that it had to make, which should be stored.
func (b *Board) Set(jobs []Job, now time.Time) map[string]Slot {
	b.jobs = jobs
	made := map[string]Slot{}
	for _, job := range jobs {
		slot, known := b.slots[job.Key]
		switch {
		case b.taken[job.Key], known && slot.Schedule == job.Schedule.String():
			continue
		case !known && !job.WaitForFirstSlot:
			slot.Due = now
		case !known, slot.Due.After(now):
			slot.Due = job.Schedule.Next(now)
		}
		slot.Schedule = job.Schedule.String()
		b.slots[job.Key] = slot
		made[job.Key] = slot
	}
	return made
}

// Take returns what is due, leaving out any job that is already taken or that busy holds back.
func (b *Board) Take(now time.Time, busy func(key string) bool) []Burst {
	type burstKey struct {
		group, schedule string
		due             int64
	}
	var bursts []Burst
	indexes := map[burstKey]int{}
	for _, job := range b.jobs {
		slot := b.slots[job.Key]
		if b.taken[job.Key] || slot.Due.After(now) || busy(job.Key) {
			continue
		}
		b.taken[job.Key] = true
		key := burstKey{job.Group, slot.Schedule, slot.Due.UnixMilli()}
		if _, started := indexes[key]; !started {
			indexes[key] = len(bursts)
			bursts = append(bursts, Burst{Schedule: job.Schedule, Due: slot.Due})
		}
		bursts[indexes[key]].Keys = append(bursts[indexes[key]].Keys, job.Key)
	}
	return bursts
}

// Done frees a burst's jobs, to be due again at next.
// The result is the new slots of jobs whose schedule changed during the run, which should be stored.
func (b *Board) Done(burst Burst, next, now time.Time) map[string]Slot {
	for _, key := range burst.Keys {
		delete(b.taken, key)
		b.slots[key] = Slot{Schedule: burst.Schedule.String(), Due: next}
	}
	return b.Set(b.jobs, now)
}

// Wake returns the first due time between now and latest, or else latest.
func (b *Board) Wake(now, latest time.Time) time.Time {
	for _, job := range b.jobs {
		if due := b.slots[job.Key].Due; due.After(now) && due.Before(latest) {
			latest = due
		}
	}
	return latest
}
