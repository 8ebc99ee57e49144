package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/coverage"
)

var csvHeader = []string{
	"scope", "name", "warehouse",
	"contracts", "enforced", "tested", "untestable",
	"runs", "pass_rate", "incidents", "open_incidents", "seconds_to_resolve",
	"gap", "detail",
}

// AuditCSV writes one table, whose first column says what each row is about.
func AuditCSV(w io.Writer, r coverage.Report) error {
	records := [][]string{csvHeader}
	for _, section := range auditSections(r) {
		for _, row := range section.rows {
			records = append(records, csvFigures(strings.ToLower(section.title), row))
		}
	}
	for _, gap := range r.Gaps {
		records = append(records, csvGap(gap))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvFigures(scope string, row coverage.Row) []string {
	return []string{
		scope,
		csvText(row.Name),
		csvText(row.Warehouse),
		strconv.Itoa(row.Contracts),
		strconv.Itoa(row.Enforced),
		strconv.Itoa(row.Tested),
		strconv.Itoa(row.Untestable),
		strconv.Itoa(row.Runs),
		csvNumber(row.PassRate),
		strconv.Itoa(row.Incidents),
		strconv.Itoa(row.Open),
		csvNumber(row.TimeToResolve),
		"", // gap
		"", // detail
	}
}

func csvGap(gap coverage.Gap) []string {
	subject := []string{"gap", csvText(gap.Name), csvText(gap.Warehouse)}
	finding := []string{gap.Kind, csvText(gap.Detail)}
	noFigures := make([]string, len(csvHeader)-len(subject)-len(finding))
	return slices.Concat(subject, noFigures, finding)
}

func csvNumber(n *float64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(*n, 'f', -1, 64)
}

// csvText keeps a spreadsheet from running text as a formula.
func csvText(text string) string {
	text = Printable(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
