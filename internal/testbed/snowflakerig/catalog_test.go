package snowflakerig_test

import (
	"fmt"
	"testing"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
)

func TestShow(t *testing.T) {
	_, c := start(t, `CREATE SCHEMA s`,
		`CREATE TRANSIENT TABLE s.p (a INT, b CHAR, CONSTRAINT pk PRIMARY KEY (b, a) RELY)`,
		`CREATE TABLE s.c (x CHAR, y INT CONSTRAINT u UNIQUE, z TIMESTAMP_TZ, `+
			`CONSTRAINT fk FOREIGN KEY (x, y) REFERENCES s.p)`,
		`CREATE HYBRID TABLE s.h (id INT PRIMARY KEY)`, `CREATE VIEW s.v AS SELECT * FROM s.c`,
		`CREATE DYNAMIC TABLE s.d TARGET_LAG = '1 hour' WAREHOUSE = testwh AS SELECT a FROM s.p`,
		`CREATE EXTERNAL TABLE s.e LOCATION = @files/in/ FILE_FORMAT = (TYPE = PARQUET)`)
	c.gives(`SHOW TERSE SCHEMAS IN DATABASE testdb`, "INFORMATION_SCHEMA; PUBLIC; S", "name")
	c.gives(`SHOW TABLES IN SCHEMA s`, "C TABLE N N N; D TABLE N Y N; E TABLE N N Y; H TABLE Y N N; P TRANSIENT N N N",
		"name", "kind", "is_hybrid", "is_dynamic", "is_external")
	c.gives(`SHOW OBJECTS LIKE 'v' IN testdb.s`, "V VIEW", "name", "kind")
	c.gives(`SHOW VIEWS IN SCHEMA s STARTS WITH 'v'`, "")
	c.gives(`SHOW COLUMNS LIKE 'b' IN TABLE s.p`,
		`{"type":"TEXT","length":1,"byteLength":4,"nullable":false,"fixed":false} NOT_NULL`, "data_type", "null?")
	c.gives(`DESCRIBE VIEW s.v`, "VARCHAR(1); NUMBER(38,0); TIMESTAMP_TZ(9)", "type")
	c.gives(`SHOW PRIMARY KEYS IN TABLE s.p`, "A 2 PK true; B 1 PK true",
		"column_name", "key_sequence", "constraint_name", "rely")
	c.gives(`SHOW UNIQUE KEYS IN SCHEMA s`, "C Y false", "table_name", "column_name", "rely")
	c.gives(`SHOW IMPORTED KEYS IN SCHEMA s`, "FK X P B; FK Y P A",
		"fk_name", "fk_column_name", "pk_table_name", "pk_column_name")
	c.gives(`SELECT COUNT(value) FROM s.e`, "0")

	c.run(`DROP TABLE s.p`, `DROP TABLE IF EXISTS s.p`)
	c.gives(`SHOW IMPORTED KEYS IN SCHEMA s`, "")
	c.run(`DROP SCHEMA s CASCADE`)
	c.refuses(`SHOW TABLES IN SCHEMA s`, 2043, "Object does not exist")
}

func TestRowCaps(t *testing.T) {
	r, c := start(t)
	names := make([]string, 10_001)
	for i := range names {
		names[i] = fmt.Sprintf("T%05d", i)
	}
	testbed.Must(t, r.AddEmptyTables("PUBLIC", names, 1))
	c.refuses(`SHOW TABLES IN SCHEMA public`, 90153, "LIMIT")
	c.refuses(`SHOW TABLES IN SCHEMA public LIMIT 10001`, 1008, "at most")
	c.gives(`SHOW TABLES IN SCHEMA public LIMIT 10000 FROM 'T09999'`, "T10000", "name")
	c.gives(`SELECT COUNT(c1) FROM t10000`, "0")
	for _, query := range []string{`SHOW COLUMNS IN SCHEMA public`, `SHOW TERSE OBJECTS IN SCHEMA public`} {
		if lines, err := c.read(query); err != nil || len(lines) != 10_000 {
			t.Errorf("%s gave %d rows and %v, want a silent cut at 10000", query, len(lines), err)
		}
	}
}

func TestRolesAndPolicies(t *testing.T) {
	r, admin := start(t,
		`CREATE SCHEMA hidden`,
		`CREATE SCHEMA s`,
		`CREATE TABLE s.open (a INT)`,
		`CREATE TABLE s.shut (a INT)`,
		`CREATE ROLE reader`,
		`GRANT USAGE ON DATABASE testdb TO ROLE reader`,
		`GRANT USAGE ON SCHEMA s TO ROLE reader`,
		`GRANT SELECT ON TABLE s.open TO ROLE reader`,
		`CREATE ROW ACCESS POLICY s.mine AS (v INT) RETURNS BOOLEAN -> v > 0`,
		`CREATE MASKING POLICY s.stars AS (v INT) RETURNS INT -> 0`,
		`CREATE SECURE VIEW s.sealed AS SELECT a FROM s.shut`,
		`GRANT SELECT ON VIEW s.sealed TO ROLE reader`,
		`ALTER TABLE s.open ADD ROW ACCESS POLICY mine ON (a)`,
		`ALTER TABLE s.open MODIFY COLUMN a SET MASKING POLICY stars`)
	r.AddUser(snowflakerig.User{Name: "ann", Password: "secret", Role: "reader"})
	asAnn := func(config *sf.Config) {
		config.User = "ann"
		config.Password = "secret"
	}
	connect(t, r, asAnn).refuses(`SELECT 1`, 390201, "warehouse")
	c := connect(t, r, func(config *sf.Config) {
		asAnn(config)
		config.ValidateDefaultParameters = sf.ConfigBoolFalse
	})

	c.gives(`SELECT CURRENT_USER(), CURRENT_ROLE(), CURRENT_WAREHOUSE(), CURRENT_DATABASE(), CURRENT_SCHEMA()`,
		"ANN READER <nil> TESTDB <nil>")
	c.gives(`SHOW SCHEMAS`, "INFORMATION_SCHEMA; S", "name")
	c.gives(`SHOW TABLES IN SCHEMA s`, "OPEN", "name")
	c.refuses(`SHOW TABLES IN SCHEMA hidden`, 2043, "does not exist")
	c.refuses(`SELECT * FROM s.shut`, 2003, "does not exist or not authorized")
	c.refuses(`SELECT * FROM s.open`, 606, "No active warehouse")
	c.refuses(`DROP TABLE s.open`, 3001, "Insufficient privileges")

	c.gives(`DESCRIBE TABLE s.open`, "TESTDB.S.STARS", "policy name")
	const ddl = "create or replace TABLE OPEN (\n" +
		"\tA NUMBER(38,0) WITH MASKING POLICY %s\n" +
		") WITH ROW ACCESS POLICY %s ON (A)\n;"
	admin.gives(`SELECT GET_DDL('TABLE', 's.open')`, fmt.Sprintf(ddl, "TESTDB.S.STARS", "TESTDB.S.MINE"))
	c.gives(`SELECT GET_DDL('TABLE', '"S"."OPEN"')`, fmt.Sprintf(ddl, "#UNKNOWN_POLICY", "#UNKNOWN_POLICY"))
	c.refuses(`SELECT GET_DDL('VIEW', 's.sealed')`, 2043, "cannot be performed")
	c.gives(`EXPLAIN SELECT * FROM s.open, s.sealed`, "GlobalStats; Result; DynamicSecureView; SecureView", "operation")

	testbed.Must(t, r.Exec(`GRANT USAGE ON WAREHOUSE testwh TO ROLE reader`))
	connect(t, r, asAnn).gives(`SELECT COUNT(*) FROM s.open`, "0")
}

func TestAggregationPolicy(t *testing.T) {
	_, c := start(t, `CREATE TABLE t (k INT)`, `INSERT INTO t VALUES (1), (1), (2), (3)`,
		`CREATE VIEW v AS SELECT k FROM t`,
		`CREATE AGGREGATION POLICY pairs AS () RETURNS AGGREGATION_CONSTRAINT ->
			AGGREGATION_CONSTRAINT(MIN_GROUP_SIZE => 2)`,
		`ALTER TABLE t SET AGGREGATION POLICY pairs`)
	c.gives(`SELECT k, COUNT(*) FROM v GROUP BY k ORDER BY k`, "1 2; <nil> 2")
	c.gives(`SELECT COUNT(*) FROM t WHERE k = 3`, "<nil>")
	c.refuses(`SELECT k FROM v`, 1003, "aggregation required")
	c.refuses(`SELECT MAX(k) FROM t`, 1003, "not allowed")
}

func TestAViewKeepsTheColumnsThatItWasMadeWith(t *testing.T) {
	_, c := start(t, `CREATE TABLE t (a INT, b INT)`, `CREATE VIEW v AS SELECT * FROM t`, `ALTER TABLE t DROP COLUMN b`)
	c.refuses(`SELECT a FROM v`, 2057, "declared 2 column(s), but view query produces 1 column(s)")
	c.run(`DROP TABLE t`)
	c.refuses(`SELECT a FROM v`, 2037, "Failure during expansion of view 'V'")
	c.gives(`SHOW COLUMNS IN VIEW v`, "A; B", "column_name")
}
