package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/warehouse"
)

func TestBigQueryCatalog(t *testing.T) {
	onBigQueryRig(t, map[string]func(*site, *bigqueryrig.Rig){
		"trusted keys":     testBigQueryTrustedKeys,
		"wildcard":         testBigQueryWildcard,
		"hive":             testBigQueryHive,
		"pseudo-columns":   testBigQueryPseudoColumns,
		"collation":        testBigQueryCollation,
		"bytes":            testBigQueryBytes,
		"drive":            testBigQueryDrive,
		"denied source":    testBigQueryDeniedSource,
		"one broken table": testBigQueryOneBrokenTable,
	})
}

func testBigQueryTrustedKeys(s *site, _ *bigqueryrig.Rig) {
	s.table("parent", "k INT64, PRIMARY KEY (k) NOT ENFORCED", 1, 1)
	s.table("child", "k INT64, FOREIGN KEY (k) REFERENCES $s.parent (k) NOT ENFORCED", 7)
	s.table("other", "k INT64", 1)
	r := s.run(`models:
- {name: parent, constraints: [{type: unique, columns: [k]}]}
- {name: child, constraints: [{type: foreign_key, columns: [k], expression: parent (k)}]}`)
	r.wantShown(r.want("parent unique", "fail 1", checks.TrustedKeyBroken), 2)
	r.wantShown(r.want("child foreign_key", "fail 1", checks.TrustedKeyBroken), 1)

	// The true answer to each of these is 1.
	for _, naive := range []string{
		"SELECT COUNT(k) - COUNT(DISTINCT k) FROM $s.parent",
		"SELECT COUNT(*) FROM (SELECT k FROM $s.parent GROUP BY k HAVING COUNT(*) > 1)",
		"SELECT COUNT(*) - 1 FROM $s.other AS o LEFT JOIN $s.parent AS p ON o.k = p.k",
		"SELECT 1 - COUNT(*) FROM $s.child AS c JOIN $s.parent AS p ON c.k = p.k",
		"SELECT COUNT(*) FROM $s.child AS c LEFT JOIN $s.parent AS p ON p.k = c.k WHERE p.k IS NULL",
	} {
		if got := r.queryValue(s.expand(naive)); got != int64(0) {
			s.t.Errorf("the optimizer was not fooled: got %v from %s", got, naive)
		}
	}
}

func testBigQueryWildcard(s *site, _ *bigqueryrig.Rig) {
	s.table("events_1", "k INT64", nil)
	s.table("events_2", "k INT64 NOT NULL, added INT64 NOT NULL", row{1, 1})
	r := s.run(`sources:
- name: raw
  schema: $s
  tables:
  - name: events
    identifier: events_*
    columns:
    - {name: k, tests: [not_null]}
    - {name: added, tests: [not_null]}
    - {name: _TABLE_SUFFIX, tests: [{accepted_values: {values: ["2"]}}]}`)
	r.want("raw.events not_null (k)", "fail 1", "wildcard table")
	r.want("raw.events not_null (added)", "fail 1")
	r.want("raw.events accepted_values", "fail 1")
	r.want("raw.events schema", "pass")
}

func testBigQueryHive(s *site, rig *bigqueryrig.Rig) {
	for i, c := range []struct{ keyType, value string }{
		{"STRING", "''"},
		{"INT64", "-5"},
		{"DATE", "DATE '1900-01-01'"},
		{"TIMESTAMP", "TIMESTAMP '1900-01-01'"},
	} {
		name := fmt.Sprint("files", i)
		s.table(name, "k INT64, part "+c.keyType)
		s.sql("INSERT INTO $s." + name + " VALUES (1, " + c.value + "), (1, NULL)")
		hive := &rest.HivePartitioningOptions{Fields: []string{"part"}, RequirePartitionFilter: true}
		rig.Edit(s.schema+"."+name, func(t *rest.Table) {
			t.Type = "EXTERNAL"
			t.ExternalDataConfiguration = &rest.ExternalDataConfiguration{HivePartitioningOptions: hive}
		})
		if s.exec(s.expand("SELECT k FROM $s."+name)) == nil {
			s.t.Error("the rig read the table with no filter")
		}
		s.run(strings.Replace(oneKey, "keyed", name, 1)).want(name+" unique", "fail 1")
	}
}

func testBigQueryPseudoColumns(s *site, _ *bigqueryrig.Rig) {
	s.sql("CREATE TABLE $s.daily (k INT64) PARTITION BY _PARTITIONDATE OPTIONS (require_partition_filter = true)",
		"CREATE TABLE $s.hourly (k INT64) PARTITION BY TIMESTAMP_TRUNC(_PARTITIONTIME, HOUR)",
		"INSERT INTO $s.daily (k, _PARTITIONTIME) VALUES (1, TIMESTAMP '2026-03-01')",
		"INSERT INTO $s.hourly (k, _PARTITIONTIME) VALUES (1, TIMESTAMP '2026-03-10 11:00:00')")
	fresh := func(table, column string) ran {
		return s.run("sources: [{name: raw, schema: $s, tables: [{name: " + table + ", loaded_at_field: " + column +
			", freshness: {error_after: {count: 2, period: day}}}]}]")
	}
	r := fresh("daily", "_PARTITIONTIME")
	r.wantShown(r.want("raw.daily freshness", "fail"), 1)
	fresh("daily", "_partitiondate").want("raw.daily freshness", "fail")
	fresh("hourly", "_PARTITIONTIME").want("raw.hourly freshness", "pass")
	fresh("hourly", "_PARTITIONDATE").want("raw.hourly freshness", "error", "has no column")

	s.table("plain", "at_time TIMESTAMP", ago(time.Hour, warehouse.Zoned))
	fresh("plain", "_PARTITIONTIME").want("raw.plain freshness", "error", "has no column")
}

const odcsOfColumnV = `apiVersion: v3.1.0
kind: DataContract
id: c
version: 1.0.0
status: active
schema: [{name: t, properties: [{name: v, %s}]}]`

// only returns the one result of a run that is not the schema's.
func (r ran) only() checks.Result {
	r.t.Helper()
	results := r.outcomes[0].Results
	if len(results) != 2 {
		r.t.Fatalf("got %+v", results)
	}
	return results[1]
}

func (r ran) wantOnlyFailures(count int64) {
	r.t.Helper()
	if got := r.only(); got.Status != checks.StatusFail || *got.Failures != count {
		r.t.Errorf("got %s (%s), want %d failures", got.Status, got.Message, count)
	}
}

func testBigQueryCollation(s *site, _ *bigqueryrig.Rig) {
	s.table("base", "v STRING", "abc", "ABC")
	s.sql("CREATE VIEW $s.t AS SELECT COLLATE(v, 'und:ci') AS v FROM $s.base")
	err := s.exec(s.expand("SELECT REGEXP_CONTAINS(v, 'a') FROM $s.t"))
	if !strings.Contains(strings.ToLower(fmt.Sprint(err)), "collation") {
		s.t.Errorf("a pattern on a collated value gave %v", err)
	}
	s.run(fmt.Sprintf(odcsOfColumnV, "logicalType: string, logicalTypeOptions: {pattern: '^[a-z]+$'}")).
		wantOnlyFailures(1)
}

func testBigQueryBytes(s *site, _ *bigqueryrig.Rig) {
	s.table("t", "v BYTES")
	s.sql("INSERT INTO $s.t VALUES (b'a'), (b'c'), (b'\\xff')")
	s.run("models: [{name: t, columns: [{name: v, tests: [{accepted_values: {values: [a, b]}}]}]}]").wantOnlyFailures(2)
	s.run(fmt.Sprintf(odcsOfColumnV, "quality: [{metric: invalidValues, arguments: {validValues: [a]}, mustBe: 0}]")).
		wantOnlyFailures(2)
}

func testBigQueryDrive(s *site, rig *bigqueryrig.Rig) {
	const sheet = "https://docs.google.com/spreadsheets/d/1"
	s.table("keyed", "k INT64", 1, 1)
	rig.Edit(s.schema+".keyed", func(t *rest.Table) {
		t.Type = "EXTERNAL"
		t.ExternalDataConfiguration = &rest.ExternalDataConfiguration{
			SourceFormat: "GOOGLE_SHEETS",
			SourceUris:   []string{sheet},
		}
	})
	s.run(oneKey).want("keyed unique", "error", "share the Drive file with "+viewer)
	rig.Grant(viewer, "drive.reader", sheet)
	s.run(oneKey).want("keyed unique", "fail 1")
	s.entry += ", scopes: [https://www.googleapis.com/auth/bigquery]"
	s.run(oneKey).want("keyed unique", "error", "drive.readonly")
}

func testBigQueryDeniedSource(s *site, _ *bigqueryrig.Rig) {
	s.sql("CREATE SCHEMA $s_raw", "CREATE TABLE $s_raw.t (k INT64)", "CREATE VIEW $s.keyed AS SELECT k FROM $s_raw.t")
	s.wantGrants(oneKey,
		s.expand("GRANT `roles/bigquery.dataViewer` ON SCHEMA `data-project.$s_raw` TO '"+viewerMember+"';"))
}

// intercept puts a server before the rig. handle returns true if it has answered a request itself.
func (s *site) intercept(rig *bigqueryrig.Rig, handle func(w http.ResponseWriter, r *http.Request) bool) {
	endpoint, err := url.Parse(rig.Endpoint)
	testbed.Must(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !handle(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(front.Close)
	s.entry = strings.Replace(s.entry, rig.Endpoint, front.URL+endpoint.Path, 1)
}

func testBigQueryOneBrokenTable(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "k INT64", 1, 1)
	s.intercept(rig, func(w http.ResponseWriter, r *http.Request) bool {
		isBroken := strings.HasSuffix(r.URL.Path, "/tables/broken")
		if isBroken {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return isBroken
	})
	s.entry += ", retry_for: 2s"
	r := s.run(`models:
- {name: broken, constraints: [{type: unique, columns: [k]}]}
- {name: keyed, constraints: [{type: unique, columns: [k]}]}`)
	r.want("broken unique", "error")
	r.want("keyed unique", "fail 1")
	for _, outcome := range r.outcomes {
		if outcome.Unreachable != "" {
			s.t.Errorf("one table made the warehouse unreachable: %s", outcome.Unreachable)
		}
	}
}
