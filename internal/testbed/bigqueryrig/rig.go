// Package bigqueryrig stands in for BigQuery in tests. The real client talks to a REST front on
// loopback, and ZetaSQL, Google's reference implementation of the language, runs the SQL as written.
//
// It was written from Google's documentation and was never compared with real BigQuery.
// Its optimizer only folds queries on declared keys. It bills whole top-level columns, and prunes partitions only by
// the plainest comparisons. The tables of one statement must fit in the 4 MB that ZetaSQL's server accepts.
package bigqueryrig

import (
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/testbed"
)

// Rig is a running stand-in for BigQuery. Its methods are safe for concurrent use.
type Rig struct {
	Endpoint    string // for option.WithEndpoint
	IAMEndpoint string // scheme://host:port of the IAM Credentials API
	Project     string // where Exec, Edit and AddRowAccessPolicy resolve two-part names
	KeyFile     string // the key of a service account that may do everything

	t         testing.TB
	accounts  *accounts
	warehouse *warehouse

	mu         sync.Mutex
	jobs       []*job
	httpFaults []*apiError
	jobFaults  []string
	stalls     []string
}

// Start starts an empty rig that ends with the test.
func Start(t testing.TB) *Rig {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		testbed.Skip(t, "the BigQuery rig has ZetaSQL for Linux x86-64 only")
	}
	program := testbed.Path(".tools", "bigquery-rig", "zetasql-1.13.0")
	if _, err := os.Stat(program); err != nil {
		testbed.Missing(t, "ZetaSQL")
	}
	r := &Rig{Project: "data-project", t: t, warehouse: newWarehouse(startZetaSQL(t, program))}
	server := httptest.NewUnstartedServer(nil)
	r.IAMEndpoint = "http://" + server.Listener.Addr().String()
	r.Endpoint = r.IAMEndpoint + apiRoot + "/"
	r.accounts = newAccounts(r.IAMEndpoint + tokenPath)
	r.KeyFile = r.AddAccount(owner)
	server.Config.Handler = r.routes()
	server.Start()
	t.Cleanup(server.Close)
	return r
}

// Exec runs one statement with full rights. It is not a job, so faults don't touch it.
func (r *Rig) Exec(sql string) error {
	_, err := r.warehouse.execute(&request{sql: sql, project: r.Project, account: owner, may: r.accounts.rights(owner)})
	return err
}

// AddAccount adds a service account with no rights, and returns the path of its key.
func (r *Rig) AddAccount(email string) (keyFile string) {
	r.t.Helper()
	key, err := r.accounts.add(email, r.Project)
	testbed.Must(r.t, err)
	return testbed.WriteFile(r.t, r.t.TempDir(), "key.json", string(key))
}

// Grant gives an account a role on a project, a "project.dataset", another account's email, a policy tag or a data
// policy. The role drive.reader shares the Drive file at an address.
func (r *Rig) Grant(email, role, resource string) {
	r.t.Helper()
	testbed.Must(r.t, r.accounts.grant(email, role, resource))
}

// Edit changes the stored metadata of "dataset.table" in ways that DDL here can't.
// It must leave the number and types of the columns alone, and must not call the rig.
func (r *Rig) Edit(table string, edit func(*bq.Table)) {
	r.t.Helper()
	testbed.Must(r.t, r.warehouse.edit(r.Project, table, func(t *storedTable) { edit(t.meta) }))
}

// AddRowAccessPolicy adds a policy that shows its grantees every row of "dataset.table", and others none.
func (r *Rig) AddRowAccessPolicy(table, id string, grantees ...string) {
	r.t.Helper()
	add := func(t *storedTable) { t.policies = append(t.policies, rowPolicy{id, grantees, "TRUE"}) }
	testbed.Must(r.t, r.warehouse.edit(r.Project, table, add))
}

// ExpireTokens makes every token issued or seen so far answer 401.
func (r *Rig) ExpireTokens() { r.accounts.expireTokens() }

// FailHTTP makes the next authenticated BigQuery requests fail before they have any effect.
func (r *Rig) FailHTTP(status int, reason string, times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.httpFaults = slices.Repeat([]*apiError{{status, reason, faultMessage(reason)}}, times)
}

// FailJob makes the next jobs, dry runs apart, be accepted and then end with this reason.
func (r *Rig) FailJob(reason string, times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range times {
		r.jobFaults = append(r.jobFaults, reason)
	}
}

// Stall keeps every later job whose SQL contains this text running until it is cancelled.
func (r *Rig) Stall(contains string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stalls = append(r.stalls, contains)
}

func faultMessage(reason string) string {
	if strings.Contains(strings.ToLower(reason), "ratelimit") {
		return "Exceeded rate limits: too many requests (a fault planted by the test)."
	}
	return "Error encountered during execution (a fault planted by the test)."
}

// shift takes the first item off a queue.
func shift[T any](queue *[]T) (first T, ok bool) {
	if len(*queue) == 0 {
		return first, false
	}
	first = (*queue)[0]
	*queue = (*queue)[1:]
	return first, true
}
