package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestAPI(t *testing.T) {
	s := newSite(t, "schedule: '@yearly'\ntoken: open-sesame\nallowed_hosts: [contractd.internal]", "")
	s.addDuplicate("a")
	daemon := serve(t, s.config)
	id := s.wantHooks("opened a").Incident.ID

	// Requests without the token.
	daemon.want(200, "", "GET", "/healthz", "")
	daemon.want(200, `"leader":true`, "GET", "/readyz", "")
	daemon.want(401, "Bearer", "GET", "/api/v1/incidents", "")
	daemon.want(401, "", "GET", "/metrics", "", "Authorization", "Bearer open-sesam")

	bearer := []string{"Authorization", "Bearer open-sesame"}
	want := func(status int, text, method, path, body string, headers ...string) {
		t.Helper()
		daemon.want(status, text, method, path, body, slices.Concat(headers, bearer)...)
	}

	// The guards that apply even with the token.
	want(403, "allowed_hosts", "GET", "/api/v1/incidents", "", "Host", "evil.example")
	want(200, id, "GET", "/api/v1/incidents", "", "Host", "contractd.internal:8080")
	want(403, "cross-site", "POST", "/api/v1/runs", "", "Sec-Fetch-Site", "cross-site")
	want(403, "cross-site", "POST", "/api/v1/runs", "", "Origin", "http://evil.example")
	want(413, "limit", "POST", "/api/v1/silences", strings.Repeat(" ", 70_000))

	// Contracts and runs.
	want(200, `"status":"fail"`, "GET", "/api/v1/contracts?select=a", "")
	want(200, `"verdict":"pass"`, "POST", "/api/v1/runs", `{"select": ["b"], "wait": true}`)
	want(400, "selct", "POST", "/api/v1/runs", `{"selct": "b"}`)
	want(422, "matches no contract", "POST", "/api/v1/runs", `{"select": ["b", "nothing"]}`)
	want(404, "not found", "GET", "/api/v1/runs/none", "")

	// Incidents, silences and metrics.
	want(200, `"by":"ann"`, "POST", "/api/v1/incidents/"+id+"/ack", `{"by": "ann"}`)
	want(400, "when it ends", "POST", "/api/v1/silences", `{"select": "a"}`)
	want(422, "90 days", "POST", "/api/v1/silences", `{"select": "a", "for": "91d"}`)
	want(201, `"about":"a"`, "POST", "/api/v1/silences", `{"select": "`+id+`", "for": "1h"}`)
	want(200, "silenced_until", "GET", "/api/v1/incidents/"+id, "")
	want(200, `contractd_contract_status{contract="a",table="a",warehouse="w"} 3`, "GET", "/metrics", "")
	want(200, `contractd_incidents_open{severity="error"} 1`, "GET", "/metrics", "")

	// While b is locked no run of it finishes, so the queue fills.
	s.lockTables("b")
	refused := false
	for range 200 {
		status, _ := daemon.call("POST", "/api/v1/runs?select=b", "", bearer...)
		if status == http.StatusTooManyRequests {
			refused = true
			break
		}
	}
	if !refused {
		t.Error("a full queue refused no run")
	}

	daemon.stop()
	if strings.Contains(daemon.logged(), "open-sesame") {
		t.Error("the log holds the token")
	}
}
