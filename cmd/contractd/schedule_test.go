package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

func TestAuditHeartbeatAndRetention(t *testing.T) {
	var beats atomic.Int64
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	t.Cleanup(monitor.Close)

	const settings = `schedule: '@yearly'
retention: 2s
heartbeat: {url: %q, every: 1s}
audits: [{name: all, schedule: '@every 2s', select: b, to: [hook]}]`
	s := newSite(t, fmt.Sprintf(settings, monitor.URL), "")
	s.sql("ALTER TABLE b ADD UNIQUE (k)")
	daemon := serve(t, s.config)

	hook := s.receiver.Await(t, 1)[0]
	if hook.Event != "audit" || hook.Audit.Counts["pass"] != 2 || hook.Audit.Counts["enforced"] != 0 {
		t.Errorf("want a summary of b, with its enforced key tested: %+v", hook)
	}
	testbed.Eventually(t, "two heartbeats", func() bool { return beats.Load() >= 2 })
	testbed.Eventually(t, "the first run to be pruned", func() bool {
		runs := daemon.want(200, "", "GET", "/api/v1/runs", "")
		return !strings.Contains(runs, `"schedule"`)
	})
}

func TestCatchUpAndNoOverlap(t *testing.T) {
	s := newSite(t, "", "")

	// A run of a takes longer than its schedule's interval, and divides by zero if another run holds the lock.
	s.sql(`DROP TABLE a;
		CREATE VIEW a AS
		SELECT 1 / pg_try_advisory_xact_lock(1)::int AS k
		FROM (SELECT pg_try_advisory_xact_lock(1), pg_sleep(1.2) OFFSET 0) s`)
	daemon := serve(t, s.config)
	for range 2 {
		daemon.want(202, "queued", "POST", "/api/v1/runs", `{"select": "a"}`)
	}
	daemon.await(`"trigger":"api"`, 2)
	daemon.awaitMore(`"trigger":"schedule"`, 1)
	daemon.stop()
	if strings.Contains(daemon.logged(), " error") {
		t.Error("two runs of one contract overlapped")
	}

	// Moving the due times back simulates an hour of downtime.
	s.sql("DROP VIEW a; CREATE TABLE a (k int)")
	s.editStore("UPDATE schedules SET due_at = (SELECT MIN(due_at) FROM schedules) - 3600000")
	serve(t, s.config).await("run finished", 2)

	var gaps []int
	for _, run := range report[history](t, 0, "history", "-c", s.config).Runs {
		if run.Missed > 1000 {
			gaps = append(gaps, run.Missed)
		}
	}
	if len(gaps) != 1 || gaps[0] < 3590 {
		t.Errorf("want one catch-up run for an hour's downtime, got gaps %v", gaps)
	}
}

func TestARuleRunsOnItsOwnSchedule(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	s.write("models/b.yml", `{kind: DataContract, apiVersion: v3.1.0, schema: [{name: b,
  properties: [{name: k, unique: true}],
  quality: [{metric: rowCount, mustBe: 1, scheduler: cron, schedule: "@every 1s"}]}]}`)
	serve(t, s.config).await("run finished", 3)

	s.addDuplicate("b")
	failing := s.wantHooks("opened b").Incident.Checks
	if len(failing) != 1 || failing[0].Kind != "row_count" {
		t.Errorf("only the rule should have run again: %+v", failing)
	}
}
