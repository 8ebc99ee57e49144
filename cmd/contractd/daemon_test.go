package main

import (
	"database/sql"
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

// site is a daemon's surroundings: a warehouse with tables a and b, their contracts, a receiver and a config.
type site struct {
	t           *testing.T
	warehouse   *testbed.Postgres
	receiver    *testbed.Receiver
	dir, config string
}

func keyContract(name string) string {
	return "models: [{name: " + name + ", constraints: [{type: unique, columns: [k]}]}]\n"
}

func newSite(t *testing.T, top, alerts string) *site {
	t.Parallel()
	s := &site{t: t, warehouse: testbed.StartPostgres(t), receiver: testbed.StartReceiver(t), dir: t.TempDir()}
	for _, name := range []string{"a", "b"} {
		s.sql("CREATE TABLE " + name + " AS SELECT 1 AS k")
		s.write("models/"+name+".yml", keyContract(name))
	}
	s.configure(top, alerts)
	return s
}

func (s *site) configure(top, alerts string) {
	if !strings.HasPrefix(top, "schedule") {
		top += "\nschedule: '@every 1s'"
	}
	s.config = s.write("contractd.yaml", fmt.Sprintf(`%s
listen: 127.0.0.1:0
warehouses: {w: {type: postgres, lock_timeout: 2m, dsn: %q}}
contracts: [models]
alerts: {channels: {hook: {type: webhook, url: %q}}, %s}`, top, s.warehouse.DSN("postgres"), s.receiver.URL, alerts))
}

func (s *site) write(name, text string) string { return testbed.WriteFile(s.t, s.dir, name, text) }
func (s *site) sql(script string)              { s.warehouse.Exec(s.t, "postgres", script) }
func (s *site) spoil(table string)             { s.sql("INSERT INTO " + table + " VALUES (1)") }
func (s *site) mend(table string) {
	s.sql("DELETE FROM " + table + "; INSERT INTO " + table + " VALUES (1)")
}

func (s *site) cli(code int, args ...string) string {
	s.t.Helper()
	stdout, _ := contractd(s.t, code, append(args, "-c", s.config)...)
	return stdout
}

// heard waits for as many messages as want lists, such as "opened a, resolved a", and requires those. It returns the last.
func (s *site) heard(want string) testbed.Hook {
	s.t.Helper()
	var got []string
	hooks := s.receiver.Await(s.t, strings.Count(want, ",")+1)
	for _, hook := range hooks {
		got = append(got, strings.TrimSpace(hook.Event+" "+hook.Incident.Contract))
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("heard %q, want %q", strings.Join(got, ", "), want)
	}
	return hooks[len(hooks)-1]
}

func TestReload(t *testing.T) {
	s := newSite(t, "", "")
	s.spoil("a")
	daemon := serve(t, s.config)
	s.heard("opened a")

	s.write("models/a.yml", "models: [{name: a, constraints: [{type: uniqe}]}]")
	if hook := s.heard("opened a, opened"); !strings.Contains(hook.Incident.Checks[0].Message, `a.yml:1:41: unknown constraint type "uniqe"`) {
		t.Errorf("got %+v", hook)
	}
	daemon.want(200, "contractd_config_ok 0", "GET", "/metrics", "")
	// The last good contracts are still checked.
	s.mend("a")
	s.heard("opened a, opened, resolved a")

	// After a restart there is no last good set, but the other files are checked.
	daemon.stop()
	s.spoil("b")
	daemon = serve(t, s.config)
	s.heard("opened a, opened, resolved a, opened b")
	s.write("models/a.yml", keyContract("a"))
	s.heard("opened a, opened, resolved a, opened b, resolved")

	s.write("models/b.yml", "models: []")
	if hook := s.heard("opened a, opened, resolved a, opened b, resolved, resolved b"); !strings.Contains(hook.Incident.Resolution, "removed from the contract") {
		t.Errorf("got %+v", hook)
	}
	reloads := strings.Count(daemon.logged(), `"reloaded"`)
	daemon.signal(syscall.SIGHUP)
	daemon.await(`"reloaded"`, reloads+1)
	daemon.stop()
}

func TestABrokenFileHoldsUpNoNewContract(t *testing.T) {
	s := newSite(t, "", "")
	s.spoil("a")
	serve(t, s.config)
	s.heard("opened a")
	s.write("models/a.yml", "")
	if hook := s.heard("opened a, opened"); !strings.Contains(hook.Incident.Checks[0].Message, "a.yml is empty") {
		t.Errorf("got %+v", hook)
	}
	s.write("models/a.yml", "models: [")
	s.sql("CREATE TABLE c AS SELECT 1 AS k UNION ALL SELECT 1")
	s.write("models/c.yml", keyContract("c"))
	s.heard("opened a, opened, opened c")
}

func TestLosingCompiledSQLResolvesNothing(t *testing.T) {
	s := newSite(t, "", "")
	for _, step := range []struct {
		sql   string
		code  int
		heard string
	}{{"select 1 from a", 1, "opened m"}, {"", 0, "opened m"}, {"select 1 from a where false", 0, "opened m, resolved m"}} {
		s.write("models/manifest.json", fmt.Sprintf(`{"metadata": {"dbt_schema_version": "manifest/v12.json"}, "nodes": {
			"model.p.m": {"resource_type": "model", "name": "m", "relation_name": "a"},
			"test.p.t": {"resource_type": "test", "name": "t", "compiled_code": %q, "depends_on": {"nodes": ["model.p.m"]}}}}`, step.sql))
		s.cli(step.code, "run", "--alert")
		s.heard(step.heard)
	}
}

func TestAcknowledgeAndSilence(t *testing.T) {
	s := newSite(t, "", "")
	daemon := serve(t, s.config)
	silence := report[struct{ ID string }](t, 0, "silence", "a", "--for", "1h", "-c", s.config)
	s.spoil("a")
	daemon.await("incident opened", 1)
	if out := s.cli(0, "incidents"); !strings.Contains(out, "nobody told, silenced until") {
		t.Error(out)
	}
	s.cli(0, "silence", "--end", silence.ID)
	id := s.heard("opened a").Incident.ID

	s.cli(0, "ack", id, "--by", "ann", "-m", "on it")
	s.cli(2, "ack", "no-such-incident")
	s.configure("", "remind_every: 1s")
	daemon.await(`"reloaded"`, 1)
	daemon.awaitMore("run finished", 3)
	s.heard("opened a")
	if out := s.cli(0, "incidents", id); !strings.Contains(out, "acknowledged by ann") || !strings.Contains(out, "HAVING") {
		t.Error(out)
	}

	// A silence that runs out lets the withheld news through, and the reminders resume.
	daemon.want(201, `"about":"b"`, "POST", "/api/v1/silences", `{"select": "b", "for": "3s"}`)
	s.spoil("b")
	hooks := s.receiver.Await(t, 3)
	if hooks[1].Event != "opened" || hooks[2].Event != "reminder" || hooks[2].Incident.Contract != "b" {
		t.Errorf("got %+v", hooks)
	}
}

func TestOpenAfterAndLastingErrors(t *testing.T) {
	s := newSite(t, "", "open_after: 2")
	s.spoil("a")
	s.write("models/b.yml", "models: [{name: b, constraints: [{type: check, expression: gone > 0}]}]")
	s.cli(1, "run")
	s.cli(1, "run", "--alert")
	if hooks := s.receiver.Hooks(); len(hooks) > 0 {
		t.Fatalf("too soon: %+v", hooks)
	}
	s.cli(1, "run", "--alert")
	s.heard("opened a")
	s.cli(1, "run", "--alert")
	s.heard("opened a, opened b")

	// Once a key is added the catalog calls it enforced, but only a real pass may resolve it.
	s.mend("a")
	s.sql("ALTER TABLE a ADD UNIQUE (k)")
	s.cli(0, "run", "a", "--alert")
	if hook := s.heard("opened a, opened b, resolved a"); hook.Incident.Checks[0].Status != "pass" {
		t.Errorf("got %+v", hook)
	}

	s.cli(0, "doctor", "--notify")
	s.heard("opened a, opened b, resolved a, opened contractd test")
	s.receiver.Down.Store(true)
	if out := s.cli(3, "doctor", "--notify=hook"); !strings.Contains(out, "503") {
		t.Error(out)
	}
}

func TestAuditHeartbeatAndRetention(t *testing.T) {
	var beats atomic.Int64
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	t.Cleanup(monitor.Close)
	s := newSite(t, fmt.Sprintf("schedule: '@yearly'\nretention: 2s\nheartbeat: {url: %q, every: 1s}\naudits: [{name: all, schedule: '@every 2s', select: b, to: [hook]}]", monitor.URL), "")
	s.sql("ALTER TABLE b ADD UNIQUE (k)")
	daemon := serve(t, s.config)
	if hook := s.receiver.Await(t, 1)[0]; hook.Event != "audit" || hook.Audit.Counts["pass"] != 2 || hook.Audit.Counts["enforced"] != 0 {
		t.Errorf("want a summary of b, with its enforced key tested: %+v", hook)
	}
	testbed.Eventually(t, "two heartbeats", func() bool { return beats.Load() >= 2 })
	testbed.Eventually(t, "the first run to be pruned", func() bool {
		return !strings.Contains(daemon.want(200, "", "GET", "/api/v1/runs", ""), `"schedule"`)
	})
}

func TestCatchUpAndNoOverlap(t *testing.T) {
	s := newSite(t, "", "")
	// Each run of a takes longer than its schedule, and errs if another holds the lock.
	s.sql(`DROP TABLE a; CREATE VIEW a AS SELECT 1 / pg_try_advisory_xact_lock(1)::int AS k FROM (SELECT pg_try_advisory_xact_lock(1), pg_sleep(1.2) OFFSET 0) s`)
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

	s.sql("DROP VIEW a; CREATE TABLE a (k int)")
	stored, err := sql.Open("sqlite", filepath.Join(s.dir, "contractd.db"))
	testbed.Must(t, err)
	defer func() { _ = stored.Close() }()
	_, err = stored.Exec("UPDATE schedules SET due_at = (SELECT MIN(due_at) FROM schedules) - 3600000")
	testbed.Must(t, err)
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

func TestAPI(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'\ntoken: open-sesame\nallowed_hosts: [contractd.internal]", "")
	s.spoil("a")
	daemon := serve(t, s.config)
	id := s.heard("opened a").Incident.ID
	want := func(status int, text, method, path, body string, headers ...string) string {
		t.Helper()
		return daemon.want(status, text, method, path, body, append(headers, "Authorization", "Bearer open-sesame")...)
	}
	daemon.want(200, "", "GET", "/healthz", "")
	daemon.want(200, `"leader":true`, "GET", "/readyz", "")
	daemon.want(401, "Bearer", "GET", "/api/v1/incidents", "")
	daemon.want(401, "", "GET", "/metrics", "", "Authorization", "Bearer open-sesam")
	want(403, "allowed_hosts", "GET", "/api/v1/incidents", "", "Host", "evil.example")
	want(200, id, "GET", "/api/v1/incidents", "", "Host", "contractd.internal:8080")
	want(403, "cross-site", "POST", "/api/v1/runs", "", "Sec-Fetch-Site", "cross-site")
	want(403, "cross-site", "POST", "/api/v1/runs", "", "Origin", "http://evil.example")
	want(413, "limit", "POST", "/api/v1/silences", strings.Repeat(" ", 70_000))

	want(200, `"status":"fail"`, "GET", "/api/v1/contracts?select=a", "")
	want(200, `"verdict":"pass"`, "POST", "/api/v1/runs", `{"select": ["b"], "wait": true}`)
	want(400, "selct", "POST", "/api/v1/runs", `{"selct": "b"}`)
	want(422, "matches no contract", "POST", "/api/v1/runs", `{"select": ["b", "nothing"]}`)
	want(404, "not found", "GET", "/api/v1/runs/none", "")
	want(200, `"by":"ann"`, "POST", "/api/v1/incidents/"+id+"/ack", `{"by": "ann"}`)
	want(400, "when it ends", "POST", "/api/v1/silences", `{"select": "a"}`)
	want(422, "90 days", "POST", "/api/v1/silences", `{"select": "a", "for": "91d"}`)
	want(201, `"about":"a"`, "POST", "/api/v1/silences", `{"select": "`+id+`", "for": "1h"}`)
	want(200, "silenced_until", "GET", "/api/v1/incidents/"+id, "")
	want(200, `contractd_contract_status{contract="a",table="a",warehouse="w"} 3`, "GET", "/metrics", "")
	want(200, `contractd_incidents_open{severity="error"} 1`, "GET", "/metrics", "")

	_, err := s.warehouse.Connect(t, "postgres").Exec(t.Context(), "BEGIN; LOCK TABLE b")
	testbed.Must(t, err)
	refused := false
	for i := 0; i < 200 && !refused; i++ {
		status, _ := daemon.call("POST", "/api/v1/runs?select=b", "", "Authorization", "Bearer open-sesame")
		refused = status == http.StatusTooManyRequests
	}
	if daemon.stop(); !refused || strings.Contains(daemon.logged(), "open-sesame") {
		t.Errorf("refused a full queue: %v; and the log must not hold the token", refused)
	}
}

func TestARuleRunsOnItsOwnSchedule(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	s.write("models/b.yml", `{kind: DataContract, apiVersion: v3.1.0, schema: [{name: b, properties: [{name: k, unique: true}],
  quality: [{metric: rowCount, mustBe: 1, scheduler: cron, schedule: "@every 1s"}]}]}`)
	serve(t, s.config).await("run finished", 3)
	s.spoil("b")
	if found := s.heard("opened b").Incident.Checks; len(found) != 1 || found[0].Kind != "row_count" {
		t.Errorf("only the rule should have run again: %+v", found)
	}
}

func TestConsumersHearOfABreakingChange(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "routes: [{match: {owner: rita}, to: [hook]}], default: []")
	const contract = `models: [{name: a, columns: [{name: k, data_type: int%s}]}]
exposures: [{name: board, type: dashboard, owner: {name: rita}, depends_on: ["ref('a')"]}]`
	s.write("models/a.yml", fmt.Sprintf(contract, ""))
	p := serve(t, s.config)
	p.await("run finished", 1)

	// Neither an addition, nor a break that reaches nobody, nor a broken file is news to a consumer.
	s.write("models/a.yml", fmt.Sprintf(contract, ", data_tests: [unique, not_null]"))
	s.write("models/b.yml", "models: [{name: b, constraints: [{type: not_null, columns: [k]}]}]")
	p.await("a breaking change", 1)
	s.write("models/a.yml", "models: [")
	p.await("reload failed", 1)
	s.write("models/a.yml", fmt.Sprintf(contract, ", data_tests: [unique]"))
	if c := s.heard("changed").Changes; len(c) != 1 || c[0].Change != "constraint_removed" || c[0].Affected[0].Name != "board" {
		t.Errorf("got %+v", c)
	}

	// A change that comes with a restart is told too, and only once.
	p.stop()
	s.write("models/a.yml", strings.Replace(fmt.Sprintf(contract, ", data_tests: [unique]"), "int", "text", 1))
	for range 2 {
		p = serve(t, s.config)
		p.want(200, "finished", "POST", "/api/v1/runs?select=b&wait=true", "")
		if c := s.heard("changed, changed").Changes; c[0].Change != "column_retyped" {
			t.Errorf("got %+v", c)
		}
		p.stop()
	}
}
