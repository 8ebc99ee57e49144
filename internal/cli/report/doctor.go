package report

import (
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/doctor"
)

// Doctor is all that doctor examined.
type Doctor struct {
	Findings []doctor.Finding `json:"findings"`
	// BugReport is the self-test's findings, with nothing in them of the account's.
	BugReport string `json:"bug_report,omitempty"`
}

// Counts tallies the findings by status.
func (d Doctor) Counts() checks.Tally {
	tally := checks.Tally{}
	for _, finding := range d.Findings {
		tally[finding.Status]++
	}
	return tally
}

// Doctor writes the findings, then each subject's missing grants, ready to paste.
func (t Text) Doctor(d Doctor) {
	var rows [][]any
	var last string
	var subjects []string
	grants := map[string][]string{}
	for _, f := range d.Findings {
		rows = append(rows, []any{once(&last, f.Subject), f.What, state(f.Status), f.Detail})
		if len(f.Grants) > 0 {
			subjects = contract.Union(subjects, []string{f.Subject})
			grants[f.Subject] = contract.Union(grants[f.Subject], f.Grants)
		}
	}
	t.table([]string{"Subject", "What", "Status", "Detail"}, rows)

	for _, subject := range subjects {
		t.Heading("Grants that " + subject + " needs")
		for _, grant := range grants[subject] {
			t.Code("  ", grant)
		}
	}
	if d.BugReport != "" {
		t.Heading("For a bug report. It holds no name, login or data of yours")
		t.Code("  ", d.BugReport)
	}
	t.Linef("\n%s.", d.Counts())
}
