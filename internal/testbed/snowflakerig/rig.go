// Package snowflakerig is a strict stand-in for Snowflake, for tests. The real driver talks to its server on
// loopback, which checks the SQL, translates it with sqlglot and runs it on DuckDB.
//
// It was written from Snowflake's documentation and the driver's source. It was never compared with real
// Snowflake, so a test that passes here is evidence and not proof.
//
// Known differences: there is one database and no INFORMATION_SCHEMA; timestamps keep microseconds, and a
// TIMESTAMP_TZ keeps its instant but not its offset; division and AVG give floats; few conversions are implicit;
// a dynamic table is never stale; a plan lists only what it reads; and the optimizer trusts RELY only where a query
// names the table itself.
package snowflakerig

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// AdminPassword is the password of the user ADMIN, whose role ACCOUNTADMIN can do everything.
const AdminPassword = "rig-admin-password"

const (
	adminUser   = "ADMIN"
	adminRole   = "ACCOUNTADMIN"
	defaultZone = "America/Los_Angeles"
)

// Rig is one account with one database and one warehouse. It speaks plain HTTP, and is safe for concurrent use.
type Rig struct {
	Host      string
	Port      int
	Account   string
	Database  string
	Warehouse string

	engine  *engine
	storage *storage
	closing chan struct{}

	mu         sync.Mutex
	users      map[string]User
	sessions   []*session
	statements []*statement
	faults     faults
	// mfaTokens is keyed by user.
	mfaTokens     map[string]string
	usedPasscodes map[string]bool
}

// Start starts a rig that lasts as long as the test.
func Start(t testing.TB) *Rig {
	t.Helper()
	// Otherwise the driver probes cloud metadata addresses and loads a native library.
	// Parallel tests can't use t.Setenv.
	testbed.Must(t, os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"))
	testbed.Must(t, os.Setenv("SF_DISABLE_MINICORE", "true"))

	r := &Rig{
		Host: "127.0.0.1", Account: "testaccount", Database: "TESTDB", Warehouse: "TESTWH",
		engine:  startEngine(t),
		closing: make(chan struct{}),
		storage: newStorage(),
		users:   map[string]User{},

		mfaTokens:     map[string]string{},
		usedPasscodes: map[string]bool{},
	}
	r.AddUser(User{Name: adminUser, Password: AdminPassword, Role: adminRole})
	// Waiting for the engine here keeps its start out of the test's timeouts.
	testbed.Must(t, r.Exec("SELECT 1"))

	storageServer := httptest.NewServer(r.storage)
	t.Cleanup(storageServer.Close)
	r.storage.url = storageServer.URL

	server := httptest.NewServer(r.routes())
	t.Cleanup(func() {
		close(r.closing)
		server.Close()
	})
	r.Port = server.Listener.Addr().(*net.TCPAddr).Port
	return r
}

func (r *Rig) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /session/v1/login-request", r.logIn)
	mux.HandleFunc("POST /session/token-request", r.renew)
	mux.HandleFunc("POST /oauth/token-request", r.refreshOAuthToken)
	mux.HandleFunc("POST /session/heartbeat", r.authorized(acknowledge))
	mux.HandleFunc("POST /session", r.authorized(r.logOut))
	mux.HandleFunc("POST /telemetry/send", func(w http.ResponseWriter, _ *http.Request) { succeed(w, nil) })
	mux.HandleFunc("POST /queries/v1/query-request", r.failingHTTP(r.authorized(r.query)))
	mux.HandleFunc("POST /queries/v1/abort-request", r.authorized(r.abort))
	mux.HandleFunc("GET /queries/{id}/result", r.authorized(r.result))
	return mux
}

// Exec runs one statement as ADMIN, with Database and its schema PUBLIC current. Faults don't apply to it, and
// Queries leaves it out.
func (r *Rig) Exec(sql string) error {
	return r.asAdmin(request{Op: "sql", SQL: sql, Zone: defaultZone})
}

// AddEmptyTables cheaply adds tables with the NUMBER columns C1 to Cn to a schema that exists.
// The names are exact, as if they were quoted.
func (r *Rig) AddEmptyTables(schema string, names []string, columns int) error {
	return r.asAdmin(request{Op: "tables", Schema: schema, Names: names, Columns: columns})
}

func (r *Rig) asAdmin(req request) error {
	req.Session = state{
		Account: r.Account, User: adminUser, Role: adminRole,
		Database: r.Database, Schema: "PUBLIC", Warehouse: r.Warehouse, Parameters: map[string]string{},
	}
	if failure := r.engine.call(req).Error; failure != nil {
		return failure
	}
	return nil
}
