package daemon

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/scheduler"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// dispatcher decides what runs when. Only its own goroutine touches it.
type dispatcher struct {
	*term
	board *scheduler.Board
	// files is the reading that the board and the incidents are in line with.
	files  *reading
	suites map[string]*checks.Suite
	audits map[string]config.Audit
	// tasks are those waiting or running, oldest first.
	tasks []*task
	done  chan *task
}

func (t *term) schedule(ctx context.Context) {
	d := &dispatcher{term: t, done: make(chan *task)}
	t.persist(ctx, "read the due times", func(ctx context.Context) error {
		slots, err := t.store.Slots(ctx)
		d.board = scheduler.NewBoard(slots)
		return err
	})
	for ctx.Err() == nil && d.follow(ctx) && d.takeRequests(ctx) {
		now := time.Now()
		t.scheduled.Store(now.Unix())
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

// follow catches up with the files.
func (d *dispatcher) follow(ctx context.Context) bool {
	files := d.Files.now()
	if files == d.files {
		return true
	}
	p := files.project
	d.files, d.suites, d.audits = files, map[string]*checks.Suite{}, map[string]config.Audit{}
	var jobs []scheduler.Job
	for _, suite := range p.Suites {
		for _, part := range p.Parts(suite) {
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
			return p.Desk().Reloaded(ctx, tx, p.Subjects(), files.trouble, time.Now())
		})
}

// announceChanges waits while a file is broken, when a contract that seems to have gone may only be unreadable.
func (d *dispatcher) announceChanges(ctx context.Context) bool {
	if d.files.trouble != "" {
		return true
	}
	current := d.files.project.Declared()
	current.OneTarget = true
	shapes := diff.Shapes(current.Items)
	var breaking []diff.Change
	written := d.write(ctx, "compare the contracts", func(ctx context.Context, tx *store.Tx) (_ []service.Change, err error) {
		breaking, err = d.files.project.Desk().Revised(ctx, tx, current, shapes, time.Now())
		return nil, err
	})
	for _, c := range breaking {
		d.Log.Warn("a breaking change", zap.Stringer("change", c), zap.Int("consumers", len(c.Affected)))
	}
	return written
}

func (d *dispatcher) saveSlots(ctx context.Context, slots map[string]scheduler.Slot) bool {
	return len(slots) == 0 || d.write(ctx, "store the due times", func(ctx context.Context, tx *store.Tx) ([]service.Change, error) {
		return nil, tx.SaveSlots(ctx, slots)
	})
}

func (d *dispatcher) takeRequests(ctx context.Context) bool {
	return d.persist(ctx, "read the queue", func(ctx context.Context) error {
		ids, err := d.store.Queued(ctx)
		for _, id := range ids {
			if slices.ContainsFunc(d.tasks, func(t *task) bool { return t.job.Run.ID == id }) {
				continue
			}
			request, err := d.store.Request(ctx, id)
			if err != nil {
				return err
			}
			t := d.add(store.Run{ID: id, Trigger: request.Trigger})
			// It was checked when it was queued. If it now takes nothing, the run says so.
			if selection, err := selector.Parse(request.Select...); err == nil {
				t.job.Suites, _ = t.project.Pick(selection, request.Built)
			}
			if request.Keys != nil {
				t.job.Suites = slices.DeleteFunc(t.job.Suites, func(s *checks.Suite) bool { return !slices.Contains(request.Keys, s.Key) })
			}
			t.job.All, t.job.Full, t.requested = request.All, request.Full, true
		}
		return err
	})
}

func (d *dispatcher) add(run store.Run) *task {
	t := &task{project: d.files.project, job: service.Job{Run: run, Desk: d.files.project.Desk()}}
	t.job.Desk.Unsure = d.files.trouble != ""
	d.tasks = append(d.tasks, t)
	return t
}

// takeDue leaves alone a contract that another task is using or waiting for.
func (d *dispatcher) takeDue(now time.Time) {
	wanted := map[string]bool{}
	for _, t := range d.tasks {
		t.claim(wanted)
	}
	for _, burst := range d.board.Take(now, func(key string) bool { return d.suites[key] != nil && wanted[d.suites[key].Key] }) {
		t := d.add(store.Run{ID: store.NewID(), Trigger: "schedule", DueAt: burst.Due.UTC().Truncate(time.Millisecond), Missed: burst.Missed(now)})
		t.burst = &burst
		if audit, isAudit := d.audits[burst.Keys[0]]; isAudit {
			t.audit, t.job.All, t.job.Full, t.job.Run.Trigger = &audit, true, true, "audit"
			t.job.Suites, _ = audit.Select.Filter(t.project.Suites)
			continue
		}
		for _, key := range burst.Keys {
			t.job.Suites = append(t.job.Suites, d.suites[key])
		}
	}
}

// startReady starts each task that shares no contract with an older one. So a contract never overlaps itself, and nothing starves.
func (d *dispatcher) startReady(ctx context.Context) {
	claimed := map[string]bool{}
	for _, t := range d.tasks {
		if free := t.claim(claimed); free && !t.started {
			t.started = true
			d.wg.Go(func() {
				if d.carryOut(ctx, t) {
					select {
					case d.done <- t:
					case <-ctx.Done():
					}
				}
			})
		}
	}
}

func (d *dispatcher) finish(ctx context.Context, finished *task) {
	d.tasks = slices.DeleteFunc(d.tasks, func(t *task) bool { return t == finished })
	if finished.burst != nil {
		d.saveSlots(ctx, d.board.Done(*finished.burst, finished.next, time.Now()))
	}
	if finished.project != d.files.project {
		// It may have opened an incident on a contract that has since been removed.
		d.files = nil
	}
}
