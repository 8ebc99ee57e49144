package conformance

import (
	"path"
	"slices"
	"strings"
	"testing"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/doctor"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/bigquery"
)

const (
	viewer       = "viewer@p.iam.gserviceaccount.com"
	viewerMember = "serviceAccount:" + viewer
)

// onBigQueryRig runs tests on one rig, each as a login that has only the documented grants on the test's dataset.
func onBigQueryRig(t *testing.T, tests map[string]func(*site, *bigqueryrig.Rig)) {
	t.Parallel()
	rig := bigqueryrig.Start(t)
	tg := target{
		platform: bigquery.Platform(),
		entry:    bigqueryEntry(rig, rig.AddAccount(viewer)),
		exec:     rig.Exec,
		types:    bigqueryTypes,
	}
	rig.Grant(viewer, "roles/bigquery.jobUser", rig.Project)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := tg.site(t)
			rig.Grant(viewer, "roles/bigquery.dataViewer", rig.Project+"."+s.schema)
			test(s, rig)
		})
	}
}

func TestBigQueryPolicies(t *testing.T) {
	onBigQueryRig(t, map[string]func(*site, *bigqueryrig.Rig){
		"rows":                testBigQueryRowPolicy,
		"rows through a view": testBigQueryRowPolicyUnderView,
		"masks":               testBigQueryMasks,
		"mask through a view": testBigQueryMaskUnderView,
		"cached mask":         testBigQueryCachedMask,
		"refused column":      testBigQueryRefusedColumn,
	})
}

func (s *site) wantGrants(contracts string, want ...string) {
	s.t.Helper()
	if got := s.grantsNeeded(contracts); !slices.Equal(got, want) {
		s.t.Errorf("doctor wants:\n%s\nnot:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (s *site) allRowsGrant(table string) string {
	return s.expand("CREATE ROW ACCESS POLICY contractd_viewer ON `data-project.$s." + table + "` " +
		"GRANT TO ('" + viewerMember + "') FILTER USING (TRUE);")
}

func testBigQueryRowPolicy(s *site, _ *bigqueryrig.Rig) {
	s.table("keyed", "k INT64", 1, 1, 2, 2)
	s.sql(`CREATE ROW ACCESS POLICY others ON $s.keyed GRANT TO ("user:ann@example.com") FILTER USING (TRUE)`)
	grant := s.allRowsGrant("keyed")
	r := s.run(oneKey)
	r.want("keyed unique", "error", grant, "sees_all_data")
	if seen := r.queryValue(s.expand("SELECT COUNT(*) FROM $s.keyed")); seen != int64(0) {
		s.t.Errorf("a login that no policy names sees %v rows", seen)
	}
	s.wantGrants(oneKey, grant)

	s.sql("CREATE ROW ACCESS POLICY ones ON $s.keyed GRANT TO ('" + viewerMember + "') FILTER USING (k = 1)")
	s.run(oneKey).want("keyed unique", "fail 1", warehouse.RowPolicy)

	s.sql(strings.TrimSuffix(grant, ";"))
	s.entry += ", sees_all_data: true"
	s.run(oneKey).want("keyed unique", "fail 2")

	// A rebuild drops the grant, and a hook puts back only the others' policy.
	s.sql("CREATE OR REPLACE TABLE $s.keyed AS SELECT 1 AS k UNION ALL SELECT 1",
		`CREATE ROW ACCESS POLICY others ON $s.keyed GRANT TO ("user:ann@example.com") FILTER USING (TRUE)`)
	s.run(oneKey).want("keyed unique", "error", "sees no row", grant)
}

// A grant on the open table would hide its rows from everyone else.
func testBigQueryRowPolicyUnderView(s *site, rig *bigqueryrig.Rig) {
	s.table("open", "k INT64", 5)
	s.sql("CREATE TABLE $s.closed (k INT64, day DATE) PARTITION BY day OPTIONS (require_partition_filter = true)",
		"INSERT INTO $s.closed VALUES (5, DATE '2026-01-01')",
		"CREATE VIEW $s.keyed AS SELECT k FROM $s.open UNION ALL SELECT k FROM $s.closed WHERE day > '2020-01-01'")
	rig.AddRowAccessPolicy(s.schema+".closed", "nobody")
	s.run(oneKey).want("keyed unique", "error", "("+s.allRowsGrant("closed")+")")
	s.wantGrants(oneKey, s.allRowsGrant("closed"))
}

// tagColumn puts a policy tag on a table's first column, and returns the tag.
func (s *site) tagColumn(rig *bigqueryrig.Rig, table string) string {
	tag := "projects/p/locations/us/taxonomies/1/policyTags/" + s.schema
	rig.Edit(s.schema+"."+table, func(t *rest.Table) {
		t.Schema.Fields[0].PolicyTags = &rest.TableFieldSchemaPolicyTags{Names: []string{tag}}
	})
	return tag
}

func fineGrainedGrant(tag string) string {
	return "gcloud data-catalog taxonomies policy-tags add-iam-policy-binding " + path.Base(tag) +
		" --taxonomy=1 --location=us --project=p --member=" + viewerMember +
		" --role=roles/datacatalog.categoryFineGrainedReader"
}

const maskedReader = "roles/bigquerydatapolicy.maskedReader"

func testBigQueryMasks(s *site, rig *bigqueryrig.Rig) {
	s.sql("CREATE TABLE $s.people (email STRING, id INT64, home STRUCT<zip STRING, city STRING>)",
		"INSERT INTO $s.people VALUES ('a', 1, ('z', 'x')), ('a', 2, ('z', 'y'))")
	tag := s.tagColumn(rig, "people")
	const dataPolicy = "projects/p/locations/us/dataPolicies/zip"
	rig.Edit(s.schema+".people", func(t *rest.Table) {
		t.Schema.Fields[2].Fields[0].DataPolicies = []*rest.DataPolicyOption{{Name: dataPolicy}}
	})
	rig.Grant(viewer, maskedReader, tag)
	rig.Grant(viewer, maskedReader, dataPolicy)
	const contracts = `models:
- name: people
  columns:
  - {name: email, constraints: [{type: unique}]}
  - {name: id, constraints: [{type: unique}]}
  - {name: home.zip, constraints: [{type: unique}]}
  - {name: home.city, constraints: [{type: unique}]}`
	r := s.run(contracts)
	r.want("people unique (email)", "error", fineGrainedGrant(tag))
	r.want("people unique (home.zip)", "error", "raw data access policy")
	r.want("people unique (id)", "pass")
	r.want("people unique (home.city)", "pass")
	if seen := r.queryValue(s.expand("SELECT COUNT(email) + COUNT(home.zip) FROM $s.people")); seen != int64(0) {
		s.t.Errorf("a masked reader sees %v values", seen)
	}
	s.wantGrants(contracts, fineGrainedGrant(tag))

	rig.Grant(viewer, "roles/datacatalog.categoryFineGrainedReader", tag)
	s.entry += ", sees_all_data: true"
	s.run(contracts).want("people unique (email)", "fail 1")
}

// maskedView makes the view keyed, whose column k is a masked column under another name.
func (s *site) maskedView(rig *bigqueryrig.Rig) (tag string) {
	s.table("people", "email STRING, id INT64", row{"a", 1}, row{"a", 2})
	s.sql("CREATE VIEW $s.keyed AS SELECT email AS k, id FROM $s.people")
	tag = s.tagColumn(rig, "people")
	rig.Grant(viewer, maskedReader, tag)
	return tag
}

func testBigQueryMaskUnderView(s *site, rig *bigqueryrig.Rig) {
	tag := s.maskedView(rig)
	s.run(oneKey).want("keyed unique", "error", fineGrainedGrant(tag))
	s.wantGrants(oneKey, fineGrainedGrant(tag))

	onOpenColumn := strings.Replace(oneKey, "[k]", "[id]", 1)
	s.run(onOpenColumn).want("keyed unique", "pass")
	s.wantGrants(onOpenColumn)
}

func testBigQueryCachedMask(s *site, rig *bigqueryrig.Rig) {
	tag := s.maskedView(rig)
	for range 2 {
		s.run(oneKey).want("keyed unique", "error", fineGrainedGrant(tag))
	}

	// The cache still holds the masked answer.
	rig.Grant(viewer, "roles/datacatalog.categoryFineGrainedReader", tag)
	s.run(oneKey).want("keyed unique", "fail 1")

	// With no protected column beneath it, a view keeps its free answers.
	s.table("open", "k INT64", 1)
	s.sql("CREATE OR REPLACE VIEW $s.keyed AS SELECT k FROM $s.open")
	s.run(oneKey)
	before := len(rig.Jobs())
	s.run(oneKey).want("keyed unique", "pass")
	isBilled := func(job bigqueryrig.Job) bool { return job.BytesBilled > 0 }
	if jobs := rig.Jobs()[before:]; slices.ContainsFunc(jobs, isBilled) {
		s.t.Errorf("a cached query was billed: %+v", jobs)
	}
}

func testBigQueryRefusedColumn(s *site, rig *bigqueryrig.Rig) {
	s.table("keyed", "secret STRING, k INT64", row{"a", 1}, row{"b", 1})
	s.tagColumn(rig, "keyed")
	p := s.load(oneKey)
	for _, finding := range doctor.Access(s.t.Context(), p.Runner.Warehouses["main"], p.Suites) {
		if finding.Status == checks.StatusError {
			s.t.Errorf("no check reads the protected column, but doctor says %+v", finding)
		}
	}
	if jobs := rig.Jobs(); !strings.Contains(jobs[len(jobs)-1].SQL, "SELECT t.`k` FROM") {
		s.t.Errorf("doctor ran %s", jobs[len(jobs)-1].SQL)
	}

	r := s.run(`models:
- {name: keyed, constraints: [{type: unique, columns: [k]}, {type: unique, columns: [secret]}]}`)
	r.want("keyed unique (k)", "fail 1")
	r.want("keyed unique (secret)", "error", "categoryFineGrainedReader")
}
