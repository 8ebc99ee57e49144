package report

import (
	"cmp"
	"strings"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/service"
)

// Run is a run with all its results.
type Run service.RunDetail

// Run writes every result unless quiet, then the detail of what needs attention, then the summary.
func (t Text) Run(run Run, quiet bool) {
	if !quiet && len(run.Results) > 0 {
		t.Results(run.Results)
	}
	t.Findings(run.Results)
	t.summary(run)
}

// Results writes one line for each result.
func (t Text) Results(results []checks.Result) {
	var rows [][]any
	var last string
	for _, r := range results {
		message := r.Message
		if r.Status == checks.StatusError {
			message = "could not check; see below"
		}
		rows = append(rows, []any{once(&last, r.Contract), r.Description, state(r.Status), message})
	}
	t.table([]string{"Contract", "Check", "Status", "Detail"}, rows)
}

// Findings writes each failure with its owners and query, and each cause of errors once.
func (t Text) Findings(results []checks.Result) {
	var causes []string
	byCause := map[string][]checks.Result{}
	for _, r := range results {
		if r.Status == checks.StatusError {
			if byCause[r.Message] == nil {
				causes = append(causes, r.Message)
			}
			byCause[r.Message] = append(byCause[r.Message], r)
		}
		if r.Status.Broken() {
			t.failure(r)
		}
	}

	for _, cause := range causes {
		t.errorGroup(byCause[cause])
	}
}

func (t Text) failure(r checks.Result) {
	t.title(state(r.Status), r.Contract+": "+r.Description)
	t.Linef("  %s", r.Message)
	if r.Note != "" {
		t.Linef("  About: %s", strings.Join(strings.Fields(r.Note), " "))
	}
	t.Linef("  Owner: %s", ownerList(r.Owners))
	t.Linef("  From: %s", strings.Join(r.Sources, "; "))
	if r.Query != "" {
		t.Code("    ", r.Query+";")
	}
	if r.Sample != nil {
		t.sample(r.Sample)
	}
}

// errorGroup writes one entry for results that all have the same error.
func (t Text) errorGroup(results []checks.Result) {
	first := results[0]
	others := len(results) - 1
	title := cmp.Or(first.Contract, first.Warehouse, "contractd") + ": " + first.Description
	if others > 0 {
		title += ", and " + Count(others, "other check")
	}

	t.title(state(checks.StatusError), title)
	t.Linef("  %s", first.Message)
	if others == 0 && len(first.Sources) > 0 {
		t.Linef("  From: %s", strings.Join(first.Sources, "; "))
	}
}

func (t Text) sample(s *checks.Sample) {
	var rows [][]any
	for _, values := range s.Rows {
		row := make([]any, len(values))
		for i, value := range values {
			if value == nil {
				row[i] = "NULL"
			} else {
				row[i] = *value
			}
		}
		rows = append(rows, row)
	}
	t.Linef("")
	t.table(s.Columns, rows)
}
