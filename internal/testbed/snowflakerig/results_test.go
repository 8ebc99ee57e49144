package snowflakerig_test

import (
	"testing"

	sf "github.com/snowflakedb/gosnowflake/v2"
)

func wantJSON(config *sf.Config) { config.Params["GO_QUERY_RESULT_FORMAT"] = new("json") }

func TestResultFormats(t *testing.T) {
	r, inArrow := start(t, `CREATE TABLE t (n INT)`, `INSERT INTO t VALUES (1), (300), (70000), (5000000000), (NULL)`)
	inJSON := connect(t, r, wantJSON)

	const float = `SELECT CAST(0.08072205302271099 AS FLOAT)`
	inArrow.gives(float, "0.08072205302271099")
	inJSON.gives(float, "0.08072205302")

	r.SetChunkSize(1)
	for _, c := range []client{inArrow, inJSON} {
		c.gives(`SELECT CAST(-0.05 AS NUMBER(9,2)), CAST('12345678901234567890123' AS NUMBER), 'é', NULL`,
			"-0.05 12345678901234567890123 é <nil>")
		c.gives(`SELECT CAST('1969-12-31' AS DATE), CAST('2026-01-02 03:04:05.25 +02:00' AS TIMESTAMP_TZ)`,
			"1969-12-31T00:00:00Z 2026-01-02T01:04:05.25Z")
		c.gives(`SELECT n FROM t WHERE n < 0`, "")

		before := r.Downloads()
		c.gives(`SELECT n FROM t ORDER BY n`, "1; 300; 70000; 5000000000; <nil>")
		if got := r.Downloads() - before; got != 4 {
			t.Errorf("downloaded %d chunks, want 4", got)
		}
	}

	r.BlockStorage(true)
	inArrow.gives(`SELECT 1`, "1")
	inArrow.refuses(`SELECT n FROM t WHERE n < 1000`, sf.ErrFailedToGetChunk, "chunk")
}

func TestParameters(t *testing.T) {
	r, c := start(t, `CREATE TABLE t (n INT)`)
	misspelt := connect(t, r, func(config *sf.Config) { config.Params["STATEMENT_TIMEOUT"] = new("5") })
	misspelt.refuses(`SELECT 1`, 1006, "invalid parameter 'STATEMENT_TIMEOUT'")
	c.refuses(`ALTER SESSION SET TIME_ZONE = 'UTC'`, 1006, "invalid parameter 'TIME_ZONE'")
	c.refuses(`ALTER SESSION SET LOCK_TIMEOUT = '10s'`, 1008, "invalid value [10s]")

	c.run(`ALTER SESSION SET DATE_INPUT_FORMAT = 'DD/MM/YYYY'`)
	c.refuses(`SELECT CAST('2026-01-02' AS DATE)`, 100096, "2026-01-02")
	c.gives(`SELECT CAST('02/01/2026' AS DATE) = TO_DATE('2026-01-02', 'YYYY-MM-DD')`, "true")

	c.refuses(`SELECT COUNT("n") FROM t`, 904, "invalid identifier")
	c.run(`ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE`)
	c.gives(`SELECT COUNT("n") FROM t`, "0")
	c.gives(`SHOW TABLES`, "T", "NAME")
}
