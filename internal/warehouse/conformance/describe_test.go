package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/runner"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse"
)

func (s *site) open(purpose warehouse.Purpose) *runner.Session {
	s.t.Helper()
	session, err := s.load("models: []").Runner.Warehouses["main"].Open(s.t.Context(), purpose)
	testbed.Must(s.t, err)
	s.t.Cleanup(session.Close)
	return session
}

// requests asks about tables of the site's schema, each with the condition k > 0.
func (s *site) requests(names ...string) (requests []warehouse.Request) {
	for _, name := range names {
		table := contract.Table{Schema: contract.Name{Text: s.schema}, Name: contract.Name{Text: name}}
		requests = append(requests, warehouse.Request{Table: table, Conditions: []string{"k > 0"}})
	}
	return requests
}

func (s *site) describe(session *runner.Session, names ...string) (tables []*warehouse.Table) {
	s.t.Helper()
	requests := s.requests(names...)
	catalog, err := session.Describe(s.t.Context(), requests)
	testbed.Must(s.t, err)
	for _, request := range requests {
		tables = append(tables, catalog[request.Table])
	}
	return tables
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("%s%05d", prefix, i))
	}
	return names
}

// wantOneTimedOut describes a table whose catalog statement hangs, and one whose statement doesn't.
func (s *site) wantOneTimedOut(hung, sound string) {
	s.t.Helper()
	tables := s.describe(s.open(warehouse.Purpose{}), hung, sound)
	if !runner.IsTimeout(tables[0].Err) || tables[1].ReadError() != nil || len(tables[1].Columns) != 1 {
		s.t.Errorf("want a time-out and a description, got %+v and %+v", tables[0], tables[1])
	}
}

func testSnowflakeSlowCatalog(s *site, rig *snowflakerig.Rig) {
	for _, name := range []string{"t_sound", "unwanted"} {
		s.table(name, "k INT")
	}
	s.sql("CREATE VIEW $s.t_hung_view AS SELECT k FROM $s.unwanted")
	rig.Stall("T_HUNG_VIEW")
	s.entry += ", timeout: 3s"
	before := len(rig.Queries())
	s.wantOneTimedOut("t_hung_view", "t_sound")

	for _, q := range rig.Queries()[before:] {
		if strings.HasPrefix(q.SQL, "SHOW TABLES") && !strings.Contains(q.SQL, "LIKE 'T_%'") {
			s.t.Errorf("listed the whole schema: %s", q.SQL)
		}
	}
}

func testBigQuerySlowCatalog(s *site, rig *bigqueryrig.Rig) {
	s.table("sound", "k INT64")
	endpoint, err := url.Parse(rig.Endpoint)
	testbed.Must(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host})
	var hung atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/tables/hung") {
			hung.Add(1)
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	s.t.Cleanup(front.Close)
	s.entry = strings.Replace(s.entry, rig.Endpoint, front.URL+endpoint.Path, 1) + ", timeout: 1s, concurrency: 2"
	s.wantOneTimedOut("hung", "sound")

	_, err = s.open(warehouse.Purpose{}).Describe(s.t.Context(), s.requests(numbered("hung", 100)...))
	if !runner.IsTimeout(err) || warehouse.CauseOf(err) != warehouse.Unreachable || hung.Load() > 8 {
		s.t.Errorf("got %v after %d requests, want an unreachable warehouse after a few", err, hung.Load())
	}
}

// wantHidden runs queries that fail on a value which holds "secret" or 4217, and checks words of each error.
func (s *site) wantHidden(wordsByQuery map[string]string) {
	s.t.Helper()
	session := s.open(warehouse.Purpose{})
	for query, words := range wordsByQuery {
		_, err := session.Query(s.t.Context(), s.expand("SELECT "+query+" FROM $s.private"))
		message := strings.ReplaceAll(strings.ToLower(fmt.Sprint(err)), s.schema, "")
		leaks := strings.Contains(message, "secret") || strings.Contains(message, "4217")
		if err == nil || leaks || !strings.Contains(message, strings.ToLower(words)) {
			s.t.Errorf("%s: got %v, want %q and no value", query, err, words)
		}
	}
}

func testBigQueryHidesData(s *site, _ *bigqueryrig.Rig) {
	s.table("private", "s STRING, n INT64", row{"secret at [1:2]", 4217})
	s.wantHidden(map[string]string{
		"IF(n > 0, ERROR(s), 1)":  "hidden",
		"CAST(s AS INT64)":        "Bad int64 value",
		"n * 9223372036854775807": "overflow",
		"no_such_column":          "no_such_column",
	})
}

func testSnowflakeHidesData(s *site, rig *snowflakerig.Rig) {
	s.table("private", "n INT", 1)
	rig.FailQuery("11 AS a", 100046, "22003", "Number out of representable range: type FIXED, value 4217", 1)
	rig.FailQuery("12 AS a", 100071, "22000", `Failed to cast variant value {"secret":4217} to DATE`, 1)
	rig.FailQuery("13 AS a", 100132, "P0000", "JavaScript execution error: Uncaught secret", 1)
	s.wantHidden(map[string]string{
		"11 AS a":        "out of representable range",
		"12 AS a":        "Failed to cast",
		"13 AS a":        "100132",
		"no_such_column": "no_such_column",
	})
}
