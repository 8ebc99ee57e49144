package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLosingCompiledSQLResolvesNothing(t *testing.T) {
	const manifest = `{"metadata": {"dbt_schema_version": "manifest/v12.json"}, "nodes": {
		"model.p.m": {"resource_type": "model", "name": "m", "relation_name": "a"},
		"test.p.t": {"resource_type": "test", "name": "t", "raw_code": %q, "compiled_code": %q,
			"depends_on": {"nodes": ["model.p.m"]}}}}`
	steps := []struct {
		source      string
		compiledSQL string
		exitCode    int
		hooks       string
	}{
		{"first", "select 1 from a", 1, "opened m"},
		{"first", "", 1, "opened m"},
		{"edited", "", 0, "opened m"},
		{"edited", "select 1 from a where false", 0, "opened m, resolved m"},
	}

	s := newSite(t, "", "")
	for _, step := range steps {
		s.write("models/manifest.json", fmt.Sprintf(manifest, step.source, step.compiledSQL))
		s.cli(step.exitCode, "run", "--alert")
		s.wantHooks(step.hooks)
	}
}

func TestAcknowledgeAndSilence(t *testing.T) {
	s := newSite(t, "", "")
	daemon := serve(t, s.config)
	silence := report[struct{ ID string }](t, 0, "silence", "a", "--for", "1h", "-c", s.config)
	s.addDuplicate("a")
	daemon.await("incident opened", 1)
	if out := s.cli(0, "incidents"); !strings.Contains(out, "nobody told, silenced until") {
		t.Error(out)
	}
	s.cli(0, "silence", "--end", silence.ID)
	id := s.wantHooks("opened a").Incident.ID

	// An acknowledged incident gets no reminders.
	s.cli(0, "ack", id, "--by", "ann", "-m", "on it")
	s.cli(2, "ack", "no-such-incident")
	s.configure("", "remind_every: 1s")
	daemon.await(`"reloaded"`, 1)
	daemon.awaitMore("run finished", 3)
	s.wantHooks("opened a")
	out := s.cli(0, "incidents", id)
	if !strings.Contains(out, "acknowledged by ann") || !strings.Contains(out, "HAVING") {
		t.Error(out)
	}

	// When a silence expires, the withheld message is sent and reminders resume.
	daemon.want(201, `"about":"b"`, "POST", "/api/v1/silences", `{"select": "b", "for": "3s"}`)
	s.addDuplicate("b")
	hooks := s.receiver.Await(t, 3)
	if hooks[1].Event != "opened" || hooks[2].Event != "reminder" || hooks[2].Incident.Contract != "b" {
		t.Errorf("got %+v", hooks)
	}
}

func TestOpenAfterAndLastingErrors(t *testing.T) {
	s := newSite(t, "", "open_after: 2")
	s.addDuplicate("a")
	s.write("models/b.yml", "models: [{name: b, constraints: [{type: check, expression: gone > 0}]}]")
	s.cli(1, "run")
	s.cli(1, "run", "--alert")
	if hooks := s.receiver.Hooks(); len(hooks) > 0 {
		t.Fatalf("too soon: %+v", hooks)
	}
	s.cli(1, "run", "--alert")
	s.wantHooks("opened a")
	s.cli(1, "run", "--alert")
	s.wantHooks("opened a, opened b")

	// With a real constraint the check counts as enforced, but only a tested pass may resolve the incident.
	s.resetRows("a")
	s.sql("ALTER TABLE a ADD UNIQUE (k)")
	s.cli(0, "run", "a", "--alert")
	if hook := s.wantHooks("opened a, opened b, resolved a"); hook.Incident.Checks[0].Status != "pass" {
		t.Errorf("got %+v", hook)
	}

	s.cli(0, "doctor", "--notify")
	s.wantHooks("opened a, opened b, resolved a, opened contractd test")
	s.receiver.Down.Store(true)
	if out := s.cli(3, "doctor", "--notify=hook"); !strings.Contains(out, "503") {
		t.Error(out)
	}
}
