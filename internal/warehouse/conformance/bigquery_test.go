package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/bigquery"
)

var bigqueryTypes = map[string]string{
	"<int>":        "int64",
	"<text>":       "string",
	"<float>":      "float64",
	"<single>":     "float64",
	"<zoneless>":   "datetime",
	"<zoned>":      "timestamp",
	"<unenforced>": " NOT ENFORCED",
}

func bigqueryEntry(rig *bigqueryrig.Rig, keyFile string) string {
	return fmt.Sprintf("project: %s, endpoint: %q, iam_endpoint: %q, key_file: %q",
		rig.Project, rig.Endpoint, rig.IAMEndpoint, keyFile)
}

func TestBigQuery(t *testing.T) {
	t.Parallel()
	rig := bigqueryrig.Start(t)
	tg := target{
		platform: bigquery.Platform(),
		entry:    bigqueryEntry(rig, rig.KeyFile),
		exec:     rig.Exec,
		types:    bigqueryTypes,
	}
	conform(t, tg.throughDriver(t))
	for name, test := range map[string]func(*site, *bigqueryrig.Rig){
		"nested fields":    testBigQueryNested,
		"partition filter": testBigQueryPartitions,
		"caveats":          testBigQueryCaveats,
		"jobs":             testBigQueryJobs,
		"time zone":        testBigQueryTimeZone,
		"cost":             testBigQueryCost,
		"slow catalog":     testBigQuerySlowCatalog,
		"hides data":       testBigQueryHidesData,
		"byte cap":         testBigQueryByteCap,
		"faults":           testBigQueryFaults,
		"slow query":       testBigQuerySlowQuery,
		"no permission":    testBigQueryPermissions,
	} {
		t.Run(name, func(t *testing.T) { test(tg.site(t), rig) })
	}
}

func testBigQueryNested(s *site, _ *bigqueryrig.Rig) {
	s.sql(`CREATE TABLE $s.orders (
			buyer STRUCT<id INT64 NOT NULL>,
			shop STRUCT<id INT64 NOT NULL> NOT NULL,
			items ARRAY<STRUCT<sku STRING(8), n INT64>>)`,
		`INSERT INTO $s.orders VALUES
			(NULL, STRUCT(1), [STRUCT('a', 1), STRUCT('a', NULL)]),
			(STRUCT(1), STRUCT(1), [STRUCT('b', 1)])`)
	s.table("skus", "sku STRING", "a")
	r := s.run(`models:
- name: orders
  config: {contract: {enforced: true}}
  columns:
  - {name: buyer, data_type: struct}
  - {name: buyer.id, data_type: integer, constraints: [{type: not_null}]}
  - {name: shop.id, data_type: int64, constraints: [{type: not_null}]}
  - {name: items, data_type: "array<struct<sku string, n int64>>"}
  - {name: items.SKU, data_type: string(8), constraints: [{type: unique}, {type: foreign_key, expression: skus (sku)}]}
  - {name: items.n, constraints: [{type: not_null}]}
- name: retyped
  config: {alias: orders}
  columns: [{name: items, data_type: struct}, {name: buyer.id, data_type: string},
    {name: buyer.gone, data_type: string}]`)
	r.want("orders schema", "pass")
	r.want("orders not_null (buyer.id)", "fail 1")
	r.want("orders not_null (shop.id)", "enforced")
	r.want("orders not_null (items.n)", "fail 1")
	r.wantShown(r.want("orders unique", "fail 1"), 2)
	r.wantShown(r.want("orders foreign_key", "fail 1"), 1)
	r.want("retyped schema", "fail 3")
}

func testBigQueryPartitions(s *site, _ *bigqueryrig.Rig) {
	const required = " OPTIONS (require_partition_filter = true)"
	s.sql("CREATE TABLE $s.by_day (k INT64, day DATE) PARTITION BY day"+required,
		"INSERT INTO $s.by_day VALUES (1, DATE '1901-01-01'), (1, NULL), (9, NULL)",
		"CREATE TABLE $s.by_time (k INT64, seen TIMESTAMP) PARTITION BY DATE(seen)"+required,
		"CREATE TABLE $s.by_load (k INT64) PARTITION BY _PARTITIONDATE"+required,
		"CREATE TABLE $s.by_range (k INT64) PARTITION BY RANGE_BUCKET(k, GENERATE_ARRAY(0, 100, 10))"+required,
		"INSERT INTO $s.by_time (k) VALUES (1), (1)",
		"INSERT INTO $s.by_load (k) VALUES (1), (1)",
		"INSERT INTO $s.by_range (k) VALUES (1), (-5), (-5)")

	contracts := "models:\n"
	tables := []string{"by_day", "by_time", "by_load", "by_range"}
	for _, name := range tables {
		contracts += "- {name: " + name + ", constraints: [{type: unique, columns: [k]}, " +
			"{type: foreign_key, columns: [k], expression: by_range (k)}]}\n"
	}
	r := s.run(contracts)
	for _, name := range tables {
		r.wantShown(r.want(name+" unique", "fail 1"), 2)
	}
	r.wantShown(r.want("by_day foreign_key", "fail 1"), 1)
	if grants := s.grantsNeeded(contracts); len(grants) > 0 {
		s.t.Errorf("doctor wants %v", grants)
	}
}

func testBigQueryCaveats(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "k INT64, PRIMARY KEY (k) NOT ENFORCED", 1, 1)
	s.table("policed", "k INT64", 1)
	s.table("tagged", "k INT64", 1)
	s.table("outside", "k INT64 NOT NULL", 1)
	rig.AddRowAccessPolicy(s.schema+".policed", "by_region")
	rig.Edit(s.schema+".tagged", func(t *rest.Table) {
		t.Schema.Fields[0].PolicyTags = &rest.TableFieldSchemaPolicyTags{Names: []string{"pii"}}
	})
	rig.Edit(s.schema+".outside", func(t *rest.Table) { t.Type = "EXTERNAL" })
	contracts := "models:\n"
	for _, name := range []string{"keyed", "policed", "tagged", "outside", "KEYED"} {
		contracts += "- {name: " + name + ", constraints: [{type: primary_key, columns: [k]}]}\n"
	}
	r := s.run(contracts)
	r.want("keyed unique", "fail 1", checks.TrustedKeyBroken, "enforces no key")
	r.want("policed unique", "error", warehouse.RowPolicy)
	r.want("tagged unique", "error", warehouse.MaskingPolicy)
	r.want("outside not_null", "pass", "external table")
	r.want("KEYED schema", "fail", "letter case")
}

func testBigQueryJobs(s *site, rig *bigqueryrig.Rig) {
	everyKindTable(s)
	s.entry += ", billing_project: payer, location: US, labels: {team: data}"
	var texts []string
	for _, id := range []string{"first", "second"} {
		before := len(rig.Jobs())
		result := s.runWith(everyKind, runner.Options{RunID: id}).want("busy unique (a)", "pass")
		// The second answer is from the cache, and a dry run then looks for masks.
		jobs := slices.DeleteFunc(rig.Jobs()[before:], func(job bigqueryrig.Job) bool { return job.DryRun })
		if len(jobs) != 1 {
			s.t.Fatalf("%d jobs, want 1: %+v", len(jobs), jobs)
		}

		job := jobs[0]
		billedToPayer := result.QueryID == "payer:US."+job.ID && job.Project == "payer"
		limited := job.MaximumBytesBilled == 10<<30 && job.TimeoutMillis == 300_000
		labelled := job.Labels["team"] == "data" && job.Labels["contractd_run"] == id
		if !billedToPayer || !limited || !labelled {
			s.t.Errorf("got %+v for a result with job id %q", job, result.QueryID)
		}
		texts = append(texts, job.SQL)
	}
	if texts[0] != texts[1] {
		s.t.Errorf("the text changed between runs:\n%s\n%s", texts[0], texts[1])
	}
}

func testBigQueryFaults(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "k INT64", 1, 1)
	session, err := s.load(oneKey).Runner.Warehouses["main"].Open(s.t.Context(), warehouse.Purpose{})
	testbed.Must(s.t, err)
	defer session.Close()
	for _, fault := range []struct {
		name  string
		cause func()
	}{
		{"503", func() { rig.FailHTTP(503, "backendError", 2) }},
		{"expired token", rig.ExpireTokens},
		{"rate limit", func() { rig.FailHTTP(403, "rateLimitExceeded", 1) }},
		{"too many requests", func() { rig.FailHTTP(429, "", 1) }},
		{"failed job", func() { rig.FailJob("jobBackendError", 2) }},
	} {
		fault.cause()
		answer, err := session.Query(s.t.Context(), s.expand("SELECT COUNT(*) FROM $s.keyed"))
		if err != nil || answer.Values()[0] != int64(2) {
			s.t.Errorf("%s: got %v, %v", fault.name, answer, err)
		}
	}

	for reason, attempts := range map[string]int{"jobInternalError": 4, "quotaExceeded": 1} {
		before := len(rig.Jobs())
		rig.FailJob(reason, attempts)
		result := s.run(oneKey).want("keyed unique", "error")
		jobs := len(rig.Jobs()) - before
		if jobs != attempts {
			s.t.Errorf("%s: %d jobs, want %d: %s", reason, jobs, attempts, result.Message)
		}
	}

	s.entry += ", retry_for: 1s"
	rig.FailHTTP(503, "backendError", 1000)
	defer rig.FailHTTP(503, "backendError", 0)
	r := s.run(oneKey)
	result := r.want("keyed unique", "error", "did not answer")
	if result.Message != r.outcomes[0].Unreachable {
		s.t.Error("an outage must mark the warehouse as unreachable")
	}
}

func testBigQuerySlowQuery(s *site, rig *bigqueryrig.Rig) {
	s.table("slow", "never_ends INT64", 1)
	rig.Stall("never_ends")
	const contracts = "models: [{name: slow, constraints: [{type: not_null, columns: [never_ends]}]}]"
	running := func() bool {
		return slices.ContainsFunc(rig.Jobs(), func(job bigqueryrig.Job) bool { return job.Running })
	}
	s.runAndCancel(contracts, running).want("slow not_null", "error")
	if jobs := rig.Jobs(); !jobs[len(jobs)-1].Cancelled {
		s.t.Error("the run ended before the job was cancelled on the server")
	}
	s.entry += ", timeout: 3s"
	s.run(contracts).want("slow not_null", "error", "raise the warehouse's timeout")
	if running() {
		s.t.Error("the job outlived its time limit")
	}
}

func testBigQueryPermissions(s *site, rig *bigqueryrig.Rig) {
	const caller, reader = "caller@p.iam.gserviceaccount.com", "reader@p.iam.gserviceaccount.com"
	s.table("keyed", "k INT64", 1, 1)
	rig.AddAccount(reader)
	s.entry = bigqueryEntry(rig, rig.AddAccount(caller)) + ", impersonate: " + reader
	s.run(oneKey).want("keyed unique", "error", "impersonate")

	rig.Grant(caller, "roles/iam.serviceAccountTokenCreator", reader)
	s.run(oneKey).want("keyed schema", "error", "denied")
	grants := strings.Join(s.grantsNeeded(oneKey), "\n")
	want := s.expand("gcloud projects add-iam-policy-binding data-project " +
		"--member=serviceAccount:" + reader + " --role=roles/bigquery.jobUser\n" +
		"GRANT `roles/bigquery.dataViewer` ON SCHEMA `data-project.$s` TO 'serviceAccount:" + reader + "';")
	if grants != want {
		s.t.Errorf("doctor wants:\n%s\nnot:\n%s", grants, want)
	}

	rig.Grant(reader, "roles/bigquery.dataViewer", rig.Project+"."+s.schema)
	s.run(oneKey).want("keyed unique", "error", "bigquery.jobs.create")
	rig.Grant(reader, "roles/bigquery.jobUser", rig.Project)
	s.run(oneKey).want("keyed unique", "fail 1")
	if jobs := rig.Jobs(); jobs[len(jobs)-1].Account != reader {
		s.t.Errorf("the job ran as %s", jobs[len(jobs)-1].Account)
	}
}
