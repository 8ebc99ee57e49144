package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/postgres"
)

// postgresThrough makes its fixtures on a server, and checks them through another address.
func postgresThrough(server *testbed.Postgres, dsn string) target {
	return target{
		platform: postgres.Platform(),
		entry:    fmt.Sprintf("dsn: %q", dsn),
		exec:     func(sql string) error { return server.TryExec("postgres", sql) },
	}
}

const uniqueKeys = "models: [{name: keys, constraints: [{type: unique, columns: [k]}]}]"

func TestPostgresBehindPgBouncer(t *testing.T) {
	server := testbed.StartPostgres(t)
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			dsn := server.StartPgBouncer(t, mode).DSN("postgres")
			s := postgresThrough(server, dsn).site(t)
			s.table("keys", "k int", 1, -1)
			s.sql(`CREATE ROLE $s; GRANT ALL ON SCHEMA $s TO $s; GRANT SELECT ON $s.keys TO $s;
				CREATE FUNCTION $s.is_good(k int) RETURNS bool LANGUAGE sql AS 'SELECT k > 0'`)

			for i, path := range []string{"search_path=$s", "options=-c%20search_path%3D$s"} {
				s.entry = fmt.Sprintf("dsn: %q", dsn+s.expand("&role=$s&"+path))
				r := s.run(`models:
- name: keys
  constraints: [{type: check, expression: is_good(k)}, {type: check, expression: "current_user = '$s'"}]`)
				r.want("keys check (is_good", "fail 1")
				r.want("keys check (current_user", "pass")

				written := fmt.Sprint("written", i)
				session := s.open(warehouse.Purpose{Writes: true})
				testbed.Must(t, session.Write(t.Context(), "CREATE TABLE "+written+" ()"))
				if got := r.queryValue("SELECT COUNT(*) FROM " + s.schema + "." + written); got != int64(0) {
					t.Errorf("the role's own table has %v rows", got)
				}
			}

			// The pooler's next client must get neither setting.
			s.entry = fmt.Sprintf("dsn: %q", dsn)
			got := s.run(uniqueKeys).queryValue("SELECT current_user || ' ' || current_schema")
			if got != "admin public" {
				t.Errorf("the next client is %v", got)
			}

			s.entry = fmt.Sprintf("dsn: %q", dsn+"&role=no_such_role")
			s.run(uniqueKeys).want("keys unique", "error", "refused a setting", `role "no_such_role" does not exist`)
		})
	}
}

// standbySite checks a standby, as a role with no rights but to read its table.
type standbySite struct {
	*site
	primary, standby *pgx.Conn
}

func (s standbySite) await(what, condition string, args ...any) {
	s.t.Helper()
	testbed.Eventually(s.t, what, func() (holds bool) {
		testbed.Must(s.t, s.standby.QueryRow(s.t.Context(), "SELECT "+condition, args...).Scan(&holds))
		return holds
	})
}

// awaitPosition waits until a function of the standby's has reached the primary's present position.
func (s standbySite) awaitPosition(function string) {
	s.t.Helper()
	var position string
	testbed.Must(s.t, s.primary.QueryRow(s.t.Context(), "SELECT pg_current_wal_flush_lsn()::text").Scan(&position))
	s.await(function, "coalesce("+function+"() >= $1::pg_lsn, false)", position)
}

func (s standbySite) onStandby(sql string) {
	s.t.Helper()
	_, err := s.standby.Exec(s.t.Context(), s.expand(sql))
	testbed.Must(s.t, err)
}

func (s standbySite) configure(name, value string) {
	s.t.Helper()
	s.onStandby("ALTER SYSTEM SET " + name + " = '" + value + "'")
	s.onStandby("SELECT pg_reload_conf()")
	s.await(name, "current_setting($1) = $2", name, value)
}

// runMeanwhile runs uniqueKeys, and calls meanwhile once a session of contractd's meets a condition.
func (s standbySite) runMeanwhile(condition string, meanwhile func()) ran {
	r := ran{site: s.site, project: s.load(uniqueKeys)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.outcomes = r.project.Runner.Run(s.t.Context(), r.project.Suites, runner.Options{})
	}()
	s.await(condition, "EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'contractd' AND "+condition+")")
	meanwhile()
	<-done
	return r
}

func TestPostgresStandby(t *testing.T) {
	primary := testbed.StartPostgres(t)
	standby := primary.StartStandby(t)
	run := func(name string, test func(s standbySite)) {
		t.Run(name, func(t *testing.T) {
			s := standbySite{
				site:    postgresThrough(primary, "").site(t),
				primary: primary.Connect(t, "postgres"),
				standby: standby.Connect(t, "postgres"),
			}
			s.entry = fmt.Sprintf("dsn: %q", standby.DSNAs(s.schema, "reader-pass", "postgres"))
			s.table("keys", "k int", 1, 2)
			s.sql(`CREATE ROLE $s LOGIN PASSWORD 'reader-pass';
				ALTER ROLE $s SET default_transaction_isolation = 'repeatable read';
				GRANT USAGE ON SCHEMA $s TO $s; GRANT SELECT ON $s.keys TO $s`)
			s.awaitPosition("pg_last_wal_replay_lsn")
			test(s)
		})
	}
	run("current", testCurrentStandby)
	run("paused", testPausedStandby)
	run("delayed", testDelayedStandby)
	run("conflict", testRecoveryConflict)
	run("hides its lag", testStandbyHidesItsLag)
	run("cut off", testCutOffStandby)
}

func testCurrentStandby(s standbySite) {
	if result := s.run(uniqueKeys).want("keys unique", "pass", "read on a standby"); len(result.Caveats) != 1 {
		s.t.Errorf("got the caveats %q", result.Caveats)
	}
}

func testPausedStandby(s standbySite) {
	s.onStandby("SELECT pg_wal_replay_pause()")
	defer s.onStandby("SELECT pg_wal_replay_resume()")
	s.await("the pause", "pg_get_wal_replay_pause_state() = 'paused'")
	s.insert("keys", 1)
	s.awaitPosition("pg_last_wal_receive_lsn")

	r := s.run(uniqueKeys)
	r.want("keys unique", "error", "standby", "paused")
	r.want("keys schema", "error", "standby", "paused")
	if r.outcomes[0].Unreachable == "" {
		s.t.Error("want one fault of the warehouse, not one for each table")
	}

	s.entry += ", standby_wait: off"
	s.run(uniqueKeys).want("keys unique", "pass", "may be far behind")
}

func testDelayedStandby(s standbySite) {
	s.configure("recovery_min_apply_delay", "1h")
	s.insert("keys", 1)
	s.awaitPosition("pg_last_wal_receive_lsn")

	entry := s.entry
	s.entry = entry + ", standby_wait: 100ms"
	s.run(uniqueKeys).want("keys unique", "error", "still behind after 100ms")

	s.entry = entry + ", standby_wait: 2m"
	r := s.runMeanwhile("query LIKE '%pg_stat_wal_receiver%'", func() { s.configure("recovery_min_apply_delay", "0") })
	r.want("keys unique", "fail 1")
}

// The view sleeps only in its first form. To replay its replacement, the standby must cancel the sleeper.
func testRecoveryConflict(s standbySite) {
	s.configure("max_standby_streaming_delay", "0")
	s.sql(`ALTER TABLE $s.keys RENAME TO stored;
		CREATE VIEW $s.keys AS SELECT k FROM $s.stored, pg_sleep(600); GRANT SELECT ON $s.keys TO $s`)
	s.awaitPosition("pg_last_wal_replay_lsn")

	r := s.runMeanwhile("wait_event = 'PgSleep'", func() {
		s.sql("CREATE OR REPLACE VIEW $s.keys AS SELECT 1 AS k FROM $s.stored")
	})
	r.want("keys unique", "fail 1")
}

func testStandbyHidesItsLag(s standbySite) {
	s.sql("REVOKE SELECT ON pg_stat_wal_receiver FROM PUBLIC")
	defer s.sql("GRANT SELECT ON pg_stat_wal_receiver TO PUBLIC")
	s.awaitPosition("pg_last_wal_replay_lsn")
	s.run(uniqueKeys).want("keys unique", "error", "doesn't tell its lag", "standby_wait: off")
}

// A standby that is cut off has replayed all that it received, and so looks current.
func testCutOffStandby(s standbySite) {
	s.configure("primary_conninfo", "")
	s.await("the receiver to stop", "NOT EXISTS (SELECT FROM pg_stat_wal_receiver)")
	s.insert("keys", 1)
	s.entry += ", standby_wait: 100ms"
	s.run(uniqueKeys).want("keys unique", "error", "not streaming")
}

func TestPostgresCatalogAndSettings(t *testing.T) {
	server := testbed.StartPostgres(t)
	tg := postgresThrough(server, server.DSN("postgres"))
	for name, test := range map[string]func(*site){
		"deferrable keys":  testDeferrableKeys,
		"nested domains":   testNestedDomains,
		"long time limits": testLongTimeLimits,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t)) })
	}
}

// Neither load leaves a trace in the catalog.
func testDeferrableKeys(s *site) {
	s.sql(`CREATE TABLE $s.keys (k int PRIMARY KEY DEFERRABLE); ALTER TABLE $s.keys DISABLE TRIGGER ALL;
		INSERT INTO $s.keys VALUES (1), (1); ALTER TABLE $s.keys ENABLE TRIGGER ALL;
		CREATE TABLE $s.copied (k int, UNIQUE (k) INITIALLY DEFERRED) PARTITION BY LIST (k);
		CREATE TABLE $s.part PARTITION OF $s.copied DEFAULT;
		CREATE TABLE $s.twice (k int, CONSTRAINT a UNIQUE (k) DEFERRABLE, CONSTRAINT b PRIMARY KEY (k))`,
		"SET session_replication_role = replica; INSERT INTO $s.copied VALUES (1), (1)")
	r := s.run(`models:
- {name: keys, constraints: [{type: primary_key, columns: [k]}]}
- {name: copied, constraints: [{type: unique, columns: [k]}]}
- {name: twice, constraints: [{type: unique, columns: [k]}]}`)
	r.want("keys unique", "fail 1", "DEFERRABLE")
	r.want("keys not_null", "enforced")
	r.want("copied unique", "fail 1", "DEFERRABLE")
	r.want("twice unique", "enforced")
}

func testNestedDomains(s *site) {
	s.sql(`CREATE DOMAIN $s.short AS varchar(80); CREATE DOMAIN $s.email AS $s.short;
		CREATE DOMAIN $s.work_email AS $s.email; CREATE DOMAIN $s.emails AS $s.email[];
		CREATE TABLE $s.keys (k $s.work_email, list $s.email[], named_list $s.emails);
		INSERT INTO $s.keys (k) VALUES ('a'), ('a')`)
	for declared, verdict := range map[string]string{
		"k varchar(80)": "pass", "k $s.work_email": "pass", "k $s.email": "pass", "k $s.short": "pass",
		"list varchar(80)[]": "pass", "list $s.email[]": "pass", "named_list text[]": "pass",
		"named_list $s.emails": "pass",
		"k varchar(81)":        "fail 1", "k int": "fail 1", "list text": "fail 1", "named_list int[]": "fail 1",
	} {
		name, dataType, _ := strings.Cut(declared, " ")
		r := s.run(fmt.Sprintf("models: [{name: keys, columns: [{name: %s, data_type: %q}]}]", name, dataType))
		r.want("keys schema", verdict)
	}
	s.run(uniqueKeys).want("keys unique", "fail 1")
}

// The server takes no time limit of more than 24 days.
func testLongTimeLimits(s *site) {
	s.table("keys", "k int", 1)
	s.entry += ", timeout: 30d, lock_timeout: 30d"
	s.run(uniqueKeys).want("keys unique", "pass")
}
