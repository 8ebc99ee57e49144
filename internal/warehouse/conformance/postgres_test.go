package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse/postgres"
)

func TestPostgres(t *testing.T) {
	server := testbed.StartPostgres(t)
	tg := target{
		platform: postgres.Platform(),
		entry:    fmt.Sprintf("dsn: %q", server.DSN("postgres")),
		exec:     func(sql string) error { return server.TryExec("postgres", sql) },
	}
	conform(t, tg)
	for name, test := range map[string]func(*site, *testbed.Postgres){
		"enforced":       testPostgresEnforced,
		"not enforced":   testPostgresNotEnforced,
		"types":          testPostgresTypes,
		"hash screen":    testPostgresScreen,
		"access":         testPostgresAccess,
		"time zone":      testPostgresTimeZone,
		"read only":      testPostgresReadOnly,
		"time limits":    testPostgresTimeLimits,
		"locked catalog": testPostgresLockedCatalog,
		"large catalog":  testPostgresReadsOnlyItsPiece,
		"hides data":     testPostgresHidesData,
		"max rows":       testPostgresMaxRows,
		"rights":         testPostgresRights,
		"cannot log in":  testPostgresUnreachable,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t), server) })
	}
}

func testPostgresEnforced(s *site, _ *testbed.Postgres) {
	s.sql(`CREATE TABLE $s.parent (a int, b int, PRIMARY KEY (a, b)) PARTITION BY RANGE (a);
		CREATE TABLE $s.part PARTITION OF $s.parent FOR VALUES FROM (0) TO (9);
		CREATE TABLE $s.child (
			a int,
			b int,
			status varchar(9) CHECK (status IN ('x', 'y')),
			amount numeric CHECK (amount BETWEEN 0 AND 9),
			CHECK (status <> 'x' OR amount > 0 AND a > 0),
			FOREIGN KEY (a, b) REFERENCES $s.parent);
		CREATE UNIQUE INDEX ON $s.child (a) INCLUDE (b);
		CREATE MATERIALIZED VIEW $s.summary AS SELECT a FROM $s.child; CREATE UNIQUE INDEX ON $s.summary (a)`)
	r := s.run(`models:
- {name: parent, constraints: [{type: primary_key, columns: [b, a]}]}
- {name: summary, constraints: [{type: unique, columns: [a]}]}
- name: child
  constraints:
  - {type: foreign_key, columns: [b, a], expression: "parent (b, a)"}
  - {type: foreign_key, columns: [a, b], expression: "parent (b, a)"}
  - {type: foreign_key, columns: [a, b], expression: "part (a, b)", name: one_partition}
  - {type: unique, columns: [a]}
  - {type: unique, columns: [b]}
  - {type: check, expression: "STATUS in ('x','y')"}
  - {type: check, expression: "status in ('x')"}
  - {type: check, expression: "amount between 0 and 9"}
  - {type: check, expression: "status != 'x' or (amount > 0 and a > 0)"}
  - {type: check, expression: "(status != 'x' or amount > 0) and a > 0"}`)
	for _, name := range []string{
		"parent unique", "parent not_null (a)", "summary unique", "child foreign_key (b, a)", "child unique (a)",
		"child check (STATUS", "child check (amount", "child check (status !=",
	} {
		r.want(name, "enforced")
	}
	for _, name := range []string{
		"foreign_key (a, b) → $s.parent", "foreign_key (a, b) → $s.part ", "unique (b)",
		"check (status in", "check ((status",
	} {
		r.want(s.expand("child "+name), "pass")
	}
}

func testPostgresNotEnforced(s *site, _ *testbed.Postgres) {
	s.sql(`CREATE TABLE $s.parent (k int PRIMARY KEY); CREATE TABLE $s.other (k int PRIMARY KEY);

		CREATE TABLE $s.rebuilt (k int REFERENCES $s.parent);
		DROP TABLE $s.parent CASCADE;
		CREATE TABLE $s.parent (k int PRIMARY KEY);
		INSERT INTO $s.rebuilt VALUES (1);

		CREATE TABLE $s.not_valid (k int);
		INSERT INTO $s.not_valid VALUES (-1);
		ALTER TABLE $s.not_valid ADD CHECK (k > 0) NOT VALID, ADD FOREIGN KEY (k) REFERENCES $s.other NOT VALID;

		CREATE TABLE $s.partial (k int);
		CREATE UNIQUE INDEX ON $s.partial (k) WHERE k > 0;
		INSERT INTO $s.partial VALUES (0), (0);

		CREATE TABLE $s.unguarded (k int REFERENCES $s.other);
		ALTER TABLE $s.unguarded DISABLE TRIGGER ALL;
		INSERT INTO $s.unguarded VALUES (1);

		CREATE TABLE $s.inherited (k int PRIMARY KEY);
		CREATE TABLE $s.heir () INHERITS ($s.inherited);
		INSERT INTO $s.heir VALUES (1), (1);

		CREATE DOMAIN $s.required AS int NOT NULL;
		CREATE TABLE $s.domained (k $s.required);
		INSERT INTO $s.domained VALUES ((SELECT k FROM $s.domained WHERE false));

		CREATE TABLE $s.timely (k timestamptz CHECK (k <= now()));

		CREATE EXTENSION IF NOT EXISTS file_fdw;
		CREATE SERVER $s FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE $s.remote (k int NOT NULL CHECK (k > 0))
			SERVER $s OPTIONS (program 'printf "%s\n" -1 ""', format 'csv');

		CREATE TABLE $s.invalid (k int);
		INSERT INTO $s.invalid VALUES (1), (1)`)
	if s.exec(s.expand("CREATE UNIQUE INDEX CONCURRENTLY ON $s.invalid (k)")) == nil {
		s.t.Fatal("the index should have failed, and been left invalid")
	}
	r := s.run(`models:
- {name: rebuilt, constraints: [{type: foreign_key, columns: [k], expression: parent (k)}]}
- name: not_valid
  constraints: [{type: check, expression: k > 0}, {type: foreign_key, columns: [k], expression: other}]
- {name: partial, constraints: [{type: unique, columns: [k]}]}
- {name: invalid, constraints: [{type: unique, columns: [k]}]}
- {name: unguarded, constraints: [{type: foreign_key, columns: [k], expression: other (k)}]}
- {name: inherited, constraints: [{type: unique, columns: [k]}]}
- {name: domained, constraints: [{type: not_null, columns: [k]}]}
- {name: timely, constraints: [{type: check, expression: k <= now()}]}
- {name: remote, constraints: [{type: not_null, columns: [k]}, {type: check, expression: k > 0}]}`)
	r.want("rebuilt foreign_key", "fail 1", "no such constraint")
	r.want("not_valid check", "fail 1", "NOT VALID")
	r.want("not_valid foreign_key", "fail 1", "NOT VALID")
	r.want("partial unique", "fail 1", "partial")
	r.want("invalid unique", "fail 1", "invalid")
	r.want("unguarded foreign_key", "fail 1", "triggers")
	r.want("inherited unique", "fail 1", "inherit")
	r.want("domained not_null", "fail 1")
	r.want("timely check", "pass", "can change")
	r.want("remote not_null", "fail 1", "foreign table")
	r.want("remote check", "fail 1", "foreign table")
}

func testPostgresTypes(s *site, _ *testbed.Postgres) {
	s.sql(`CREATE TYPE $s.mood AS ENUM ('ok'); CREATE DOMAIN $s.email AS varchar(80);
		CREATE TABLE $s.typed (
			a timestamp(3), b timestamp, c varchar(10), d int[][], e $s.mood, f $s.email, g float, h jsonb,
			i timestamptz(0), seen timestamptz);
		INSERT INTO $s.typed (seen) VALUES ('infinity'), ('-infinity');
		CREATE TABLE $s."Twin" (k int); CREATE TABLE $s.twin ("K" int, k int NOT NULL)`)
	schema := func(columns string) ran { return s.run("models: [{name: typed, columns: [" + columns + "]}]") }

	r := schema(`{name: a, data_type: timestamp(3)}, {name: b, data_type: timestamp(6) without time zone},
		{name: c, data_type: character varying(10)}, {name: d, data_type: "int4[]"}, {name: e, data_type: mood},
		{name: f, data_type: $s.email}, {name: g, data_type: float8}, {name: h, data_type: JSONB},
		{name: i, data_type: timestamp(0) with time zone}`)
	r.want("typed schema", "pass")

	r = schema(`{name: a, data_type: timestamp}, {name: c, data_type: text}, {name: f, data_type: varchar}`)
	r.want("typed schema", "pass")

	r = schema(`{name: a, data_type: timestamp(6)}, {name: c, data_type: varchar(11)},
		{name: d, data_type: "text[]"}, {name: h, data_type: json}`)
	r.want("typed schema", "fail 4")

	s.run("models:\n"+fresh("typed", "error_after: 1d")).want("typed freshness", "fail", "future")

	r = s.run(`models:
- {name: Twin, columns: [{name: K, constraints: [{type: not_null}]}]}
- {name: exact, config: {alias: '"Twin"'}, columns: [{name: K, quote: true, data_type: int}]}`)
	r.want("Twin not_null", "enforced")
	r.want("exact schema", "fail 1", "missing column K")
}

func testPostgresScreen(s *site, _ *testbed.Postgres) {
	s.sql(`CREATE COLLATION $s.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE TABLE $s.keys (
			n numeric, s text COLLATE $s.caseless, c char(3), f float8, j json, u uuid, d date, z timestamptz,
			b bool, i smallint, sign numeric);
		INSERT INTO $s.keys VALUES
		(1.0, 'a', 'x', 0, '{}', gen_random_uuid(), '2026-01-01', '2026-01-01 09:00+09', true, 1, 5),
		(1.00, 'A', 'x ', '-0', '{}', gen_random_uuid(), '2026-01-01', '2026-01-01 00:00Z', true, 1, -5)`)
	contracts := "models:\n- name: keys\n  constraints:\n"
	for _, key := range []string{"n", "s", "c", "f", "j", "u", "d, z, b, i", "u, d", "sign"} {
		contracts += "  - {type: unique, columns: [" + key + "]}\n"
	}
	r := s.run(contracts)
	for _, key := range []string{"n", "s", "c", "f", "d, z, b, i"} {
		r.want("keys unique ("+key+")", "fail 1")
	}
	// PostgreSQL hashes 5 and -5 alike: a collision must go to the exact count, and pass there.
	for _, key := range []string{"u", "u, d", "sign"} {
		r.want("keys unique ("+key+")", "pass", "2 rows")
	}
	r.want("keys unique (j)", "error", "equality operator")
}

func testPostgresAccess(s *site, server *testbed.Postgres) {
	s.sql(`CREATE ROLE $s LOGIN PASSWORD 'reader-pass'; GRANT USAGE ON SCHEMA $s TO $s;
		CREATE TABLE $s.open (k int PRIMARY KEY CHECK (k > 0), parent int); CREATE TABLE $s.closed (k int);
		CREATE TABLE $s.policed (k int); INSERT INTO $s.policed VALUES (1), (NULL);
		ALTER TABLE $s.policed ENABLE ROW LEVEL SECURITY; CREATE POLICY tidy ON $s.policed USING (k IS NOT NULL);
		GRANT SELECT ON $s.open, $s.policed TO $s`)
	s.entry = fmt.Sprintf("dsn: %q", server.DSNAs(s.schema, "reader-pass", "postgres"))
	r := s.run(`models:
- name: open
  constraints:
  - {type: unique, columns: [k]}
  - {type: check, expression: k > 0}
  - {type: not_null, columns: [parent]}
  - {type: foreign_key, columns: [parent], expression: closed (k)}
- {name: policed, constraints: [{type: not_null, columns: [k]}]}`)
	r.want("open unique", "enforced")
	r.want("open check", "enforced")
	r.want("open not_null", "pass")
	r.want("open foreign_key", "error", "permission denied", "grant")
	const closed = "models: [{name: closed, constraints: [{type: not_null, columns: [k]}]}]"
	s.sql(s.grantsNeeded(closed)...)
	s.run(closed).want("closed not_null", "pass")
	r.want("policed not_null", "error", "row-level security", "BYPASSRLS")
}

func testPostgresReadOnly(s *site, _ *testbed.Postgres) {
	s.sql("CREATE SEQUENCE $s.counter; CREATE TABLE $s.one (k int); INSERT INTO $s.one VALUES (1)")
	r := s.run(`models: [{name: one, constraints: [{type: check, expression: "nextval('$s.counter') > 0"}]}]`)
	r.want("one check", "error", "read-only")
}

func testPostgresTimeLimits(s *site, server *testbed.Postgres) {
	s.sql("CREATE VIEW $s.slow AS SELECT 1 AS k FROM pg_sleep(600); CREATE TABLE $s.locked (k int)")
	const slow = "models: [{name: slow, constraints: [{type: not_null, columns: [k]}]}]"
	admin := server.Connect(s.t, "postgres")
	sleepers := func() (n int) {
		const count = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
		testbed.Must(s.t, admin.QueryRow(s.t.Context(), count).Scan(&n))
		return n
	}

	s.runAndCancel(slow, func() bool { return sleepers() == 1 }).want("slow not_null", "error")
	testbed.Eventually(s.t, "the server to cancel the query", func() bool { return sleepers() == 0 })

	s.entry += ", timeout: 2s, lock_timeout: 50ms"
	s.run(slow).want("slow not_null", "error", "raise the warehouse's timeout")

	_, err := server.Connect(s.t, "postgres").Exec(s.t.Context(), s.expand("BEGIN; LOCK TABLE $s.locked"))
	testbed.Must(s.t, err)
	r := s.run("models: [{name: locked, constraints: [{type: not_null, columns: [k]}]}]")
	r.want("locked not_null", "error", "lock_timeout")
}

func testPostgresUnreachable(s *site, server *testbed.Postgres) {
	for dsn, cause := range map[string]string{
		server.DSNAs("admin", "wrong-secret", "postgres"):                  "refused the login",
		"postgres://admin:wrong-secret@" + testbed.FreeAddress(s.t) + "/x": "cannot reach",
	} {
		s.entry = fmt.Sprintf("dsn: %q", dsn)
		r := s.run(`models:
- {name: any, constraints: [{type: not_null, columns: [k]}, {type: custom, expression: default 0}]}`)
		r.want("any schema", "error", cause)
		r.want("any other", "untestable")
		message := r.want("any not_null", "error", cause).Message
		if strings.Contains(message, "wrong-secret") || r.outcomes[0].Unreachable == "" {
			s.t.Errorf("got %q; want the warehouse marked unreachable, and no password", message)
		}
	}
}
