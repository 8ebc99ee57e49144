package scheduler

import (
	"fmt"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/scheduler/cron"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func job(key, text string) Job {
	s, _ := cron.Parse(text, time.UTC)
	return Job{Key: key, Schedule: s, Version: "1", MaxBursts: 2}
}

func describe(at time.Time, bursts ...*Burst) (summary string) {
	for _, burst := range bursts {
		for _, job := range burst.Jobs {
			summary += job.Key + " "
		}
		summary += fmt.Sprint("missed ", burst.Missed(at), "; ")
	}
	return summary
}

func wantTaken(t *testing.T, b *Board, at time.Time, want string) {
	t.Helper()
	if got := describe(at, b.Take(at)...); got != want {
		t.Errorf("at %s got %q, want %q", at.Format(time.TimeOnly), got, want)
	}
}

func finish(b *Board, j Job, at time.Time) { b.Done(map[string]Slot{j.Key: j.SlotAfter(at)}, at) }

func TestDowntimeGivesOneCatchUpRun(t *testing.T) {
	b := NewBoard(map[string]Slot{
		"a":     {"@hourly", "1", noon},
		"b":     {"@hourly", "1", noon.Add(time.Hour)},
		"later": {"@daily", "1", noon.Add(12 * time.Hour)},
	})
	audit := job("audit", "@hourly")
	audit.WaitForFirstSlot = true
	now := noon.Add(330 * time.Minute)
	jobs := []Job{job("a", "@hourly"), job("b", "@hourly"), job("later", "@daily"), job("new", "@daily"), audit}

	if changed := b.Set(jobs, now); len(changed) != 2 {
		t.Errorf("changed %v", changed)
	}
	wantTaken(t, b, now, "a b missed 5; new missed 0; ")
	wantTaken(t, b, now.Add(time.Hour), "audit missed 0; ")
	if wake := b.Wake(); wake.After(noon.Add(12 * time.Hour)) {
		t.Errorf("wakes at %v", wake)
	}
}

func TestASlowJobHoldsUpNoOtherInItsBurst(t *testing.T) {
	b := NewBoard(map[string]Slot{})
	fast := job("fast", "@every 2s")
	b.Set([]Job{job("slow", "@every 2s"), fast}, noon)
	wantTaken(t, b, noon, "slow fast missed 0; ")
	for _, seconds := range []time.Duration{2, 4, 6} {
		finish(b, fast, noon.Add((seconds-1)*time.Second))
		wantTaken(t, b, noon.Add(seconds*time.Second), "fast missed 0; ")
	}
}

func TestAnEditedScheduleAppliesEvenMidRun(t *testing.T) {
	b := NewBoard(map[string]Slot{"idle": {"@daily", "1", noon.Add(12 * time.Hour)}})
	b.Set([]Job{job("idle", "@daily"), job("running", "@daily")}, noon)
	wantTaken(t, b, noon, "running missed 0; ")
	b.Set([]Job{job("idle", "@hourly"), job("running", "@hourly")}, noon)
	finish(b, job("running", "@daily"), noon)
	wantTaken(t, b, noon.Add(time.Hour), "idle running missed 0; ")
}

func TestAnEditedJobIsDueAtOnce(t *testing.T) {
	midnight := noon.Add(12 * time.Hour)
	b := NewBoard(map[string]Slot{"idle": {"@daily", "1", midnight}, "upgraded": {"@daily", "", midnight}})
	jobs := []Job{job("idle", "@daily"), job("running", "@daily"), job("upgraded", "@daily")}
	b.Set(jobs, noon)
	wantTaken(t, b, noon, "running missed 0; ")

	edited := []Job{jobs[0], jobs[1], jobs[2]}
	edited[0].Version = "2"
	edited[1].Version = "2"
	b.Set(edited, noon)
	wantTaken(t, b, noon, "idle missed 0; ")
	finish(b, jobs[1], noon)
	wantTaken(t, b, noon, "running missed 0; ")
}

func TestARestartTakesWhatIsLeftOfABurst(t *testing.T) {
	b := NewBoard(map[string]Slot{"done": {"@hourly", "1", noon.Add(time.Hour)}, "left": {"@hourly", "1", noon}})
	now := noon.Add(90 * time.Minute)
	b.Set([]Job{job("done", "@hourly"), job("left", "@hourly")}, now)

	noneIsFinished := func(string) bool { return false }
	if got := describe(now, b.TakeRest(" @hourly", noon, noneIsFinished)); got != "left missed 1; " {
		t.Error(got)
	}
	wantTaken(t, b, now, "done missed 0; ")
}

func TestAJobThatComesBackIsDueAtOnce(t *testing.T) {
	stored := map[string]Slot{"a": {"@daily", "1", noon.Add(12 * time.Hour)}}
	changed := NewBoard(stored).Set(nil, noon)

	restarted := NewBoard(changed)
	restarted.Set([]Job{job("a", "@daily")}, noon)
	wantTaken(t, restarted, noon, "a missed 0; ")
	if len(changed) != 1 {
		t.Errorf("the slots to store are %v", changed)
	}
}

func TestJobsOfOneBatchEachHaveTheirOwnDeadline(t *testing.T) {
	// The gap after the next slot is fifty minutes for a job due at noon, and ten for one due at ten past.
	const schedule = "0,10 * * * *"
	b := NewBoard(map[string]Slot{"a": {schedule, "1", noon}, "b": {schedule, "1", noon.Add(10 * time.Minute)}})
	b.Set([]Job{job("a", schedule), job("b", schedule)}, noon)

	for minutes, want := range map[int]string{0: "false false", 20: "false false", 22: "false true", 52: "true true"} {
		now := noon.Add(time.Duration(minutes) * time.Minute)
		if got := fmt.Sprint(b.IsOverdue("a", time.Time{}, now), b.IsOverdue("b", time.Time{}, now)); got != want {
			t.Errorf("after %d minutes got %s, want %s", minutes, got, want)
		}
	}
}
