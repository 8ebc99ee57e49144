package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

func TestHealthFollowsTheStoresWrites(t *testing.T) {
	var beats atomic.Int64
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	t.Cleanup(monitor.Close)
	storeServer := testbed.StartPostgres(t)
	settings := fmt.Sprintf("store: %s\nheartbeat: {url: %q, every: 1s}", storeServer.DSN("postgres"), monitor.URL)
	s := newSite(t, settings, "")
	daemon := serve(t, s.config)
	testbed.Eventually(t, "a heartbeat", func() bool { return beats.Load() > 0 })

	// As on a full disk, reads and small updates still work.
	storeServer.Exec(t, "postgres", "ALTER TABLE contractd.readings ADD CONSTRAINT is_full CHECK (false) NOT VALID")
	s.addDuplicate("a")
	daemon.await("trying again", 3)
	daemon.wantStalled()
	beatsBefore := beats.Load()
	daemon.awaitMore("trying again", 3)
	if beats.Load() != beatsBefore {
		t.Error("the heartbeat went on")
	}

	storeServer.Exec(t, "postgres", "ALTER TABLE contractd.readings DROP CONSTRAINT is_full")
	s.wantHooks("opened a")
	testbed.Eventually(t, "the heartbeat to resume", func() bool { return beats.Load() > beatsBefore })
	daemon.want(200, "contractd_store_up 1", "GET", "/metrics", "")
}

func (p *process) wantStalled() {
	p.t.Helper()
	p.want(200, "contractd_store_up 0", "GET", "/metrics", "")
	p.want(503, "not being recorded", "GET", "/readyz", "")
	p.want(200, "contractd is not recording results", "GET", "/", "")
}

func TestALockedStoreIsNoticedWithNothingToRun(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	daemon := serve(t, s.config)
	daemon.await("run finished", 1)
	isReady := func() bool {
		status, _ := daemon.call("GET", "/readyz", "")
		return status == http.StatusOK
	}

	db, err := sql.Open("sqlite", filepath.Join(s.dir, "contractd.db")+"?_txlock=immediate&_pragma=busy_timeout(9000)")
	testbed.Must(t, err)
	lock, err := db.Begin()
	testbed.Must(t, err)
	testbed.Eventually(t, "the lock to be noticed", func() bool { return !isReady() })
	daemon.wantStalled()

	testbed.Must(t, errors.Join(lock.Rollback(), db.Close()))
	testbed.Eventually(t, "the daemon to recover", isReady)
}

func TestAStaleContractRaisesAnAlert(t *testing.T) {
	s := newSite(t, "", "")
	daemon := serve(t, s.config)
	daemon.awaitState("a", "pass")

	lock := s.lockTables("a")
	alert := s.wantHooks("opened").Incident
	if alert.Warehouse != "w" || !strings.Contains(alert.Checks[0].Message, "run of a is overdue") {
		t.Errorf("got %+v", alert)
	}
	daemon.want(200, `"state":"stale","stale":true`, "GET", "/api/v1/contracts?select=a", "")
	daemon.want(200, `contractd_contract_stale{contract="a",table="a",warehouse="w"} 1`, "GET", "/metrics", "")

	testbed.Must(t, lock.Close(t.Context()))
	s.wantHooks("opened, resolved")
}

func TestAnInterruptedRunIsNoPass(t *testing.T) {
	s := newSite(t, "", "")
	s.addDuplicate("b")
	s.lockTables("a")
	run := start(t, "run", "--alert", "-c", s.config)
	testbed.Eventually(t, "b to be stored", func() bool { return strings.Contains(s.cli(0, "incidents"), "unique") })
	run.signal(syscall.SIGINT)
	if run.cmd.Wait() == nil {
		t.Error("the run exited with 0")
	}

	type listed struct {
		Runs []struct{ Contracts, Unfinished int }
	}
	runs := report[listed](t, 0, "history", "-c", s.config).Runs
	if len(runs) != 1 || runs[0].Contracts != 2 || runs[0].Unfinished != 1 {
		t.Errorf("got %+v", runs)
	}
}
