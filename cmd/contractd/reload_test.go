package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestReload(t *testing.T) {
	s := newSite(t, "", "")
	s.addDuplicate("a")
	daemon := serve(t, s.config)
	s.wantHooks("opened a")

	s.write("models/a.yml", "models: [{name: a, constraints: [{type: uniqe}]}]")
	hook := s.wantHooks("opened a, opened")
	if !strings.Contains(hook.Incident.Checks[0].Message, `a.yml:1:41: unknown constraint type "uniqe"`) {
		t.Errorf("got %+v", hook)
	}
	daemon.want(200, "contractd_config_ok 0", "GET", "/metrics", "")

	// The last good contracts are still checked.
	s.resetRows("a")
	s.wantHooks("opened a, opened, resolved a")

	// After a restart there is no last good set, but the other files are checked.
	daemon.stop()
	s.addDuplicate("b")
	daemon = serve(t, s.config)
	s.wantHooks("opened a, opened, resolved a, opened b")
	s.write("models/a.yml", uniqueKeyContract("a"))
	s.wantHooks("opened a, opened, resolved a, opened b, resolved")

	s.write("models/b.yml", "models: []")
	hook = s.wantHooks("opened a, opened, resolved a, opened b, resolved, resolved b")
	if !strings.Contains(hook.Incident.Resolution, "removed from the contract") {
		t.Errorf("got %+v", hook)
	}

	reloads := strings.Count(daemon.logged(), `"reloaded"`)
	daemon.signal(syscall.SIGHUP)
	daemon.await(`"reloaded"`, reloads+1)
	daemon.stop()
}

func TestABrokenFileHoldsUpNoNewContract(t *testing.T) {
	s := newSite(t, "", "")
	s.addDuplicate("a")
	serve(t, s.config)
	s.wantHooks("opened a")

	s.write("models/a.yml", "")
	hook := s.wantHooks("opened a, opened")
	if !strings.Contains(hook.Incident.Checks[0].Message, "a.yml is empty") {
		t.Errorf("got %+v", hook)
	}

	s.write("models/a.yml", "models: [")
	s.sql("CREATE TABLE c AS SELECT 1 AS k UNION ALL SELECT 1")
	s.write("models/c.yml", uniqueKeyContract("c"))
	s.wantHooks("opened a, opened, opened c")
}

func TestConsumersHearOfABreakingChange(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "routes: [{match: {owner: rita}, to: [hook]}], default: []")
	const contract = `models: [{name: a, columns: [{name: k, data_type: %s}]}]
exposures: [{name: board, type: dashboard, owner: {name: rita}, depends_on: ["ref('a')"]}]`
	s.write("models/a.yml", fmt.Sprintf(contract, "int"))
	daemon := serve(t, s.config)
	daemon.await("run finished", 1)

	// No consumer is notified of an addition, of a breaking change with nothing downstream, or of a broken file.
	s.write("models/a.yml", fmt.Sprintf(contract, "int, data_tests: [unique, not_null]"))
	s.write("models/b.yml", "models: [{name: b, constraints: [{type: not_null, columns: [k]}]}]")
	daemon.await("a breaking change", 1)
	s.write("models/a.yml", "models: [")
	daemon.await("reload failed", 1)

	s.write("models/a.yml", fmt.Sprintf(contract, "int, data_tests: [unique]"))
	changes := s.wantHooks("changed").Changes
	if len(changes) != 1 || changes[0].Change != "constraint_removed" || changes[0].Affected[0].Name != "board" {
		t.Errorf("got %+v", changes)
	}

	// A change made while the daemon is stopped is sent too, and only once.
	daemon.stop()
	s.write("models/a.yml", fmt.Sprintf(contract, "text, data_tests: [unique]"))
	for range 2 {
		daemon = serve(t, s.config)
		daemon.want(200, "finished", "POST", "/api/v1/runs?select=b&wait=true", "")
		changes = s.wantHooks("changed, changed").Changes
		if changes[0].Change != "column_retyped" {
			t.Errorf("got %+v", changes)
		}
		daemon.stop()
	}
}
