package daemon

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// scheduleLoop decides what runs when. Only its own goroutine touches it.
type scheduleLoop struct {
	*leadership
	board *scheduler.Board
	// files is the loadedFiles that the board and the incidents are in line with.
	files  *loadedFiles
	suites map[string]*checks.Suite
	audits map[string]config.Audit
	queue  scheduler.Queue
	// tasks are those in the queue, by run id.
	tasks map[string]*task
	done  chan *task
}

func (l *leadership) schedule(ctx context.Context) {
	d := &scheduleLoop{leadership: l, tasks: map[string]*task{}, done: make(chan *task)}
	l.retry(ctx, "read the due times", func(ctx context.Context) error {
		slots, err := l.store.Slots(ctx)
		d.board = scheduler.NewBoard(slots)
		return err
	})
	for ctx.Err() == nil && d.applyFiles(ctx) && d.takeRequests(ctx) {
		now := time.Now()
		l.scheduled.Store(now.Unix())
		d.takeDue(now)
		d.startReady(ctx)
		select {
		case finished := <-d.done:
			d.finish(ctx, finished)
		case <-time.After(time.Until(d.board.Wake(now, now.Add(tick)))):
		case <-ctx.Done():
		}
	}
}

// applyFiles brings the board and the incidents in line with the files, after a reload.
func (d *scheduleLoop) applyFiles(ctx context.Context) bool {
	files := d.Files.loaded()
	if files == d.files {
		return true
	}
	p := files.project
	d.files = files
	d.suites = map[string]*checks.Suite{}
	d.audits = map[string]config.Audit{}

	var jobs []scheduler.Job
	for _, suite := range p.Suites {
		for _, part := range service.Parts(p, suite) {
			d.suites[part.Key] = part.Suite
			jobs = append(jobs, scheduler.Job{Key: part.Key, Schedule: part.Schedule, Group: suite.Warehouse})
		}
	}
	for _, audit := range p.Config.Daemon.Audits {
		key := "audit:" + audit.Name
		d.audits[key] = audit
		jobs = append(jobs, scheduler.Job{Key: key, Schedule: audit.Schedule, Group: key, WaitForFirstSlot: true})
	}
	return d.saveSlots(ctx, d.board.Set(jobs, time.Now())) && d.announceChanges(ctx) &&
		d.write(ctx, "apply the files", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
			return files.recorder().Reloaded(ctx, tx, time.Now())
		})
}

// announceChanges waits while a file is broken, when a contract that seems to have gone may only be unreadable.
func (d *scheduleLoop) announceChanges(ctx context.Context) bool {
	if d.files.loadError != "" {
		return true
	}
	current := d.files.project.Declared()
	current.OneTarget = true
	shapes := diff.Shapes(current.Items)
	var breaking []diff.Change
	compare := func(ctx context.Context, tx *store.Tx) (_ []service.Change, err error) {
		breaking, err = d.files.recorder().AnnounceChanges(ctx, tx, current, shapes, time.Now())
		return nil, err
	}
	written := d.write(ctx, "compare the contracts", compare)
	for _, c := range breaking {
		d.Log.Warn("a breaking change", zap.Stringer("change", c), zap.Int("consumers", len(c.Affected)))
	}
	return written
}

func (d *scheduleLoop) saveSlots(ctx context.Context, slots map[string]scheduler.Slot) bool {
	if len(slots) == 0 {
		return true
	}
	return d.write(ctx, "store the due times", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
		tx.SaveSlots(slots)
		return nil, nil
	})
}

func (d *scheduleLoop) takeRequests(ctx context.Context) bool {
	return d.retry(ctx, "read the queue", func(ctx context.Context) error {
		ids, err := d.store.Queued(ctx)
		for _, id := range ids {
			if d.tasks[id] != nil {
				continue
			}
			request, err := d.store.Request(ctx, id)
			if err != nil {
				return err
			}
			job := service.Job{
				Run:    store.Run{ID: id, Trigger: request.Trigger},
				Suites: service.SuitesOf(d.files.project, request),
				All:    request.All,
				Full:   request.Full,
			}
			d.add(&task{job: job, requested: true})
		}
		return err
	})
}

func (d *scheduleLoop) add(t *task) {
	t.project = d.files.project
	t.job.Recorder = d.files.recorder()
	var tables []string
	for _, suite := range t.job.Suites {
		tables = append(tables, suite.Key)
	}
	d.tasks[t.job.Run.ID] = t
	d.queue.Add(t.job.Run.ID, tables)
}

// takeDue leaves alone a contract that another task is using or waiting for.
func (d *scheduleLoop) takeDue(now time.Time) {
	wanted := d.queue.Wanted()
	isBusy := func(key string) bool { return d.suites[key] != nil && wanted[d.suites[key].Key] }
	for _, burst := range d.board.Take(now, isBusy) {
		t := &task{burst: &burst}
		t.job.Run = store.Run{
			ID:      store.NewID(),
			Trigger: "schedule",
			DueAt:   burst.Due.UTC().Truncate(time.Millisecond),
			Missed:  burst.Missed(now),
		}
		if audit, isAudit := d.audits[burst.Keys[0]]; isAudit {
			t.audit = &audit
			t.job.All = true
			t.job.Full = true
			t.job.Run.Trigger = "audit"
			t.job.Suites, _ = audit.Select.Filter(d.files.project.Suites)
		} else {
			for _, key := range burst.Keys {
				t.job.Suites = append(t.job.Suites, d.suites[key])
			}
		}
		d.add(t)
	}
}

func (d *scheduleLoop) startReady(ctx context.Context) {
	for _, id := range d.queue.Start() {
		t := d.tasks[id]
		d.wg.Go(func() {
			if !d.execute(ctx, t) {
				return
			}
			select {
			case d.done <- t:
			case <-ctx.Done():
			}
		})
	}
}

func (d *scheduleLoop) finish(ctx context.Context, finished *task) {
	delete(d.tasks, finished.job.Run.ID)
	d.queue.Done(finished.job.Run.ID)
	if finished.burst != nil {
		d.saveSlots(ctx, d.board.Done(*finished.burst, finished.next, time.Now()))
	}
	if finished.project != d.files.project {
		// It may have opened an incident on a contract that has since been removed.
		d.files = nil
	}
}
