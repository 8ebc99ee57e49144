package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// These tests try to resolve an incident with something other than a fresh look at the table's rows.

// wantOpen requires that the open incidents are those of some contracts.
func (s *site) wantOpen(contracts ...string) {
	s.t.Helper()
	type listed struct{ Incidents []struct{ Contract string } }
	var got []string
	for _, inc := range report[listed](s.t, 0, "incidents", "-c", s.config).Incidents {
		got = append(got, inc.Contract)
	}
	slices.Sort(got)
	if !slices.Equal(got, contracts) {
		s.t.Fatalf("open incidents: got %q, want %q", got, contracts)
	}
}

// awaitState waits until the API gives a contract a state.
func (p *process) awaitState(name, state string) {
	p.t.Helper()
	testbed.Eventually(p.t, name+" to be "+state, func() bool {
		return strings.Contains(p.want(200, "", "GET", "/api/v1/contracts?select="+name, ""), `"state":"`+state+`"`)
	})
}

// awaitLockWait waits until a statement on the warehouse waits for a lock.
func (s *site) awaitLockWait() {
	s.t.Helper()
	conn := s.warehouse.Connect(s.t, "postgres")
	testbed.Eventually(s.t, "a statement to wait for a lock", func() (isWaiting bool) {
		const query = "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted"
		testbed.Must(s.t, conn.QueryRow(s.t.Context(), query).Scan(&isWaiting))
		return isWaiting
	})
}

func TestAnEmptyTableResolvesNothing(t *testing.T) {
	s := newSite(t, "", "")
	s.addDuplicate("a")
	s.cli(1, "run", "--alert")

	s.sql("TRUNCATE a")
	s.cli(0, "run", "--alert")
	s.wantOpen("a")

	s.write("models/a.yml", `models: [{name: a, meta: {contractd: {allow_empty: true}},
  constraints: [{type: unique, columns: [k]}]}]`)
	s.cli(0, "run", "--alert")
	s.wantHooks("opened a, resolved a")
}

func TestAReloadKeepsTheRowsThatFailedInSight(t *testing.T) {
	s := newSite(t, "", "")
	s.write("models/a.yml", `models: [{name: a, meta: {contractd: {window: {column: at, last: 1d}}},
  constraints: [{type: check, expression: k > 0}]}]`)
	const load = "INSERT INTO a VALUES (1, now()), (-1, now() - interval '30 days')"
	s.sql("DROP TABLE a; CREATE TABLE a (k int, at timestamptz);" + load)
	s.cli(0, "run", "--alert")
	s.cli(1, "run", "--alert", "--full")

	s.sql("TRUNCATE a")
	s.cli(0, "run", "--alert")
	s.sql(load)
	if plan := s.cli(0, "plan", "-s", "a", "--sql"); strings.Contains(plan, `"at"`) {
		t.Errorf("the run will read every row, but the plan shows a window:\n%s", plan)
	}
	s.cli(1, "run", "--alert")

	s.sql("DELETE FROM a WHERE k < 0")
	s.cli(0, "run", "--alert")
	s.wantHooks("opened a, resolved a")
	if plan := s.cli(0, "plan", "-s", "a", "--sql"); !strings.Contains(plan, `"at"`) {
		t.Errorf("the plan shows no window:\n%s", plan)
	}
}

func TestAnOlderReadingChangesNothing(t *testing.T) {
	s := newSite(t, "", "")

	// A session named slow takes its snapshot of the rows, and then waits for the gate.
	s.sql(`ALTER TABLE a RENAME TO a_rows;
		CREATE TABLE gate ();
		CREATE FUNCTION pass_gate() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
			IF session_user = 'slow' THEN PERFORM FROM gate; END IF;
			RETURN true;
		END $$;
		CREATE VIEW a AS SELECT k FROM a_rows WHERE pass_gate();
		CREATE ROLE slow LOGIN SUPERUSER PASSWORD 'slow-pass'`)
	slowDSN := s.warehouse.DSNAs("slow", "slow-pass", "postgres")
	slowConfig := s.editedConfig("slow.yaml", s.warehouse.DSN("postgres"), slowDSN)

	gate := s.lockTables("gate")
	older := start(t, "run", "a", "--alert", "-c", slowConfig)
	s.awaitLockWait()
	s.addDuplicate("a_rows")
	s.cli(1, "run", "a", "--alert")
	testbed.Must(t, gate.Close(t.Context()))
	testbed.Must(t, older.cmd.Wait())

	s.wantOpen("a")
	s.lockTables("a_rows")
	serve(t, s.config).want(200, `"status":"fail"`, "GET", "/api/v1/contracts?select=a", "")
}

func TestAnotherDatabaseResolvesNothing(t *testing.T) {
	s := newSite(t, "", "")
	s.sql("CREATE DATABASE dev TEMPLATE template0")
	s.warehouse.Exec(t, "dev", "CREATE TABLE a AS SELECT 1 AS k")
	devConfig := s.editedConfig("dev.yaml", s.warehouse.DSN("postgres"), s.warehouse.DSN("dev"))

	s.addDuplicate("a")
	s.cli(1, "run", "a", "--alert")
	contractd(t, 0, "run", "a", "--alert", "-c", devConfig)
	s.wantOpen("a")

	s.resetRows("a")
	s.cli(0, "run", "a", "--alert")
	s.wantOpen()
}

func TestAMistypedTableResolvesNothing(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	s.addDuplicate("a")
	daemon := serve(t, s.config)
	s.wantHooks("opened a")

	s.write("models/a.yml", "models: [{name: a, config: {alias: a2}, constraints: [{type: unique, columns: [k]}]}]")
	s.wantHooks("opened a, opened a")
	s.wantOpen("a", "a")

	// Once the new name leads to a table, it was no typo.
	s.sql("CREATE TABLE a2 AS SELECT 1 AS k")
	daemon.want(200, `"verdict":"pass"`, "POST", "/api/v1/runs?wait=true", "")
	s.wantHooks("opened a, opened a, resolved a, resolved a")
}

func TestAMistypedModelResolvesNothing(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	s.addDuplicate("a")
	serve(t, s.config)
	s.wantHooks("opened a")

	s.write("models/a.yml", uniqueKeyContract("aa"))
	s.wantHooks("opened a, opened aa")
	s.resetRows("a")
	s.write("models/a.yml", uniqueKeyContract("a"))
	s.wantHooks("opened a, opened aa, resolved aa, resolved a")
}

func TestAnEditedContractRunsAtOnce(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'", "")
	const contract = `{kind: DataContract, apiVersion: v3.1.0, schema: [{name: a,
  properties: [{name: k, physicalType: %s}], quality: [{metric: rowCount, mustBeLessThan: %d}]}]}`
	s.write("models/a.yml", fmt.Sprintf(contract, "integer", 5))
	daemon := serve(t, s.config)
	daemon.awaitState("a", "pass")

	lock := s.lockTables("a")
	s.write("models/a.yml", fmt.Sprintf(contract, "integer", 1))
	daemon.awaitState("a", "waiting")
	testbed.Must(t, lock.Close(t.Context()))
	s.wantHooks("opened a")

	s.write("models/a.yml", fmt.Sprintf(contract, "integer", 50))
	s.wantHooks("opened a, resolved a")

	// An edit counts across a restart too.
	daemon.stop()
	s.write("models/a.yml", fmt.Sprintf(contract, "text", 50))
	serve(t, s.config)
	s.wantHooks("opened a, resolved a, opened a")
}

func TestAStateComesFromEachChecksLatestResult(t *testing.T) {
	s := newSite(t, "", "open_after: 1000")
	s.write("models/a.yml", `{kind: DataContract, apiVersion: v3.1.0, schema: [{name: a,
  quality: [{metric: rowCount, mustBe: 2, scheduler: cron, schedule: "@yearly"}]}]}`)
	daemon := serve(t, s.config)
	daemon.awaitState("a", "fail")

	// The rest of the contract passes every second.
	daemon.awaitMore("run finished", 3)
	daemon.want(200, `"state":"fail"`, "GET", "/api/v1/contracts?select=a", "")
}
