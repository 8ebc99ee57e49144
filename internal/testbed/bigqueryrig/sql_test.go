package bigqueryrig_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/bigquery"
	bq "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/testbed"
)

func TestRefusesOtherDialects(t *testing.T) {
	_, client := start(t, "CREATE TABLE shop.t (a INT64, b STRING, j JSON, f FLOAT64, list ARRAY<INT64>)")
	for sql, complaint := range map[string]string{
		"SELECT COUNT_IF(a > 0) FROM shop.t":              "Function not found",
		"SELECT COUNT(DISTINCT a, b) FROM shop.t":         "COUNT",
		"SELECT COUNT(DISTINCT STRUCT(a, b)) FROM shop.t": "DISTINCT",
		"SELECT 'it''s'":      "Syntax error",
		`SELECT '\d'`:         "Illegal escape",
		"SELECT 'two\nlines'": "Unclosed string",
		"SELECT COUNT(*) FILTER (WHERE a > 0) FROM shop.t":     "Syntax error",
		"SELECT a::STRING FROM shop.t":                         "Syntax error",
		"SELECT b ILIKE 'x' FROM shop.t":                       "Syntax error",
		"SELECT REGEXP_LIKE(b, 'x') FROM shop.t":               "Function not found",
		"SELECT CAST(a AS VARCHAR) FROM shop.t":                "Type not found",
		"SELECT CAST(a AS INT32) FROM shop.t":                  "Type not found",
		"SELECT a = b FROM shop.t":                             "No matching signature",
		"SELECT list = list FROM shop.t":                       "Equality is not defined",
		"SELECT 1 FROM shop.t GROUP BY j":                      "JSON",
		"SELECT COUNT(*) OVER (PARTITION BY f) FROM shop.t":    "FLOAT64",
		"SELECT 1 UNION SELECT 2":                              "Syntax error",
		"SELECT 1; SELECT 2":                                   "Syntax error",
		"SELECT IFERROR(1, 2)":                                 "Function not found",
		"SELECT CAST('x' AS INT64)":                            "Bad int64 value: x",
		"SELECT [1, NULL]":                                     "null element",
		"DELETE shop.t":                                        "WHERE",
		"CREATE TABLE shop.u (a INT64, PRIMARY KEY (a))":       "Enforcement",
		"CREATE TABLE shop.u (a TIMESTAMP) PARTITION BY a":     "PARTITION BY",
		"CREATE TABLE shop.u (a INT64, CHECK (a > 0))":         "CHECK",
		"CREATE TABLE shop.u (a INT64, l ARRAY<INT> NOT NULL)": "ARRAY",
	} {
		wantRefusal(t, client, sql, "invalidQuery", complaint)
	}
}

func TestNames(t *testing.T) {
	rig, client := start(t,
		"CREATE TABLE shop.orders (id INT64, tags ARRAY<STRING>)", "INSERT shop.orders VALUES (1, ['é', 'b'])",
		"CREATE TABLE shop.Orders (id INT64)", "INSERT INTO `shop.Orders` (ID) VALUES (2)",
		"CREATE VIEW shop.`order ids` AS (SELECT id FROM shop.orders) ",
		"CREATE VIEW shop.again AS WITH w AS (SELECT * FROM shop.`order ids`) SELECT * FROM w -- end")
	for _, name := range []string{
		"shop.orders", "`shop`.`orders`", "`data-project`.`shop`.`orders`", "`data-project.shop.orders`",
		"data-project.shop.orders", "`data-project.shop.order ids`", "shop.again",
	} {
		wantRows(t, client, "SELECT 'é', ID FROM "+name+";", "[é 1]")
	}
	wantRows(t, client, "SELECT a.id, b.id AS other FROM shop.orders a, shop.Orders b", "[1 2]")
	wantRows(t, client, "WITH o AS (SELECT tag FROM shop.orders, orders.tags tag) SELECT COUNT(*) FROM o", "[2]")
	wantRefusal(t, client, "SELECT 1 FROM shop.ORDERS",
		"notFound", "Table data-project:shop.ORDERS was not found in location US")
	wantRefusal(t, client, "SELECT 1 FROM SHOP.orders", "notFound", "Dataset data-project:SHOP")
	wantRefusal(t, client, "SELECT 1 FROM orders", "invalid", "must be qualified")

	payer := connect(t, rig, "payer", withKey(rig.KeyFile))
	wantRefusal(t, payer, "SELECT 1 FROM shop.orders", "notFound", "payer:shop")
	wantRows(t, payer, "SELECT id FROM `data-project`.shop.again", "[1]")
}

func TestValuesReachTheClient(t *testing.T) {
	_, client := start(t)
	for _, c := range []struct{ expressions, want string }{
		{
			"NULL, '', FALSE, 0, b'a', 0.5, CAST('-inf' AS FLOAT64), IEEE_DIVIDE(0, 0)",
			"[<nil>  false 0 [97] 0.5 -Inf NaN]",
		},
		{"NUMERIC '-1.25', NUMERIC '0', BIGNUMERIC '100'", "[-5/4 0/1 100/1]"},
		{
			"DATE '1969-12-31', TIME '23:04:05.5', DATETIME '2024-12-29 13:02:03'",
			"[1969-12-31 23:04:05.500000000 2024-12-29T13:02:03]",
		},
		{"TIMESTAMP '2024-01-02 03:04:05.000006'", "[2024-01-02 03:04:05.000006 +0000 UTC]"},
		{"[STRUCT(1 AS a, ['x'] AS b)], CAST(NULL AS ARRAY<INT64>), JSON '[1]'", "[[[1 [x]]] [] [1]]"},
		{"INTERVAL '-1-2 3 4:5:6' YEAR TO SECOND", "[-1-2 3 4:5:6]"},
	} {
		wantRows(t, client, "SELECT "+c.expressions, c.want)
	}
}

func TestWrites(t *testing.T) {
	_, client := start(t,
		`CREATE TABLE shop.t (id BIGINT NOT NULL, price DECIMAL(4, 2), code STRING(2), day DATE, place GEOGRAPHY,
			lines ARRAY<STRUCT<n INT64 NOT NULL, note STRING(1)>>, PRIMARY KEY (id) NOT ENFORCED)`,
		`INSERT shop.t VALUES (1, 0.25, 'éé', '2024-01-01', NULL, [(1, 'a')]), (1, -1.005, NULL, NULL, NULL, NULL),
			(2, 3, NULL, CURRENT_DATE(), NULL, [])`,
		"DELETE FROM shop.t WHERE day > '2025-01-01' AND t.id = 2")
	wantRows(t, client, "SELECT id, price, code, day, ARRAY_LENGTH(lines) FROM shop.t ORDER BY price",
		"[1 -101/100 <nil> <nil> 0][1 1/4 éé 2024-01-01 1]")
	for values, complaint := range map[string]string{
		"(price) VALUES (1)":                    "Required field id cannot be null",
		"(id, lines) VALUES (1, [(NULL, 'a')])": "Required field lines.n cannot be null",
		"(id, lines) VALUES (1, [(1, 'ab')])":   "maximum length 1",
		"(id, price) VALUES (1, 99.995)":        "out of range",
		"(id) VALUES ('1')":                     "cannot be inserted",
	} {
		wantRefusal(t, client, "INSERT shop.t "+values, "invalidQuery", complaint)
	}
	wantRefusal(t, client, "DROP SCHEMA shop", "resourceInUse", "still in use")
	for _, sql := range []string{
		"DROP TABLE IF EXISTS shop.none",
		"DROP TABLE shop.t",
		"CREATE TABLE shop.t (a INT)",
		"DROP SCHEMA shop CASCADE",
		"CREATE SCHEMA shop",
	} {
		wantRows(t, client, sql, "")
	}
	wantRefusal(t, client, "SELECT 1 FROM shop.t", "notFound", "shop.t")
}

func TestMetadata(t *testing.T) {
	rig, client := start(t,
		`CREATE TABLE shop.parent (id INT64 PRIMARY KEY NOT ENFORCED)
			PARTITION BY RANGE_BUCKET(id, GENERATE_ARRAY(0, 100, 10))`,
		`CREATE TABLE shop.child (
			id INT64 NOT NULL, price NUMERIC(12, 2), seen TIMESTAMP, s STRUCT<ok BOOL NOT NULL, f ARRAY<FLOAT64>>,
			FOREIGN KEY (id) REFERENCES shop.parent (id) NOT ENFORCED)
			PARTITION BY TIMESTAMP_TRUNC(seen, HOUR)
			OPTIONS (require_partition_filter = TRUE,
				expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL 1 DAY))`,
		"INSERT shop.child (id, price) VALUES (1, 2)")
	rig.Edit("shop.parent", func(table *bq.Table) { table.Type = "EXTERNAL" })
	parent, err := client.Dataset("shop").Table("parent").Metadata(t.Context())
	testbed.Must(t, err)
	child, err := client.Dataset("shop").Table("child").Metadata(t.Context())
	testbed.Must(t, err)

	got := fmt.Sprintln(
		parent.Type, parent.TableConstraints.PrimaryKey.Columns, *parent.RangePartitioning.Range,
		describe(child.Schema), child.TableConstraints.ForeignKeys[0].ReferencedTable.TableID,
		child.TimePartitioning.Type, child.TimePartitioning.Field, child.RequirePartitionFilter,
		child.ExpirationTime.After(child.CreationTime), child.NumRows, child.NumBytes, child.Location)
	want := "EXTERNAL [id] {0 100 10} " +
		"[INTEGER! NUMERIC(12,2) TIMESTAMP RECORD[BOOLEAN! FLOAT*]] parent " +
		"HOUR seen true " +
		"true 1 24 US\n"
	if got != want {
		t.Errorf("\n got %swant %s", got, want)
	}
	_, err = client.Dataset("shop").Table("Child").Metadata(t.Context())
	wantError(t, err, "notFound", "Not found: Table data-project:shop.Child")
}

func describe(schema bigquery.Schema) (fields []string) {
	for _, field := range schema {
		text := string(field.Type)
		switch {
		case field.Required:
			text += "!"
		case field.Repeated:
			text += "*"
		case field.Precision > 0:
			text += fmt.Sprintf("(%d,%d)", field.Precision, field.Scale)
		case field.Schema != nil:
			text += fmt.Sprint(describe(field.Schema))
		}
		fields = append(fields, text)
	}
	return fields
}

func TestWideAndConcurrentQueries(t *testing.T) {
	_, client := start(t, "CREATE TABLE shop.t (n INT64)", "INSERT shop.t SELECT * FROM UNNEST(GENERATE_ARRAY(1, 20))")
	wide := "SELECT 0" + strings.Repeat(", COUNTIF(n > 10)", 500) + " FROM shop.t"
	wantRows(t, client, wide, "[0"+strings.Repeat(" 10", 500)+"]")

	var group sync.WaitGroup
	for n := range 20 {
		group.Go(func() {
			for range 5 {
				wantRows(t, client, fmt.Sprintf("SELECT COUNTIF(n <= %d) FROM shop.t", n), fmt.Sprintf("[%d]", n))
			}
		})
	}
	group.Wait()
}
