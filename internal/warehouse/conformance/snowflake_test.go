package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/snowflake"
)

var snowflakeTypes = map[string]string{"<zoned>": "timestamp_tz", "<unenforced>": " RELY"}

func snowflakeEntry(rig *snowflakerig.Rig, login string) string {
	return fmt.Sprintf("account: %s, host: %s, port: %d, protocol: http, database: %s, warehouse: %s, %s",
		rig.Account, rig.Host, rig.Port, rig.Database, rig.Warehouse, login)
}

func TestSnowflake(t *testing.T) {
	t.Parallel()
	rig := snowflakerig.Start(t)
	tg := target{
		platform: snowflake.Platform(),
		entry:    snowflakeEntry(rig, "user: ADMIN, password: "+snowflakerig.AdminPassword),
		exec:     rig.Exec,
		types:    snowflakeTypes,
	}
	conform(t, tg.throughDriver(t))
	for name, test := range map[string]func(*site, *snowflakerig.Rig){
		"names and types": testSnowflakeNames,
		"kinds of table":  testSnowflakeKinds,
		"statements":      testSnowflakeStatements,
		"time zone":       testSnowflakeTimeZone,
		"cost":            testSnowflakeCost,
		"logins":          testSnowflakeLogins,
		"faults":          testSnowflakeFaults,
		"slow query":      testSnowflakeSlowQuery,
		"no permission":   testSnowflakePermissions,
		"slow catalog":    testSnowflakeSlowCatalog,
		"hides data":      testSnowflakeHidesData,
		"capped catalog":  testSnowflakeCaps,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t), rig) })
	}
}

func testSnowflakeNames(s *site, _ *snowflakerig.Rig) {
	s.table("upper_city", "city VARCHAR, n INT, at TIMESTAMP, c CHAR, amount NUMBER(12,2)", row{nil, 1, nil, nil, nil})
	s.table("lower_city", `"city" VARCHAR, zip INT`, row{"a", 1}, row{"a", 1})
	r := s.run(`models:
- name: upper_city
  config: {contract: {enforced: true}}
  columns:
  - {name: city, data_type: VARCHAR, constraints: [{type: not_null}]}
  - {name: n, data_type: INT}
  - {name: at, data_type: datetime}
  - {name: c, data_type: varchar(1)}
  - {name: amount, data_type: "decimal(12,2)"}
- {name: lower_city, constraints: [{type: unique, columns: [city, zip]}]}
- name: retyped
  config: {alias: upper_city}
  columns:
  - {name: amount, data_type: int}
  - {name: n, data_type: "number(38,2)"}
  - {name: at, data_type: timestamp_tz}`)
	r.want("upper_city schema", "pass")
	r.want("upper_city not_null", "fail 1")
	r.wantShown(r.want("lower_city unique", "fail 1"), 2)
	r.want("retyped schema", "fail 3")
}

func testSnowflakeKinds(s *site, rig *snowflakerig.Rig) {
	s.table("relied", "k INT NOT NULL, CONSTRAINT relied_pk PRIMARY KEY (k) RELY", 1, 1)
	s.table("declared", "k INT, CONSTRAINT declared_uq UNIQUE (k)", 1, 1)
	s.table("guarded", "k INT", 1)
	createPolicies(s)
	s.sql("CREATE HYBRID TABLE $s.hybrid (a INT, b INT, c INT, PRIMARY KEY (a, b), UNIQUE (c))",
		`CREATE HYBRID TABLE $s.hybrid_child (
			id INT PRIMARY KEY, a INT, b INT, FOREIGN KEY (a, b) REFERENCES $s.hybrid (a, b))`,
		"CREATE DYNAMIC TABLE $s.derived TARGET_LAG = '1 hour' WAREHOUSE = "+rig.Warehouse+
			" AS SELECT k FROM $s.relied",
		"CREATE EXTERNAL TABLE $s.outside LOCATION = @files FILE_FORMAT = (TYPE = PARQUET)",
		"ALTER TABLE $s.guarded ADD ROW ACCESS POLICY $s.tidy ON (k)",
		"ALTER TABLE $s.guarded MODIFY COLUMN k SET MASKING POLICY $s.zero")
	r := s.run(`models:
- {name: relied, constraints: [{type: primary_key, columns: [k]}]}
- name: declared
  constraints: [{type: unique, columns: [k]}, {type: foreign_key, columns: [k], expression: guarded (k)}]
- {name: guarded, constraints: [{type: unique, columns: [k]}]}
- name: hybrid
  constraints: [{type: unique, columns: [b, a]}, {type: unique, columns: [a]}, {type: unique, columns: [c]}]
- {name: hybrid_child, constraints: [{type: foreign_key, columns: [a, b], expression: hybrid}]}
- {name: derived, constraints: [{type: primary_key, columns: [k]}]}
- {name: outside, constraints: [{type: not_null, columns: [value]}]}`)
	r.want("relied unique", "fail 1", checks.TrustedKeyBroken, "only on hybrid tables")
	r.want("relied not_null", "enforced")
	if caveats := r.want("declared unique", "fail 1").Caveats; len(caveats) > 0 {
		s.t.Errorf("a key without RELY is not trusted, yet: %v", caveats)
	}
	r.want("guarded unique", "error", warehouse.RowPolicy, warehouse.MaskingPolicy)
	r.want("declared foreign_key", "error", "guarded, "+warehouse.RowPolicy)
	r.want("hybrid unique (b, a)", "enforced")
	r.want("hybrid unique (c)", "pass")
	r.want("hybrid unique (a)", "pass")
	r.want("hybrid_child foreign_key", "pass")
	r.want("derived unique", "fail 1", "dynamic table")
	r.want("derived not_null", "pass")
	r.want("outside not_null", "pass", "external table")
}

// usingWarehouse keeps the queries that needed a running warehouse, which are the ones that cost money.
func usingWarehouse(queries []snowflakerig.Query) []snowflakerig.Query {
	return slices.DeleteFunc(queries, func(q snowflakerig.Query) bool { return !q.UsedWarehouse })
}

func testSnowflakeStatements(s *site, rig *snowflakerig.Rig) {
	everyKindTable(s)
	var texts []string
	for _, id := range []string{"first", "second"} {
		before := len(rig.Queries())
		result := s.runWith(everyKind, runner.Options{RunID: id}).want("busy unique (a)", "pass")
		data := usingWarehouse(rig.Queries()[before:])
		if len(data) != 1 {
			s.t.Fatalf("%d statements used the warehouse, want 1: %+v", len(data), data)
		}

		q := data[0]
		limited := q.Parameters["STATEMENT_TIMEOUT_IN_SECONDS"] == "300"
		if q.ID != result.QueryID || !strings.Contains(q.Tag, id) || !limited {
			s.t.Errorf("got %+v for a result with query id %q", q, result.QueryID)
		}
		texts = append(texts, q.SQL)
	}
	if texts[0] != texts[1] {
		s.t.Errorf("the text changed between runs:\n%s\n%s", texts[0], texts[1])
	}
}

func testSnowflakeFaults(s *site, rig *snowflakerig.Rig) {
	s.table("keyed", "k INT", 1, 1)
	session, err := s.load(oneKey).Runner.Warehouses["main"].Open(s.t.Context(), warehouse.Purpose{})
	testbed.Must(s.t, err)
	defer session.Close()
	for name, fault := range map[string]func(){
		"expired token":   rig.ExpireTokens,
		"days of idling":  rig.ExpireSessions,
		"503":             func() { rig.FailHTTP(503, 1) },
		"rate limit":      func() { rig.FailHTTP(429, 1) },
		"passing failure": func() { rig.FailQuery("COUNT", 603, "XX000", "SQL execution internal error", 2) },
	} {
		fault()
		answer, err := session.Query(s.t.Context(), s.expand("SELECT COUNT(*) FROM $s.keyed"))
		if err != nil || answer.Values()[0] != int64(2) {
			s.t.Errorf("%s: got %v, %v", name, answer, err)
		}
	}

	rig.FailQuery("UNION ALL", 603, "XX000", "SQL execution internal error", 4)
	if s.run(oneKey).want("keyed unique", "error", "internal error").QueryID == "" {
		s.t.Error("a failed query keeps its id too")
	}
	s.entry += ", retry_for: 1s"
	rig.FailHTTP(503, 1000)
	defer rig.FailHTTP(503, 0)
	s.run(oneKey).want("keyed unique", "error", "cannot reach Snowflake")
}

func testSnowflakeSlowQuery(s *site, rig *snowflakerig.Rig) {
	s.table("slow", "never_ends INT", 1)
	rig.Stall(`"NEVER_ENDS" IS NULL`)
	const contracts = "models: [{name: slow, constraints: [{type: not_null, columns: [never_ends]}]}]"
	stalled := func() (last snowflakerig.Query) {
		for _, q := range rig.Queries() {
			if strings.Contains(q.SQL, "NEVER_ENDS") {
				last = q
			}
		}
		return last
	}
	s.runAndCancel(contracts, func() bool { return stalled().Running }).want("slow not_null", "error")
	if !stalled().Aborted {
		s.t.Error("the run ended before the query was aborted on the server")
	}
	s.entry += ", timeout: 3s"
	s.run(contracts).want("slow not_null", "error", "raise the warehouse's timeout")
}

func testSnowflakeCaps(s *site, rig *snowflakerig.Rig) {
	var names []string
	for i := range 10_050 {
		names = append(names, fmt.Sprintf("A%05d", i))
	}
	testbed.Must(s.t, rig.AddEmptyTables(strings.ToUpper(s.schema), names, 1))
	// The other tests share the database, whose tags are not read while it is this large.
	defer s.sql("DROP SCHEMA $s CASCADE")
	// Past the first page of tables, and past where the columns are cut off.
	s.table("zebra", "a INT, k INT", row{1, 1}, row{2, 1})
	r := s.run(`models:
- {name: a00000, columns: [{name: c1, data_type: int}]}
- {name: zebra, constraints: [{type: unique, columns: [k]}]}`)
	r.want("a00000 schema", "pass")
	r.want("zebra unique", "fail 1", warehouse.UnknownPolicies)
}

func testSnowflakeCost(s *site, rig *snowflakerig.Rig) {
	everyKindTable(s)
	entry := s.entry
	k := s.keeper()
	countDataQueries := func() int {
		before := len(rig.Queries())
		k.run(everyKind)
		return len(usingWarehouse(rig.Queries()[before:]))
	}
	first := countDataQueries()
	second := countDataQueries()
	if first != 1 || second != 0 {
		s.t.Errorf("used the warehouse %d times, and then %d for the unchanged table", first, second)
	}

	createPolicies(s)
	s.sql("CREATE HYBRID TABLE $s.keyed (id INT PRIMARY KEY, k INT)",
		"ALTER TABLE $s.busy ADD ROW ACCESS POLICY $s.tidy ON (a)")
	for _, contracts := range []string{oneKey, oneKey, everyKind, everyKind} {
		k.run(contracts)
		if k.last.Reused > 0 {
			s.t.Errorf("reused a result on a hybrid table, or under a policy")
		}
	}

	s.sql("ALTER TABLE $s.busy DROP ROW ACCESS POLICY $s.tidy")
	s.entry = entry
	if countDataQueries()+countDataQueries() != 2 {
		s.t.Error("reuse must be off unless it is asked for")
	}
}
