package bigqueryrig_test

import (
	"testing"

	"cloud.google.com/go/bigquery"

	"github.com/contractd/contractd/internal/testbed"
)

func TestBytes(t *testing.T) {
	rig, client := start(t,
		"CREATE TABLE shop.a (n INT64, s STRING)", "INSERT shop.a VALUES (1, 'abc'), (2, NULL)",
		"CREATE TABLE shop.b (ok BOOL)", "INSERT shop.b VALUES (TRUE)",
		"CREATE VIEW shop.v AS SELECT n + 1 AS m, UPPER(s) AS u FROM shop.a")
	const minimum = 10 << 20
	for sql, want := range map[string][3]int64{
		"SELECT COUNT(*) FROM shop.a":     {0, 0, 1},
		"SELECT * FROM shop.a":            {21, minimum, 1},
		"SELECT u FROM shop.v":            {5, minimum, 1},
		"SELECT 1 FROM shop.a ORDER BY s": {5, minimum, 1},
		"SELECT n FROM (SELECT * FROM shop.a UNION ALL SELECT * FROM shop.a)":            {16, minimum, 1},
		"WITH w AS (SELECT * FROM shop.a) SELECT MAX(s), (SELECT ok FROM shop.b) FROM w": {6, 2 * minimum, 2},
	} {
		job, err := runJob(t, client.Query(sql))
		testbed.Must(t, err)
		stats := job.Details.(*bigquery.QueryStatistics)
		got := [3]int64{stats.TotalBytesProcessed, stats.TotalBytesBilled, int64(len(stats.ReferencedTables))}
		if got != want {
			t.Errorf("%s: processed, billed and tables are %v, want %v", sql, got, want)
		}
	}

	query := client.Query("SELECT n, ok FROM shop.a, shop.b")
	query.MaxBytesBilled = minimum
	_, err := runJob(t, query)
	wantError(t, err, "bytesBilledLimitExceeded",
		"Query exceeded limit for bytes billed: 10485760. 20971520 or higher required.")

	query.DryRun = true
	open, err := runJob(t, query)
	testbed.Must(t, err)
	rig.AddRowAccessPolicy("shop.a", "some")
	secured, err := runJob(t, query)
	testbed.Must(t, err)
	if open.TotalBytesProcessed != 17 || secured.TotalBytesProcessed != 0 {
		t.Errorf("dry runs report %d bytes, and %d under a row policy; want 17 and 0",
			open.TotalBytesProcessed, secured.TotalBytesProcessed)
	}
}

func TestRequiredPartitionFilter(t *testing.T) {
	_, client := start(t,
		`CREATE TABLE shop.t (seen TIMESTAMP, n INT64) PARTITION BY DATE(seen)
			OPTIONS (require_partition_filter = TRUE)`,
		"INSERT shop.t VALUES ('2024-06-01', 1)",
		"CREATE VIEW shop.v AS SELECT seen AS moment, n FROM shop.t",
		"CREATE TABLE shop.loads (n INT64) PARTITION BY _PARTITIONDATE OPTIONS (require_partition_filter = TRUE)",
		"INSERT shop.loads VALUES (1)", "INSERT shop.loads (_PARTITIONTIME, n) VALUES ('2020-01-01', 2)")
	for _, from := range []string{
		"shop.t WHERE seen > '2024-01-01' AND n = 1",
		"shop.t WHERE DATE(seen) > '2024-01-01' OR seen IS NULL",
		"shop.v WHERE moment > '2024-01-01'",
		"shop.loads WHERE _PARTITIONTIME > '2024-01-01'",
		"shop.loads WHERE _PARTITIONDATE = '2020-01-01'",
	} {
		wantRows(t, client, "SELECT COUNT(*) FROM "+from, "[1]")
	}
	for _, from := range []string{
		"shop.t", "shop.v", "shop.loads WHERE n = 1",
		"shop.t WHERE seen > '2024-01-01' OR n = 1",
		"shop.t WHERE seen > (SELECT CURRENT_TIMESTAMP())",
		"shop.t a, shop.t b WHERE a.seen > '2024-01-01'",
		"shop.t WHERE seen > '2024-01-01' AND n IN (SELECT n FROM shop.t)",
		"(SELECT * FROM shop.t LIMIT 1) WHERE seen > '2024-01-01'",
	} {
		wantRefusal(t, client, "SELECT COUNT(*) FROM "+from,
			"invalidQuery", "that can be used for partition elimination")
	}
}
