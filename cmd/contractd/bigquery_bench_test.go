//go:build bench

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
)

// BenchmarkBigQueryRequests counts what contractd run asks of the rig: on a first run, and then with nothing changed.
func BenchmarkBigQueryRequests(b *testing.B) {
	const tables = 2000
	rig := bigqueryrig.Start(b)
	testbed.Must(b, rig.Exec("CREATE SCHEMA bench"))
	var models strings.Builder
	for i := range tables {
		testbed.Must(b, rig.Exec(fmt.Sprintf("CREATE TABLE bench.t%d AS SELECT 1 AS id, 5 AS n", i)))
		fmt.Fprintf(&models, "- {name: t%d, constraints: [{type: primary_key, columns: [id]}, "+
			"{type: check, expression: n > 0}]}\n", i)
	}

	endpoint, err := url.Parse(rig.Endpoint)
	testbed.Must(b, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host})
	var catalogRequests, jobRequests atomic.Int64
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/datasets/") {
			catalogRequests.Add(1)
		} else {
			jobRequests.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	defer counter.Close()

	dir := b.TempDir()
	testbed.WriteFile(b, dir, "models.yml", "models:\n"+models.String())
	const template = "warehouses: {w: {type: bigquery, project: %s, dataset: bench, endpoint: %q, key_file: %q}}\n" +
		"contracts: [models.yml]"
	config := testbed.WriteFile(b, dir, "contractd.yaml",
		fmt.Sprintf(template, rig.Project, counter.URL+endpoint.Path, rig.KeyFile))

	binary := buildBinary(b)
	m := measurements{}
	for _, run := range []string{"first", "unchanged"} {
		before := len(rig.Jobs())
		if output, err := exec.Command(binary, "run", "-c", config).CombinedOutput(); err != nil {
			b.Fatalf("%v\n%.2000s", err, output)
		}
		m.add(run+"-statements", float64(len(rig.Jobs())-before))
		m.add(run+"-job-requests", float64(jobRequests.Swap(0)))
		m.add(run+"-catalog-requests", float64(catalogRequests.Swap(0)))
	}
	m.report(b)
}
