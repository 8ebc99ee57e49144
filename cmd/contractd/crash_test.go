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

// TestKillLosesNothing kills the daemon at random moments while the data and the receiver come and go.
func TestKillLosesNothing(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("KILLS"), "12"))
	testbed.Must(t, err)
	s := newSite(t, "", "")
	random, slowestStart := rand.New(rand.NewPCG(9, 9)), time.Duration(0)
	for range kills {
		for _, table := range []string{"a", "b"} {
			[]func(string){s.spoil, s.mend}[random.IntN(2)](table)
		}
		s.receiver.Down.Store(random.IntN(3) == 0)
		started, daemon := time.Now(), serve(t, s.config)
		// The sleeps pick the moment of death. Nothing waits on them for a result.
		if random.IntN(5) > 0 {
			daemon.await(`"leading"`, 1)
			slowestStart = max(slowestStart, time.Since(started))
		}
		// Runs start on the second, so half of the kills aim at the moments just after it.
		if delay := time.Duration(random.IntN(1400)) * time.Millisecond; random.IntN(2) == 0 {
			time.Sleep(delay)
		} else {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + delay/5)))
		}
		daemon.kill()
	}
	s.receiver.Down.Store(false)
	daemon := serve(t, s.config)
	s.spoil("a")
	daemon.awaitMore("run finished", 3)
	s.mend("a")
	s.mend("b")
	testbed.Eventually(t, "every incident to resolve and every message to arrive", func() bool {
		return strings.Contains(daemon.want(200, "", "GET", "/api/v1/incidents", ""), "[]}") && strings.Contains(daemon.want(200, "", "GET", "/api/v1/undelivered", ""), "[]}")
	})
	daemon.stop()

	// Repeats carry the same id. Without them, each table's story must alternate, and match the store's.
	heard, seen := map[string][]string{}, map[string]bool{}
	for _, hook := range s.receiver.Hooks() {
		if !seen[hook.WebhookID] {
			seen[hook.WebhookID] = true
			heard[hook.Incident.Contract] = append(heard[hook.Incident.Contract], hook.Event+" "+hook.Incident.ID)
		}
	}
	h := report[history](t, 0, "history", "-n", "100000", "-c", s.config)
	stored := map[string][]string{}
	for _, incident := range slices.Backward(h.Incidents) {
		stored[incident.Contract] = append(stored[incident.Contract], "opened "+incident.ID, "resolved "+incident.ID)
	}
	if fmt.Sprint(heard) != fmt.Sprint(stored) || len(h.Incidents) == 0 {
		t.Errorf("the receiver heard\n%v\nbut the store has\n%v", heard, stored)
	}
	s.wantStoryOfResults(h)
	t.Logf("%d kills: %d runs, %d incidents, %d messages, %d repeats, %d refusals; slowest start %s",
		kills, len(h.Runs), len(h.Incidents), len(seen), len(s.receiver.Hooks())-len(seen), s.receiver.Refused.Load(), slowestStart)
}

// wantStoryOfResults requires one incident for each unbroken spell of failing runs, and no slot recorded twice.
func (s *site) wantStoryOfResults(all history) {
	s.t.Helper()
	for _, table := range []string{"a", "b"} {
		spells, failing, slots := 0, false, map[string]bool{}
		for _, run := range slices.Backward(report[history](s.t, 0, "history", table, "-n", "100000", "-c", s.config).Runs) {
			if run.DueAt != "" && slots[run.DueAt] {
				s.t.Errorf("%s: the slot %s was recorded twice", table, run.DueAt)
			}
			slots[run.DueAt] = true
			if len(run.Findings) > 0 && run.Findings[0].Status == "error" {
				continue
			}
			if len(run.Findings) > 0 && !failing {
				spells++
			}
			failing = len(run.Findings) > 0
		}
		for _, incident := range all.Incidents {
			if incident.Contract == table {
				spells--
			}
		}
		if spells != 0 {
			s.t.Errorf("%s has %d more spells of failure than incidents", table, spells)
		}
	}
}

// TestReplicas uses the default lease, so that what it logs is what users get.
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
	s.spoil("a")
	second.await("run finished", 1)
	t.Logf("takeover from a paused leader: %s", time.Since(paused))
	s.heard("opened a")
	first.signal(syscall.SIGCONT)
	first.await("lost the lead", 1)
	first.await("standing by", 1)

	// By now the message's delivery is on record, so no takeover repeats it.
	second.awaitMore("run finished", 1)
	killed := time.Now()
	second.kill()
	s.mend("a")
	first.await(`"leading"`, 2)
	t.Logf("takeover from a killed leader: %s", time.Since(killed))
	s.heard("opened a, resolved a")
	s.wantStoryOfResults(report[history](t, 0, "history", "-c", s.config))
}

func TestSurvivesRestartsOfStoreAndWarehouse(t *testing.T) {
	storeServer := testbed.StartPostgres(t)
	s := newSite(t, "store: "+storeServer.DSN("postgres"), "")
	daemon := serve(t, s.config)
	daemon.await("run finished", 1)

	storeServer.Stop()
	s.spoil("a")
	daemon.await("trying again", 3)
	daemon.want(503, "", "GET", "/readyz", "")
	storeServer.Start(t)
	s.heard("opened a")

	// Two tables, one incident; and being unable to look resolves nothing.
	s.warehouse.Stop()
	if hook := s.heard("opened a, opened"); hook.Incident.Warehouse != "w" || !strings.Contains(hook.Incident.Checks[0].Message, "cannot reach") {
		t.Errorf("got %+v", hook)
	}
	s.warehouse.Start(t)
	s.heard("opened a, opened, resolved")
	s.mend("a")
	s.heard("opened a, opened, resolved, resolved a")
	if daemon.stop(); strings.Contains(daemon.logged(), "admin-pass") {
		t.Error("the log holds a password")
	}
}
