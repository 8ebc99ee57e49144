// Package scheduler knows what is due, and what may start. It is handed the time, and starts nothing itself.
package scheduler

import (
	"time"

	"github.com/contractd/contractd/internal/scheduler/cron"
)

// Job is something that runs on a schedule.
type Job struct {
	Key      string
	Schedule cron.Schedule
	// Version changes when the job is edited, which makes it due at once.
	Version string
	// Group parts jobs that can't run together, such as those on different warehouses.
	Group string
	// MaxBursts is how many bursts of the job's batch may be under way at once, as each has its own connection.
	MaxBursts int
	// WaitForFirstSlot means that a new job waits for its first slot, where others run at once.
	WaitForFirstSlot bool
}

// Slot is a job's next due time, with the schedule and the version that gave it.
type Slot struct {
	Schedule string
	// Version is empty if unknown, which is not taken for an edit.
	Version string
	Due     time.Time
}

// Burst is jobs that were due together, and so start as one run. Each ends on its own.
type Burst struct {
	// Batch names the jobs' group and schedule.
	Batch    string
	Jobs     []Job
	Schedule cron.Schedule
	// Due is the earliest of the jobs' due times.
	Due time.Time
	// left counts the jobs that are not done.
	left int
}

// Missed counts the further slots that have passed by now. The one run stands for them all.
func (b *Burst) Missed(now time.Time) (missed int) {
	const maxCounted = 100_000
	for due := b.Schedule.Next(b.Due); !due.After(now) && missed < maxCounted; due = b.Schedule.Next(due) {
		missed++
	}
	return missed
}

// SlotAfter returns the slot of a job that has just run. Slots that passed during the run are skipped.
func (j Job) SlotAfter(finishedAt time.Time) Slot {
	return Slot{Schedule: j.Schedule.String(), Version: j.Version, Due: j.Schedule.Next(finishedAt)}
}

// Board holds each job's due time. It is not safe for concurrent use.
type Board struct {
	jobs []Job
	// batches has each job's batch, and places each job's index by key.
	batches []string
	places  map[string]int
	slots   map[string]Slot
	// taken has the burst of each job between Take and Done.
	taken map[string]*Burst
	// underWay counts each batch's bursts that have a job left.
	underWay map[string]int
	// idleUntil is a time before which Take has nothing to return.
	idleUntil time.Time
	// deadlines has the last one worked out for each batch. That is slow, and a batch's jobs are mostly due together.
	deadlines map[string]deadline
}

// deadline is how long a job may take from its due time.
type deadline struct {
	due     time.Time
	allowed time.Duration
}

// NewBoard starts from the stored due times.
func NewBoard(stored map[string]Slot) *Board {
	return &Board{slots: stored, taken: map[string]*Burst{}, underWay: map[string]int{}}
}

// Set replaces the jobs. It returns the slots that it had to change, which should be stored.
func (b *Board) Set(jobs []Job, now time.Time) map[string]Slot {
	b.jobs = jobs
	b.batches = make([]string, len(jobs))
	b.places = make(map[string]int, len(jobs))
	b.deadlines = map[string]deadline{}
	b.idleUntil = time.Time{}

	changed := map[string]Slot{}
	for i, job := range jobs {
		b.batches[i] = job.Group + " " + job.Schedule.String()
		b.places[job.Key] = i
		if b.taken[job.Key] == nil && b.updateSlot(job, now) {
			changed[job.Key] = b.slots[job.Key]
		}
	}
	for key := range b.slots {
		if _, isListed := b.places[key]; !isListed && b.markRemoved(key) {
			changed[key] = b.slots[key]
		}
	}
	return changed
}

// removedVersion is in the slot of a job that has gone. If the job comes back, it counts as edited.
const removedVersion = "removed"

// markRemoved reports whether the slot had to change.
func (b *Board) markRemoved(key string) bool {
	slot := b.slots[key]
	if slot.Version == "" || slot.Version == removedVersion {
		return false
	}
	slot.Version = removedVersion
	b.slots[key] = slot
	return true
}

// updateSlot brings a job's slot into line with the job, and reports whether it had to change.
func (b *Board) updateSlot(job Job, now time.Time) bool {
	slot, isKnown := b.slots[job.Key]
	schedule := job.Schedule.String()
	if isKnown && slot.Schedule == schedule && slot.Version == job.Version {
		return false
	}

	isEdited := slot.Version != "" && slot.Version != job.Version
	switch {
	case isKnown && !slot.Due.After(now):
		// It is due already.
	case isEdited, !isKnown && !job.WaitForFirstSlot:
		slot.Due = now
	case slot.Schedule != schedule:
		slot.Due = job.Schedule.Next(now)
	}
	b.slots[job.Key] = Slot{Schedule: schedule, Version: job.Version, Due: slot.Due}
	return true
}

// Take returns a burst for each batch that has jobs due, and room for another burst.
func (b *Board) Take(now time.Time) []*Burst {
	if now.Before(b.idleUntil) {
		return nil
	}
	hasRoom := func(i int) bool { return b.underWay[b.batches[i]] < max(1, b.jobs[i].MaxBursts) }
	bursts := b.take(now, hasRoom)

	// Jobs that are taken or have no room come back through Done.
	b.idleUntil = now.Add(time.Hour)
	for _, job := range b.jobs {
		if due := b.slots[job.Key].Due; due.After(now) && due.Before(b.idleUntil) {
			b.idleUntil = due
		}
	}
	return bursts
}

// TakeRest returns what is left of a burst that started before a restart, or nil.
func (b *Board) TakeRest(batch string, startedAt time.Time, isFinished func(key string) bool) *Burst {
	bursts := b.take(startedAt, func(i int) bool { return b.batches[i] == batch && !isFinished(b.jobs[i].Key) })
	if len(bursts) == 0 {
		return nil
	}
	return bursts[0]
}

// take makes bursts of the free jobs that are due by a time, and whose index is allowed.
func (b *Board) take(dueBy time.Time, isAllowed func(i int) bool) []*Burst {
	var bursts []*Burst
	byBatch := map[string]*Burst{}
	for i, job := range b.jobs {
		due := b.slots[job.Key].Due
		if due.After(dueBy) || b.taken[job.Key] != nil || !isAllowed(i) {
			continue
		}

		burst := byBatch[b.batches[i]]
		if burst == nil {
			burst = &Burst{Batch: b.batches[i], Schedule: job.Schedule, Due: due}
			byBatch[burst.Batch] = burst
			bursts = append(bursts, burst)
		}
		if due.Before(burst.Due) {
			burst.Due = due
		}
		burst.Jobs = append(burst.Jobs, job)
		burst.left++
		b.taken[job.Key] = burst
	}

	for _, burst := range bursts {
		b.underWay[burst.Batch]++
	}
	return bursts
}

// Done frees some jobs, each with its next slot by key. It returns what Set does, for jobs that were edited meanwhile.
func (b *Board) Done(next map[string]Slot, now time.Time) map[string]Slot {
	changed := map[string]Slot{}
	for key, slot := range next {
		burst := b.taken[key]
		delete(b.taken, key)
		burst.left--
		if burst.left == 0 {
			b.underWay[burst.Batch]--
			b.idleUntil = time.Time{}
		}

		b.slots[key] = slot
		var isChanged bool
		if i, isListed := b.places[key]; isListed {
			isChanged = b.updateSlot(b.jobs[i], now)
		} else {
			isChanged = b.markRemoved(key)
		}
		if isChanged {
			changed[key] = b.slots[key]
		}
		if due := b.slots[key].Due; due.Before(b.idleUntil) {
			b.idleUntil = due
		}
	}
	return changed
}

// Wake returns when Take may next have something to return.
func (b *Board) Wake() time.Time { return b.idleUntil }

// IsOverdue reports whether a job should have been done by now. It counts as due no earlier than notBefore.
func (b *Board) IsOverdue(key string, notBefore, now time.Time) bool {
	place, isListed := b.places[key]
	if !isListed {
		return false
	}
	due := b.slots[key].Due
	if !now.After(due) {
		return false
	}

	last := b.deadlines[b.batches[place]]
	if !last.due.Equal(due) {
		last = deadline{due: due, allowed: OverdueAt(b.jobs[place].Schedule, due).Sub(due)}
		b.deadlines[b.batches[place]] = last
	}
	return now.Sub(due) > last.allowed && now.Sub(notBefore) > last.allowed
}

// OverdueAt returns when a run counts as missed. It may take its schedule's interval, up to an hour, and a minute.
func OverdueAt(schedule cron.Schedule, due time.Time) time.Time {
	next := schedule.Next(due)
	interval := schedule.Next(next).Sub(next)
	return due.Add(min(interval, time.Hour) + time.Minute)
}
