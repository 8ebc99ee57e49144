package conformance

import (
	"fmt"
	"slices"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/warehouse"
)

func testBigQueryByteCap(s *site, rig *bigqueryrig.Rig) {
	s.table("child", "k INT64", 1)
	s.table("parent", "k INT64", 1)
	// Two tables bill 20 MiB at least.
	s.entry += ", max_bytes_billed: 15MiB"
	const contracts = `models:
- name: child
  constraints: [{type: not_null, columns: [k]}, {type: foreign_key, columns: [k], expression: parent (k)}]`
	before := len(rig.Jobs())
	r := s.run(contracts)
	r.want("child foreign_key", "error", "raise the warehouse's max_bytes_billed, now 15 MiB")
	r.want("child not_null", "pass")
	jobs := rig.Jobs()[before:]

	session, err := r.project.Runner.Warehouses["main"].Open(s.t.Context(), warehouse.Purpose{})
	testbed.Must(s.t, err)
	defer session.Close()
	estimate := session.Estimate(s.t.Context(), jobs[0].SQL)
	priced := estimate.Bytes != nil && *estimate.Bytes == 16 && *estimate.Dollars == 6.25*20/(1<<20)
	if !priced || !strings.Contains(estimate.Note, "over max_bytes_billed") {
		s.t.Errorf("got %+v", estimate)
	}
}

func testBigQueryCost(s *site, rig *bigqueryrig.Rig) {
	k := s.keeper()
	billed := func(contracts string) (jobs []bigqueryrig.Job) {
		before := len(rig.Jobs())
		k.run(contracts)
		return slices.DeleteFunc(rig.Jobs()[before:], func(job bigqueryrig.Job) bool { return job.BytesBilled == 0 })
	}
	everyKindTable(s)
	first := billed(everyKind + "\n  - {type: check, expression: no_such > 0}")
	second := billed(everyKind)
	if len(first) != 1 || len(second) != 0 {
		s.t.Errorf("billed %d jobs beside a bad check, and then %d for the unchanged table", len(first), len(second))
	}

	for name, edit := range map[string]func(*rest.Table){
		"streamed": func(t *rest.Table) { t.StreamingBuffer = &rest.Streamingbuffer{EstimatedRows: 1} },
		"outside":  func(t *rest.Table) { t.Type = "EXTERNAL" },
		"expiring": func(t *rest.Table) { t.TimePartitioning.ExpirationMs = 1e9 },
		"policed":  func(*rest.Table) {},
	} {
		s.sql("CREATE TABLE $s."+name+" (k INT64, day DATE) PARTITION BY day",
			"INSERT INTO $s."+name+" VALUES (1, NULL)")
		rig.Edit(s.schema+"."+name, edit)
		if name == "policed" {
			rig.AddRowAccessPolicy(s.schema+"."+name, "by_region")
		}
		contracts := strings.Replace(oneKey, "keyed", name, 1)
		k.run(contracts)
		k.run(contracts).wantReused(false, name+" unique")
	}

	// The rig refuses a query that could not prune, and the window is the only bound that leaves out a partition.
	s.sql("CREATE TABLE $s.by_load (k INT64) PARTITION BY _PARTITIONDATE OPTIONS (require_partition_filter = true)",
		"INSERT INTO $s.by_load (k, _PARTITIONTIME) VALUES (NULL, TIMESTAMP '2026-01-01'), (1, TIMESTAMP '2026-03-10')")
	windowed := func(table, window string) string {
		return "models: [{name: " + table + ", meta: {contractd: {window: {" + window + "}}}, " +
			"constraints: [{type: not_null, columns: [k]}]}]"
	}
	k.run(windowed("by_load", "column: _partitiondate, last: 1d")).want("by_load not_null", "pass", "1 row checked")

	// A pseudo-column holds the start of the row's partition, in UTC. That is earlier than a window which
	// starts inside the partition.
	for i, c := range []struct{ by, start, window string }{
		{"_PARTITIONDATE", "2026-03-10", "column: _PARTITIONTIME, last: 2h"},
		{"_PARTITIONDATE", "2026-03-10", "column: _PARTITIONDATE, last: 30m, timezone: Pacific/Auckland"},
		{"TIMESTAMP_TRUNC(_PARTITIONTIME, HOUR)", "2026-03-10 11:00:00", "column: _PARTITIONTIME, last: 30m"},
		{"TIMESTAMP_TRUNC(_PARTITIONTIME, MONTH)", "2026-03-01", "column: _PARTITIONTIME, last: 2d"},
		{"TIMESTAMP_TRUNC(_PARTITIONTIME, YEAR)", "2026-01-01", "column: _PARTITIONTIME, last: 2d"},
	} {
		name := fmt.Sprint("loaded", i)
		s.sql("CREATE TABLE $s."+name+" (k INT64) PARTITION BY "+c.by,
			"INSERT INTO $s."+name+" (k, _PARTITIONTIME) "+
				"VALUES (NULL, TIMESTAMP '"+c.start+"'), (NULL, TIMESTAMP '2025-01-01')")
		s.run(windowed(name, c.window)).want(name+" not_null", "fail 1")
	}
}
