package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/coverage"
)

// Percent rounds down, so that only a perfect record is 100%.
func Percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return strconv.FormatFloat(math.Floor(*share*1000+1e-9)/10, 'f', -1, 64) + "%"
}

// Lasting writes a number of seconds that may be missing.
func Lasting(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	return checks.Age(time.Duration(*seconds * float64(time.Second)))
}

// AuditSummary is the audit in a few sentences.
func AuditSummary(r coverage.Report) string {
	all := r.Total
	text := fmt.Sprintf("%s in %s: %d enforced by the warehouse, %d tested by contractd, and %d kept by nobody. Runs and incidents are since %s.",
		Count(all.Promises(), "promise"), Count(all.Contracts, "contract"), all.Enforced, all.Tested, all.Untestable, r.From.UTC().Format("2006-01-02 15:04 MST"))
	if r.Assumed {
		text += " Coverage is assumed from what dbt's DDL would declare."
	}
	return text
}

type auditSection struct {
	title string
	rows  []coverage.Row
}

func sections(r coverage.Report) []auditSection {
	return []auditSection{{"Warehouse", r.Warehouses}, {"Owner", r.Owners}, {"Contract", r.Contracts}}
}

func auditHeader(title string) []string {
	return []string{title, "Enforced", "Tested", "Untestable", "Runs", "Pass rate", "Incidents", "Open", "Time to resolve"}
}

func auditCells(r coverage.Report, row coverage.Row) []any {
	if len(r.Warehouses) > 1 && row.Warehouse != "" {
		row.Name += " on " + row.Warehouse
	}
	return []any{row.Name, row.Enforced, row.Tested, row.Untestable, row.Runs, Percent(row.PassRate), row.Incidents, row.Open, Lasting(row.TimeToResolve)}
}

// Audit writes the tables, and then the gaps.
func (t Text) Audit(r coverage.Report) {
	for _, section := range sections(r) {
		var rows [][]any
		for _, row := range section.rows {
			rows = append(rows, auditCells(r, row))
		}
		t.table(auditHeader(section.title), rows)
		t.Linef("")
	}
	var rows [][]any
	for _, gap := range r.Gaps {
		rows = append(rows, []any{gap.Kind, gap.Name, gap.Detail})
	}
	if len(rows) > 0 {
		t.table([]string{"Gap", "In", "Detail"}, rows)
		t.Linef("")
	}
	t.Linef("%s", AuditSummary(r))
}

// AuditMarkdown writes the audit as a document.
func AuditMarkdown(w io.Writer, r coverage.Report) error {
	var text strings.Builder
	fmt.Fprintf(&text, "# Which promises are kept\n\n%s\n", AuditSummary(r))
	for _, section := range sections(r) {
		fmt.Fprintf(&text, "\n## By %s\n\n| %s |\n|---|%s\n", strings.ToLower(section.title), strings.Join(auditHeader(section.title), " | "), strings.Repeat("--:|", 8))
		for _, row := range section.rows {
			cells := auditCells(r, row)
			cells[0] = cell(fmt.Sprint(cells[0]))
			fmt.Fprintf(&text, strings.Repeat("| %v ", len(cells))+"|\n", cells...)
		}
	}
	if len(r.Gaps) > 0 {
		text.WriteString("\n## Gaps\n\n| Gap | In | Detail |\n|---|---|---|\n")
	}
	for _, gap := range r.Gaps {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", cell(gap.Kind), cell(gap.Name), strings.ReplaceAll(prose(gap.Detail), "|", `\|`))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// AuditCSV writes one table, whose first column says what each row is about.
func AuditCSV(w io.Writer, r coverage.Report) error {
	records := [][]string{strings.Fields("scope name warehouse contracts enforced tested untestable runs pass_rate incidents open_incidents seconds_to_resolve gap detail")}
	number := func(n *float64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatFloat(*n, 'f', -1, 64)
	}
	n := strconv.Itoa
	for _, section := range sections(r) {
		for _, row := range section.rows {
			records = append(records, []string{
				strings.ToLower(section.title), inert(row.Name), inert(row.Warehouse), n(row.Contracts), n(row.Enforced), n(row.Tested), n(row.Untestable),
				n(row.Runs), number(row.PassRate), n(row.Incidents), n(row.Open), number(row.TimeToResolve), "", "",
			})
		}
	}
	for _, gap := range r.Gaps {
		records = append(records, []string{"gap", inert(gap.Name), inert(gap.Warehouse), 12: gap.Kind, inert(gap.Detail)})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	if text = Printable(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
