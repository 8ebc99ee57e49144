package scheduler

import "slices"

// Queue decides which runs may start. A run starts once no older run in the queue has any of its tables,
// so a table never overlaps itself and no run waits for ever. It is not safe for concurrent use.
type Queue struct {
	// runs are those that wait or are running, oldest first.
	runs []*queuedRun
}

type queuedRun struct {
	id      string
	tables  []string
	started bool
}

// Add puts a run of some tables at the back of the queue.
func (q *Queue) Add(runID string, tables []string) {
	q.runs = append(q.runs, &queuedRun{id: runID, tables: tables})
}

// Wanted returns the tables that some run is using or waiting for.
func (q *Queue) Wanted() map[string]bool {
	wanted := map[string]bool{}
	for _, run := range q.runs {
		run.claim(wanted)
	}
	return wanted
}

// Start returns the ids of the runs that may start now, and takes them to have started.
func (q *Queue) Start() []string {
	var ids []string
	claimed := map[string]bool{}
	for _, run := range q.runs {
		isFree := run.claim(claimed)
		if isFree && !run.started {
			run.started = true
			ids = append(ids, run.id)
		}
	}
	return ids
}

// Done frees a run's tables.
func (q *Queue) Done(runID string) {
	q.runs = slices.DeleteFunc(q.runs, func(run *queuedRun) bool { return run.id == runID })
}

// claim marks the run's tables, and reports whether none was marked already.
func (r *queuedRun) claim(claimed map[string]bool) bool {
	isFree := true
	for _, table := range r.tables {
		isFree = isFree && !claimed[table]
		claimed[table] = true
	}
	return isFree
}
