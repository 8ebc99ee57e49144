package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// TestKillLosesNothing kills the daemon at random moments, while the tables break and recover and the receiver goes
// down and comes back.
func TestKillLosesNothing(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("KILLS"), "12"))
	testbed.Must(t, err)
	s := newSite(t, "", "")
	random := rand.New(rand.NewPCG(9, 9))

	var slowestStart time.Duration
	for range kills {
		for _, table := range []string{"a", "b"} {
			if random.IntN(2) == 0 {
				s.addDuplicate(table)
			} else {
				s.resetRows(table)
			}
		}
		s.receiver.Down.Store(random.IntN(3) == 0)

		started := time.Now()
		daemon := serve(t, s.config)
		if random.IntN(5) > 0 {
			daemon.await(`"leading"`, 1)
			slowestStart = max(slowestStart, time.Since(started))
		}
		// The sleep only picks the moment of the kill. No result depends on its length.
		time.Sleep(timeUntilKill(random))
		daemon.kill()
	}

	s.receiver.Down.Store(false)
	daemon := serve(t, s.config)
	s.addDuplicate("a")
	daemon.awaitMore("run finished", 3)
	s.resetRows("a")
	s.resetRows("b")
	listsNothing := func(path string) bool {
		return strings.Contains(daemon.want(200, "", "GET", path, ""), "[]}")
	}
	testbed.Eventually(t, "every incident to resolve and every message to arrive", func() bool {
		return listsNothing("/api/v1/incidents") && listsNothing("/api/v1/undelivered")
	})
	daemon.stop()

	// Repeats aside, each table's messages must alternate between opened and resolved, and match the store.
	hooks := s.receiver.Hooks()
	messages := withoutRepeats(hooks)
	received := map[string][]string{}
	for _, hook := range messages {
		table := hook.Incident.Contract
		received[table] = append(received[table], hook.Event+" "+hook.Incident.ID)
	}
	all := report[history](t, 0, "history", "-n", "100000", "-c", s.config)
	stored := map[string][]string{}
	for _, incident := range slices.Backward(all.Incidents) {
		stored[incident.Contract] = append(stored[incident.Contract], "opened "+incident.ID, "resolved "+incident.ID)
	}
	if fmt.Sprint(received) != fmt.Sprint(stored) || len(all.Incidents) == 0 {
		t.Errorf("the receiver got\n%v\nbut the store has\n%v", received, stored)
	}
	s.wantIncidentsToMatchRuns(all)

	repeats := len(hooks) - len(messages)
	t.Logf("%d kills: %d runs, %d incidents, %d messages, %d repeats, %d refusals; slowest start %s",
		kills, len(all.Runs), len(all.Incidents), len(messages), repeats, s.receiver.Refused.Load(), slowestStart)
}

// timeUntilKill picks a random delay. Runs start on the second, so half of the delays end just after one.
func timeUntilKill(random *rand.Rand) time.Duration {
	delay := time.Duration(random.IntN(1400)) * time.Millisecond
	if random.IntN(2) == 0 {
		return delay
	}
	nextSecond := time.Now().Truncate(time.Second).Add(time.Second)
	return time.Until(nextSecond.Add(delay / 5))
}

// withoutRepeats keeps the first delivery of each message. A repeat has the same webhook id.
func withoutRepeats(hooks []testbed.Hook) []testbed.Hook {
	var first []testbed.Hook
	seen := map[string]bool{}
	for _, hook := range hooks {
		if !seen[hook.WebhookID] {
			seen[hook.WebhookID] = true
			first = append(first, hook)
		}
	}
	return first
}

// wantIncidentsToMatchRuns requires one incident for each streak of failing runs, and no slot recorded twice.
func (s *site) wantIncidentsToMatchRuns(all history) {
	s.t.Helper()
	for _, table := range []string{"a", "b"} {
		runs := report[history](s.t, 0, "history", table, "-n", "100000", "-c", s.config).Runs

		streaks := 0
		wasFailing := false
		slots := map[string]bool{}
		for _, run := range slices.Backward(runs) {
			if run.DueAt != "" && slots[run.DueAt] {
				s.t.Errorf("%s: the slot %s was recorded twice", table, run.DueAt)
			}
			slots[run.DueAt] = true

			failing := len(run.Findings) > 0
			if failing && run.Findings[0].Status == "error" {
				continue // a run that could not check neither starts nor ends a streak
			}
			if failing && !wasFailing {
				streaks++
			}
			wasFailing = failing
		}

		incidents := 0
		for _, incident := range all.Incidents {
			if incident.Contract == table {
				incidents++
			}
		}
		if streaks != incidents {
			s.t.Errorf("%s has %d streaks of failing runs, but %d incidents", table, streaks, incidents)
		}
	}
}

// TestReplicas uses the default lease, so the takeover times that it logs are the ones that users get.
func TestReplicas(t *testing.T) {
	storeServer := testbed.StartPostgres(t)
	s := newSite(t, "store: "+storeServer.DSN("postgres"), "")
	first := serve(t, s.config)
	first.await("run finished", 1)
	second := serve(t, s.config)
	second.await("standing by", 1)
	second.want(200, `"verdict":"pass"`, "POST", "/api/v1/runs?wait=true", "")

	paused := time.Now()
	first.signal(syscall.SIGSTOP)
	s.addDuplicate("a")
	second.await("run finished", 1)
	t.Logf("takeover from a paused leader: %s", time.Since(paused))
	s.wantHooks("opened a")
	first.signal(syscall.SIGCONT)
	first.await("lost the lead", 1)
	first.await("standing by", 1)

	// By now the message's delivery is on record, so no takeover repeats it.
	second.awaitMore("run finished", 1)
	killed := time.Now()
	second.kill()
	s.resetRows("a")
	first.await(`"leading"`, 2)
	t.Logf("takeover from a killed leader: %s", time.Since(killed))
	s.wantHooks("opened a, resolved a")
	s.wantIncidentsToMatchRuns(report[history](t, 0, "history", "-c", s.config))
}

func TestSurvivesRestartsOfStoreAndWarehouse(t *testing.T) {
	storeServer := testbed.StartPostgres(t)
	s := newSite(t, "store: "+storeServer.DSN("postgres"), "")
	daemon := serve(t, s.config)
	daemon.await("run finished", 1)

	storeServer.Stop()
	s.addDuplicate("a")
	daemon.await("trying again", 3)
	daemon.want(503, "", "GET", "/readyz", "")
	storeServer.Start(t)
	s.wantHooks("opened a")

	// An unreachable warehouse is one incident for both tables, and doesn't resolve the open one.
	s.warehouse.Stop()
	hook := s.wantHooks("opened a, opened")
	if hook.Incident.Warehouse != "w" || !strings.Contains(hook.Incident.Checks[0].Message, "cannot reach") {
		t.Errorf("got %+v", hook)
	}
	s.warehouse.Start(t)
	s.wantHooks("opened a, opened, resolved")
	s.resetRows("a")
	s.wantHooks("opened a, opened, resolved, resolved a")

	daemon.stop()
	if strings.Contains(daemon.logged(), "admin-pass") {
		t.Error("the log holds a password")
	}
}
