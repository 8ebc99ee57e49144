package conformance

import (
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/warehouse"
)

// result finds the one result whose "contract description" starts with prefix.
func (r ran) result(prefix string) checks.Result {
	r.t.Helper()
	var found []checks.Result
	var all []string
	for _, outcome := range r.outcomes {
		for _, result := range outcome.Results {
			name := result.Contract + " " + result.Description
			all = append(all, name)
			if strings.HasPrefix(name, prefix) {
				found = append(found, result)
			}
		}
	}
	if len(found) != 1 {
		r.t.Fatalf("%d results are named like %q among:\n%s", len(found), prefix, strings.Join(all, "\n"))
	}
	return found[0]
}

// want checks a verdict, written as "pass" or with its failures as "fail 3", and words in the message or reason.
func (r ran) want(prefix, verdict string, words ...string) checks.Result {
	r.t.Helper()
	result := r.result(prefix)
	got := string(result.Status)
	if strings.Contains(verdict, " ") && result.Failures != nil {
		got += fmt.Sprint(" ", *result.Failures)
	}
	if got != verdict {
		r.t.Errorf("%s: got %s (%s), want %s", prefix, got, result.Message, verdict)
	}

	explanation := strings.ToLower(result.Message + "\n" + result.Reason)
	for _, word := range words {
		if !strings.Contains(explanation, strings.ToLower(word)) {
			r.t.Errorf("%s: %q is in neither the message %q nor the reason %q",
				prefix, word, result.Message, result.Reason)
		}
	}
	return result
}

// verdictFor writes the verdict that want expects of a check with this many failures.
func verdictFor(failures int) string {
	if failures == 0 {
		return "pass 0"
	}
	return fmt.Sprint("fail ", failures)
}

// wantShown runs a result's query, as a person would paste it, and counts the rows.
func (r ran) wantShown(result checks.Result, rows int) {
	r.t.Helper()
	got := r.queryValue("SELECT COUNT(*) FROM (" + result.Query + ") AS shown")
	if fmt.Sprint(got) != fmt.Sprint(rows) {
		r.t.Errorf("the query of %s shows %v rows, want %d:\n%s", result.Description, got, rows, result.Query)
	}
}

func (r ran) queryValue(sql string) any {
	r.t.Helper()
	session, err := r.project.Runner.Warehouses["main"].Open(r.t.Context(), warehouse.Purpose{})
	testbed.Must(r.t, err)
	defer session.Close()
	answer, err := session.Query(r.t.Context(), sql)
	if err != nil {
		r.t.Fatalf("%v in:\n%s", err, sql)
	}
	return answer.Values()[0]
}
