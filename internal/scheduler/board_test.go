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
	return Job{Key: key, Schedule: s}
}

func take(b *Board, at time.Time) (bursts []Burst, summary string) {
	bursts = b.Take(at, func(key string) bool { return key == "busy" })
	for _, burst := range bursts {
		summary += fmt.Sprint(burst.Keys, " missed ", burst.Missed(at), "; ")
	}
	return bursts, summary
}

func TestDowntimeGivesOneCatchUpRun(t *testing.T) {
	b := NewBoard(map[string]Slot{
		"a":     {"@hourly", noon},
		"b":     {"@hourly", noon},
		"later": {"@daily", noon.Add(12 * time.Hour)},
	})
	audit := job("audit", "@hourly")
	audit.WaitForFirstSlot = true
	now := noon.Add(330 * time.Minute)
	made := b.Set([]Job{
		job("a", "@hourly"),
		job("b", "@hourly"),
		job("later", "@daily"),
		job("new", "@daily"),
		job("busy", "@daily"),
		audit,
	}, now)

	bursts, got := take(b, now)
	if want := "[a b] missed 5; [new] missed 0; "; got != want || len(made) != 3 {
		t.Fatalf("got %s with new slots %v, want %s", got, made, want)
	}
	if _, got := take(b, now.Add(time.Hour)); got != "[audit] missed 0; " {
		t.Errorf("a running job was taken again: %s", got)
	}
	b.Done(bursts[0], noon.Add(7*time.Hour), now)
	if wake := b.Wake(now.Add(time.Hour), noon.Add(24*time.Hour)); !wake.Equal(noon.Add(7 * time.Hour)) {
		t.Errorf("wakes at %v", wake)
	}
}

func TestAnEditedScheduleAppliesEvenMidRun(t *testing.T) {
	b := NewBoard(map[string]Slot{"idle": {"@daily", noon.Add(12 * time.Hour)}})
	b.Set([]Job{job("idle", "@daily"), job("running", "@daily")}, noon)
	bursts, _ := take(b, noon)
	b.Set([]Job{job("idle", "@hourly"), job("running", "@hourly")}, noon)
	b.Done(bursts[0], noon.Add(12*time.Hour), noon)
	if _, got := take(b, noon.Add(time.Hour)); got != "[idle running] missed 0; " {
		t.Error(got)
	}
}
