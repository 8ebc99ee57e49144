package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/contractd/contractd/internal/testbed/property"
)

// task is one run's visit to one table. A requested one has no job.
type task struct {
	table string
	job   *Job
}

// simulation drives a board and its turns as the daemon does, with tasks ending in any order.
type simulation struct {
	now   time.Time
	board *Board
	turns Turns[*task]
	jobs  []Job
	// running has the task at each table, and waiting those that have yet to start.
	running map[string]*task
	waiting map[*task]bool
	// started has the version with which each job last started.
	started map[string]string
}

var tables = []string{"a", "b", "c", "d"}

func (s *simulation) edit(t *rapid.T) {
	s.jobs = nil
	for _, table := range tables {
		for part := range rapid.IntRange(0, 2).Draw(t, "parts") {
			j := job(fmt.Sprint(table, " ", part), rapid.SampledFrom([]string{"@hourly", "@every 2m"}).Draw(t, "every"))
			j.Version = rapid.SampledFrom([]string{"1", "2"}).Draw(t, "version")
			j.MaxBursts = rapid.IntRange(1, 3).Draw(t, "max bursts")
			s.jobs = append(s.jobs, j)
		}
	}
	s.board.Set(s.jobs, s.now)
}

func (s *simulation) request(t *rapid.T) {
	for _, table := range rapid.SliceOfDistinct(rapid.SampledFrom(tables), rapid.ID).Draw(t, "tables") {
		s.ask(t, &task{table: table})
	}
}

func (s *simulation) takeDue(t *rapid.T) {
	for _, burst := range s.board.Take(s.now) {
		for _, j := range burst.Jobs {
			table, _, _ := strings.Cut(j.Key, " ")
			s.ask(t, &task{table: table, job: &j})
		}
	}
}

func (s *simulation) ask(t *rapid.T, one *task) {
	s.waiting[one] = true
	if s.turns.Ask(one.table, one) {
		s.start(t, one)
	}
}

func (s *simulation) start(t *rapid.T, one *task) {
	if s.running[one.table] != nil {
		t.Fatalf("table %s overlaps itself", one.table)
	}
	delete(s.waiting, one)
	s.running[one.table] = one
	if one.job != nil {
		s.started[one.job.Key] = one.job.Version
	}
}

func (s *simulation) finishOne(t *rapid.T) {
	if len(s.running) == 0 {
		return
	}
	table := rapid.SampledFrom(slices.Sorted(maps.Keys(s.running))).Draw(t, "finishes")
	if j := s.running[table].job; j != nil {
		finish(s.board, *j, s.now)
	}
	delete(s.running, table)
	if next, wasWaiting := s.turns.End(table); wasWaiting {
		s.start(t, next)
	}
}

func (s *simulation) check(t *rapid.T) {
	for one := range s.waiting {
		if s.running[one.table] == nil {
			t.Fatalf("a task waits for table %s, which is free", one.table)
		}
	}
}

// settle lets everything end, with the clock stopped.
func (s *simulation) settle(t *rapid.T) {
	for s.takeDue(t); len(s.running) > 0; s.takeDue(t) {
		s.finishOne(t)
	}
}

func TestEveryDueTaskStartsInTheEnd(t *testing.T) {
	property.Check(t, 500, func(t *rapid.T) {
		s := &simulation{
			now:     noon,
			board:   NewBoard(map[string]Slot{}),
			running: map[string]*task{},
			waiting: map[*task]bool{},
			started: map[string]string{},
		}
		t.Repeat(map[string]func(*rapid.T){
			"":        s.check,
			"edit":    s.edit,
			"request": s.request,
			"take":    s.takeDue,
			"finish":  s.finishOne,
			"wait": func(t *rapid.T) {
				s.now = s.now.Add(time.Duration(rapid.IntRange(1, 70).Draw(t, "")) * time.Minute)
			},
		})

		s.settle(t)
		if len(s.waiting) > 0 {
			t.Fatalf("%d tasks never started", len(s.waiting))
		}
		for _, j := range s.jobs {
			if due := s.board.slots[j.Key].Due; !due.After(s.now) || s.board.Wake().After(due) {
				t.Fatalf("job %s is due at %v, and the board wakes at %v", j.Key, due, s.board.Wake())
			}
			if s.started[j.Key] != j.Version {
				t.Fatalf("job %s has not run as version %s", j.Key, j.Version)
			}
		}
	})
}
