package bigqueryrig_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/iamcredentials/v1"
	"google.golang.org/api/option"

	"github.com/contractd/contractd/internal/testbed"
)

const reader = "reader@data-project.iam.gserviceaccount.com"

func TestPermissions(t *testing.T) {
	rig, _ := start(t, "CREATE TABLE shop.t (n INT64)")
	const count = "SELECT COUNT(*) FROM `data-project.shop.t`"
	key := rig.AddAccount(reader)
	client := connect(t, rig, "payer", withKey(key))
	table := client.DatasetInProject(rig.Project, "shop").Table("t")

	wantRefusal(t, client, count, "accessDenied", "bigquery.jobs.create permission in project payer")
	_, err := table.Metadata(t.Context())
	wantError(t, err, "accessDenied", "bigquery.tables.get denied")

	rig.Grant(reader, "roles/bigquery.jobUser", "payer")
	rig.Grant(reader, "roles/bigquery.metadataViewer", "data-project.shop")
	_, err = table.Metadata(t.Context())
	testbed.Must(t, err)
	wantRefusal(t, client, count, "accessDenied", "bigquery.tables.getData")

	rig.Grant(reader, "roles/bigquery.dataViewer", "data-project.shop")
	wantRows(t, client, count, "[0]")
	wantRefusal(t, client, "DELETE `data-project.shop.t` WHERE TRUE", "accessDenied", "bigquery.tables.updateData")
	wantRefusal(t, client, "DROP TABLE `data-project.shop.t`", "accessDenied", "bigquery.tables.delete")

	rig.AddRowAccessPolicy("shop.t", "some")
	policies := func(key string) (*bq.ListRowAccessPoliciesResponse, error) {
		service, err := bq.NewService(t.Context(), option.WithEndpoint(rig.Endpoint), withKey(key))
		testbed.Must(t, err)
		return service.RowAccessPolicies.List(rig.Project, "shop", "t").Do()
	}
	_, err = policies(key)
	wantError(t, err, "accessDenied", "bigquery.rowAccessPolicies.list")
	if list, err := policies(rig.KeyFile); err != nil || len(list.RowAccessPolicies) != 1 {
		t.Errorf("the owner sees %v, %v; want one policy", list, err)
	}
}

func TestAuthentication(t *testing.T) {
	rig, client := start(t)
	wantRefusal(t, connect(t, rig, rig.Project, option.WithoutAuthentication()), "SELECT 1", "authError", "credentials")

	replaced := rig.AddAccount(reader)
	key := rig.AddAccount(reader)
	rig.Grant(reader, "roles/bigquery.jobUser", rig.Project)
	_, err := read(t, connect(t, rig, rig.Project, withKey(replaced)), "SELECT 1")
	if !strings.Contains(fmt.Sprint(err), "invalid_grant") {
		t.Errorf("a replaced key got %v", err)
	}

	keyJSON, err := os.ReadFile(key)
	testbed.Must(t, err)
	selfSigned, err := google.JWTAccessTokenSourceWithScope(keyJSON, bigquery.Scope)
	testbed.Must(t, err)
	wantRows(t, connect(t, rig, rig.Project, option.WithTokenSource(selfSigned)), "SELECT 1", "[1]")

	const target = "target@data-project.iam.gserviceaccount.com"
	rig.Grant(target, "roles/bigquery.jobUser", "payer")
	iam, err := iamcredentials.NewService(t.Context(), option.WithEndpoint(rig.IAMEndpoint), withKey(key))
	testbed.Must(t, err)
	call := iam.Projects.ServiceAccounts.GenerateAccessToken("projects/-/serviceAccounts/"+target,
		&iamcredentials.GenerateAccessTokenRequest{Scope: []string{bigquery.Scope}})
	_, err = call.Do()
	wantError(t, err, "forbidden", "iam.serviceAccounts.getAccessToken")
	rig.Grant(reader, "roles/iam.serviceAccountTokenCreator", target)
	token, err := call.Do()
	testbed.Must(t, err)
	tokens := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token.AccessToken})
	borrowed := connect(t, rig, "payer", option.WithTokenSource(tokens))
	wantRows(t, borrowed, "SELECT 1", "[1]")

	rig.ExpireTokens()
	wantRefusal(t, client, "SELECT 1", "authError", "credentials")
	wantRefusal(t, borrowed, "SELECT 1", "authError", "credentials")
	wantRows(t, connect(t, rig, rig.Project, withKey(rig.KeyFile)), "SELECT 1", "[1]")
}

func TestJobRules(t *testing.T) {
	_, client := start(t, "CREATE SCHEMA far OPTIONS (location = 'europe-west2')", "CREATE TABLE far.t (n INT64)")
	run := func(change func(*bigquery.Query)) error {
		query := client.Query("SELECT n FROM far.t")
		change(query)
		_, err := runJob(t, query)
		return err
	}
	testbed.Must(t, run(func(q *bigquery.Query) { q.JobID = "mine" }))
	wantError(t, run(func(q *bigquery.Query) { q.JobID = "mine" }),
		"duplicate", "Already Exists: Job data-project:europe-west2.mine")
	wantError(t, run(func(q *bigquery.Query) { q.Location = "US" }), "notFound", "was not found in location US")
	wantError(t, run(func(q *bigquery.Query) { q.Labels = map[string]string{"run": "Upper"} }),
		"invalid", "Label value")
	wantError(t, run(func(q *bigquery.Query) { q.UseLegacySQL = true }), "invalidQuery", "Legacy SQL")
	_, err := client.JobFromID(t.Context(), "mine")
	wantError(t, err, "notFound", "Job")
}

func TestFaults(t *testing.T) {
	rig, client := start(t)
	rig.FailHTTP(403, "quotaExceeded", 1)
	wantRefusal(t, client, "SELECT 1", "quotaExceeded", "")
	rig.FailJob("jobBackendError", 1)
	_, err := runJob(t, client.Query("SELECT 1"))
	wantError(t, err, "jobBackendError", "")
	wantRows(t, client, "SELECT 1", "[1]")

	rig.Stall("slow")
	job, err := client.Query("SELECT 'slow'").Run(t.Context())
	testbed.Must(t, err)
	if status, err := job.Status(t.Context()); err != nil || status.Done() {
		t.Fatalf("a stalled job has status %v, %v", status, err)
	}
	testbed.Must(t, job.Cancel(t.Context()))
	_, err = job.Wait(t.Context())
	wantError(t, err, "stopped", "cancelled")
	if jobs := rig.Jobs(); len(jobs) != 4 || !jobs[3].Cancelled || jobs[3].Running {
		t.Errorf("want four jobs, the last one cancelled; got %+v", jobs)
	}
}
