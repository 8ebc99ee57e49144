package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// maxKillsPerSite splits a long round over sites that run side by side.
const maxKillsPerSite = 250

// TestKillLosesNothing kills the daemon at random moments, while the tables break and recover and the receiver goes
// down and comes back. One table is slow, so some kills land when part of a run is stored.
func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("KILLS"), "12"))
	testbed.Must(t, err)

	total := &killTally{}
	t.Cleanup(func() { t.Log(total) })
	for done := 0; done < kills; done += maxKillsPerSite {
		t.Run(fmt.Sprint("site", done/maxKillsPerSite), func(t *testing.T) {
			s := newSite(t, "", "")
			s.sql("CREATE TABLE c AS SELECT 1 AS k; CREATE VIEW slow AS SELECT k FROM c, pg_sleep(0.5)")
			s.write("models/slow.yml", uniqueKeyContract("slow"))

			random := rand.New(rand.NewPCG(9, uint64(done)))
			interrupted := s.killRepeatedly(min(kills-done, maxKillsPerSite), random, total)
			s.recoverEverything()

			all := report[history](t, 0, "history", "-n", "100000", "-c", s.config)
			s.wantMessagesToMatchIncidents(all)
			s.wantIncidentsToMatchRuns(all, "slow")
			for _, run := range interrupted {
				s.wantRunFinished(all, run)
			}
			total.noteSite(s.receiver, all, len(interrupted))
		})
	}
}

// killTally adds up the figures of all sites.
type killTally struct {
	mu                          sync.Mutex
	kills, midRunKills          int
	runs, interruptedRuns       int
	incidents                   int
	messages, repeats, refusals int
	slowestStart                time.Duration
}

func (k *killTally) noteKill(isMidRun bool, timeToLead time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kills++
	if isMidRun {
		k.midRunKills++
	}
	k.slowestStart = max(k.slowestStart, timeToLead)
}

func (k *killTally) noteSite(receiver *testbed.Receiver, all history, interruptedRuns int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	hooks := receiver.Hooks()
	messages := len(withoutRepeats(hooks))
	k.runs += len(all.Runs)
	k.interruptedRuns += interruptedRuns
	k.incidents += len(all.Incidents)
	k.messages += messages
	k.repeats += len(hooks) - messages
	k.refusals += int(receiver.Refused.Load())
}

func (k *killTally) String() string {
	const format = "%d kills, %d in mid-run: %d runs, %d finished after a restart, %d incidents, " +
		"%d messages, %d repeats, %d refusals; slowest start %s"
	return fmt.Sprintf(format, k.kills, k.midRunKills, k.runs, k.interruptedRuns, k.incidents,
		k.messages, k.repeats, k.refusals, k.slowestStart)
}

// storedRun is the JSON output of contractd history --run.
type storedRun struct {
	ID                    string
	Contracts, Unfinished int
	Counts                map[string]int
	Results               []map[string]any
}

// killRepeatedly returns the runs that a kill left partly stored, by id, as they stood after that kill.
func (s *site) killRepeatedly(kills int, random *rand.Rand, total *killTally) map[string]storedRun {
	interrupted := map[string]storedRun{}
	for i := range kills {
		var timeToLead time.Duration
		if i == 0 {
			s.killInFirstRun()
		} else {
			timeToLead = s.killAtRandom(random)
		}

		// A kill counts as in mid-run only if the process that it ended had stored part of that run.
		isMidRun := false
		for _, id := range s.partlyStoredRuns() {
			if _, isKnown := interrupted[id]; !isKnown {
				interrupted[id] = report[storedRun](s.t, 0, "history", "--run", id, "-c", s.config)
				isMidRun = true
			}
		}
		total.noteKill(isMidRun, timeToLead)
	}

	if len(interrupted) == 0 {
		s.t.Error("no kill landed in mid-run")
	}
	return interrupted
}

// killInFirstRun is sure to land in mid-run: a new store's first run has every table, and the slow one cannot finish.
func (s *site) killInFirstRun() {
	s.addDuplicate("a")
	lock := s.lockTables("c")
	daemon := serve(s.t, s.config)
	daemon.await("incident opened", 1)
	daemon.kill()
	testbed.Must(s.t, lock.Close(s.t.Context()))
}

// killAtRandom returns how long the daemon took to lead, or zero if the kill did not wait for that.
func (s *site) killAtRandom(random *rand.Rand) (timeToLead time.Duration) {
	for _, table := range []string{"a", "b", "c"} {
		if random.IntN(2) == 0 {
			s.addDuplicate(table)
		} else {
			s.resetRows(table)
		}
	}
	s.receiver.Down.Store(random.IntN(3) == 0)

	started := time.Now()
	daemon := serve(s.t, s.config)
	if random.IntN(5) > 0 {
		daemon.await(`"leading"`, 1)
		timeToLead = time.Since(started)
	}
	// The sleep only picks the moment of the kill. No result depends on its length.
	time.Sleep(timeUntilKill(random))
	daemon.kill()
	return timeToLead
}

// partlyStoredRuns returns the ids of the runs that have not ended, which no command lists.
func (s *site) partlyStoredRuns() []string {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.dir, "contractd.db")+"?mode=ro")
	testbed.Must(s.t, err)
	var ids string
	err = db.QueryRow(`SELECT COALESCE(group_concat(id, ' '), '') FROM runs WHERE pending <> ''`).Scan(&ids)
	testbed.Must(s.t, errors.Join(err, db.Close()))
	return strings.Fields(ids)
}

// recoverEverything mends the tables and the receiver, and runs a daemon until nothing is open or waiting.
func (s *site) recoverEverything() {
	s.receiver.Down.Store(false)
	daemon := serve(s.t, s.config)
	s.addDuplicate("a")
	daemon.awaitMore("run finished", 3)
	for _, table := range []string{"a", "b", "c"} {
		s.resetRows(table)
	}

	// A reading of the broken rows may still be under way. None is once a later one has passed.
	testbed.Eventually(s.t, "a run to pass", func() bool {
		return strings.Contains(daemon.want(200, "", "POST", "/api/v1/runs?wait=true", ""), `"verdict":"pass"`)
	})
	listsNothing := func(path string) bool {
		return strings.Contains(daemon.want(200, "", "GET", path, ""), "[]}")
	}
	testbed.Eventually(s.t, "every incident to resolve and every message to arrive", func() bool {
		return listsNothing("/api/v1/incidents") && listsNothing("/api/v1/undelivered")
	})
	daemon.stop()
}

// wantMessagesToMatchIncidents requires each incident's opened and then its resolved, and only repeats besides.
func (s *site) wantMessagesToMatchIncidents(all history) {
	s.t.Helper()
	received := map[string][]string{}
	for _, hook := range withoutRepeats(s.receiver.Hooks()) {
		table := hook.Incident.Contract
		received[table] = append(received[table], hook.Event+" "+hook.Incident.ID)
	}
	stored := map[string][]string{}
	for _, incident := range slices.Backward(all.Incidents) {
		stored[incident.Contract] = append(stored[incident.Contract], "opened "+incident.ID, "resolved "+incident.ID)
	}
	if fmt.Sprint(received) != fmt.Sprint(stored) || len(all.Incidents) == 0 {
		s.t.Errorf("the receiver got\n%v\nbut the store has\n%v", received, stored)
	}
}

// wantRunFinished requires that an interrupted run has ended under its id, with what it had and with each table once.
func (s *site) wantRunFinished(all history, before storedRun) {
	s.t.Helper()
	hasEnded := false
	for _, run := range all.Runs {
		hasEnded = hasEnded || run.ID == before.ID
	}
	after := report[storedRun](s.t, 0, "history", "--run", before.ID, "-c", s.config)
	if !hasEnded || before.Unfinished == 0 || after.Unfinished != 0 || after.Contracts != before.Contracts {
		s.t.Errorf("a run was left as\n%+v\nand is now\n%+v\nended: %t", before, after, hasEnded)
	}

	resultOf := map[any]map[string]any{}
	tables := map[any]bool{}
	for _, result := range after.Results {
		resultOf[result["id"]] = result
		tables[result["contract"]] = true
	}
	counted := 0
	for _, n := range after.Counts {
		counted += n
	}
	if len(tables) != after.Contracts || len(resultOf) != len(after.Results) || counted != len(after.Results) {
		s.t.Errorf("a run lacks a table, or has one twice:\n%+v", after)
	}
	for _, result := range before.Results {
		if now := resultOf[result["id"]]; !reflect.DeepEqual(now, result) {
			s.t.Errorf("run %s had\n%v\nand now has\n%v", before.ID, result, now)
		}
	}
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
// It looks at a, b and any other tables given.
func (s *site) wantIncidentsToMatchRuns(all history, otherTables ...string) {
	s.t.Helper()
	for _, table := range append([]string{"a", "b"}, otherTables...) {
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
