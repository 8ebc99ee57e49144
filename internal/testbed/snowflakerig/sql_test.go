package snowflakerig_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/testbed"
)

func TestRegexpLikeIsAnchored(t *testing.T) {
	_, c := start(t)
	c.gives(`SELECT REGEXP_LIKE('abc', 'b'), 'abc' RLIKE 'b', REGEXP_LIKE('abc', 'a|abc'), REGEXP_LIKE('A', 'a', 'i')`,
		"false false true true")
	c.gives(`SELECT REGEXP_COUNT('abcb', 'b'), REGEXP_COUNT('abc', '^b'), REGEXP_COUNT(NULL, 'b')`, "2 0 <nil>")
	c.refuses(`SELECT REGEXP_LIKE('a', '(?i)A')`, 100048, "Invalid regular expression")
}

func TestBackslashesMustBeDoubled(t *testing.T) {
	_, c := start(t)
	c.refuses(`SELECT REGEXP_LIKE('1', '\d')`, 1003, "lone backslash")
	c.gives(`SELECT REGEXP_LIKE('1', '\\d'), REGEXP_LIKE('1', $$\d$$), 'it\'s', 'it''s', '\x41\\'`,
		`true true it's it's A\`)
}

func TestQuotedNamesKeepTheirCase(t *testing.T) {
	_, c := start(t, `CREATE SCHEMA shop`, `CREATE TABLE shop.orders (id INT, "id" TEXT, "a""b" INT)`,
		`INSERT INTO shop.orders VALUES (1, 'lower', 2)`)
	c.gives(`SELECT Id, o."id", "a""b" FROM "TESTDB"."SHOP"."ORDERS" o`, "1 lower 2", "ID", "id", `a"b`)
	c.refuses(`SELECT 1 FROM "testdb".shop.orders`, 2003, `Database '"testdb"' does not exist or not authorized`)
	c.refuses(`SELECT 1 FROM "shop".orders`, 2003, `Schema 'TESTDB."shop"' does not exist`)
	c.refuses(`SELECT 1 FROM shop."orders"`, 2003, `Object 'TESTDB.SHOP."orders"' does not exist`)
	c.refuses(`SELECT "Id" FROM shop.orders`, 904, `invalid identifier '"Id"'`)
	c.refuses(`SELECT u."n" FROM (SELECT 1 AS n) u`, 904, `invalid identifier '"n"'`)
}

func TestOtherDialectsAreRefused(t *testing.T) {
	_, c := start(t, `CREATE TABLE t (a INT, b INT)`)
	for query, code := range map[string]int{
		`SELECT COUNTIF(a > 0) FROM t`:                2140,
		`SELECT STRING_AGG('a', ',') FROM t`:          2140,
		`SELECT SAFE_CAST(a AS INT) FROM t`:           2140,
		`SELECT COUNT(*) FILTER (WHERE a > 0) FROM t`: 1003,
		`SELECT COUNT(DISTINCT (a, b)) FROM t`:        1003,
		`SELECT DISTINCT ON (a) b FROM t`:             1003,
		`SELECT (a > 0) IS NOT TRUE FROM t`:           1003,
		`SELECT 'a' ~ 'b'`:                            1003,
		`SELECT 1 AS rows`:                            1003,
		"SELECT `a` FROM t":                           1003,
		`SELECT SUM(a > 0) FROM t`:                    1044,
		`SELECT CAST(a AS INT64) FROM t`:              2040,
		`SELECT 1; SELECT 2`:                          8,
	} {
		c.refuses(query, code, "")
	}
}

func TestOnlyHybridTablesEnforceKeys(t *testing.T) {
	_, c := start(t,
		`CREATE TABLE p (id INT PRIMARY KEY RELY, code TEXT NOT NULL UNIQUE NOT ENFORCED)`,
		`CREATE TABLE c (id INT REFERENCES p (id))`,
		`INSERT INTO p VALUES (1, 'a'), (1, 'a')`, `INSERT INTO c VALUES (9)`,
		`CREATE HYBRID TABLE hp (id INT PRIMARY KEY, code TEXT UNIQUE)`,
		`CREATE HYBRID TABLE hc (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES hp (id))`,
		`INSERT INTO hp VALUES (1, 'a')`, `INSERT INTO hc VALUES (1, 1), (2, NULL)`)
	c.gives(`SELECT COUNT(*) FROM p`, "2")
	c.refuses(`INSERT INTO p VALUES (2, NULL)`, 100072, "non-nullable")
	c.refuses(`INSERT INTO hp VALUES (1, 'b')`, 200001, "primary key")
	c.refuses(`INSERT INTO hp VALUES (2, 'a')`, 200001, "unique")
	c.refuses(`DELETE FROM hp`, 200009, "Foreign key")
	c.gives(`SELECT * FROM hp`, "1 a")
}

func TestExpressions(t *testing.T) {
	_, c := start(t, `CREATE TABLE t (n INT, s VARCHAR(3), v VARIANT)`,
		`INSERT INTO t (n, s) VALUES (1, 'x'), (1, 'y'), (4, NULL), (5, 'z')`,
		`UPDATE t SET v = PARSE_JSON('{"a": "b"}') WHERE n = 4`, `DELETE FROM t WHERE n = 5`)
	c.gives(`SELECT COUNT_IF(n > 9), COUNT_IF(n = 1), COUNT(DISTINCT n, s) FROM t`, "<nil> 2 2")
	c.gives(`SELECT MOD(n, 3), MOD(n, 1.5) = 1, n / 8 = 0.5, LENGTH(n), v:a::STRING FROM t WHERE n > 1.5`,
		"1 true true 1 b")
	c.gives(`SELECT SUM(w) FROM (SELECT n, 1 AS w FROM t UNION ALL SELECT NULL, 0) GROUP BY n HAVING SUM(w) > 1`, "2")
	c.gives(`WITH u (k) AS (SELECT 4) SELECT COUNT(*) FROM t LEFT JOIN u ON n = k WHERE NOT (k IS NOT NULL)`, "2")
	c.gives(`SELECT DATEADD(day, 1, '2026-01-01'::DATE)::DATE, DATEDIFF(day, '2026-01-01', '2026-01-03'::DATE)`,
		"2026-01-02T00:00:00Z 2")
	c.gives(`SELECT TRY_TO_NUMBER('x'), TO_NUMBER('1.25', 5, 1), TO_VARCHAR(1), TO_BINARY('41'), TO_VARIANT('a')`,
		`<nil> 1.3 1 [65] "a"`)
	c.gives(`SELECT HASH(n) = HASH(4::INT), CURRENT_DATE > '2020-01-01' FROM t WHERE n = 4`, "true true")
	c.refuses(`SELECT s::NUMBER FROM t`, 100038, "(22018): Numeric value 'x' is not recognized")
	c.refuses(`SELECT COUNT(*) FROM t WHERE s > 0`, 100038, "Numeric value 'x'")
	c.refuses(`SELECT 'soon'::TIMESTAMP_NTZ`, 100035, "Timestamp 'soon'")
	c.refuses(`SELECT 1 / (n - 1) FROM t`, 100051, "Division by zero")
	c.refuses(`INSERT INTO t (s) VALUES ('long')`, 100078, "too long")

	var count int
	testbed.Must(t, c.QueryRow(`SELECT COUNT(*) FROM t WHERE n = ? AND s <> ?`, 1, `'\`).Scan(&count))
	if count != 2 {
		t.Errorf("bound values matched %d rows, want 2", count)
	}
}

func TestResultTypesAndZones(t *testing.T) {
	r, c := start(t,
		`CREATE TABLE t (n NUMBER(5,2), f DOUBLE, s STRING, b BOOLEAN, d DATE, `+
			`ntz DATETIME, ltz TIMESTAMP_LTZ, tz TIMESTAMP_TZ)`,
		`INSERT INTO t VALUES (1.5, 2.5, 's', TRUE, '1969-12-31', `+
			`'2026-01-01 00:00:00.5', '2026-01-01 00:00:00', '2026-01-01 00:00:00 +02:00')`)
	const query = `SELECT n, f, s, b, d, ntz, ltz, (SELECT MAX(tz) FROM t) FROM t`
	c.gives(query,
		"1.50 2.5 s true 1969-12-31T00:00:00Z 2026-01-01T00:00:00.5Z 2026-01-01T08:00:00Z 2025-12-31T22:00:00Z")
	rows, err := c.Query(query)
	testbed.Must(t, err)
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	testbed.Must(t, err)
	testbed.Must(t, rows.Err())
	_, scale, _ := types[0].DecimalSize()
	got := fmt.Sprint(scale)
	for _, column := range types {
		got += " " + column.DatabaseTypeName()
	}
	if want := "2 FIXED REAL TEXT BOOLEAN DATE TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	utc := connect(t, r, func(config *sf.Config) { config.Params["timezone"] = new("UTC") })
	utc.gives(`SELECT '2026-01-01 00:00:00'::TIMESTAMP_LTZ, CAST('2026-01-01 00:00:00 -01:00' AS TIMESTAMP_TZ)`,
		"2026-01-01T00:00:00Z 2026-01-01T01:00:00Z")
}

func TestWideAndConcurrentQueries(t *testing.T) {
	r, c := start(t, `CREATE TABLE t AS SELECT 1 AS n`)
	wide := "SELECT " + strings.Repeat("SUM(CASE WHEN n > 0 THEN 1 ELSE 0 END), ", 500) + "2 FROM t"
	c.gives(wide, strings.Repeat("1 ", 500)+"2")

	var clients sync.WaitGroup
	for range 4 {
		c := connect(t, r, nil)
		clients.Go(func() {
			for i := range 250 {
				c.gives(fmt.Sprintf("SELECT MAX(n) + %d FROM t", i), fmt.Sprint(i+1))
			}
		})
	}
	clients.Wait()
}
