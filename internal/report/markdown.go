package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
)

// Markdown writes a run for a pull request or a job summary: the verdict, and what needs attention.
func Markdown(w io.Writer, run Run) error {
	// GitHub refuses a comment of more than 65,536 characters.
	const budget = 60_000
	var table, queries strings.Builder
	findings := slices.DeleteFunc(slices.Clone(run.Results), func(r checks.Result) bool { return !r.Status.NeedsAttention() })
	for i, r := range findings {
		if table.Len()+queries.Len() > budget-8000 {
			fmt.Fprintf(&table, "\n%s left out. For all of them: `contractd history --run %s`\n", Count(len(findings)-i, "more result"), run.ID)
			break
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", r.Status, cell(r.Contract), cell(r.Description), cell(r.Message), cell(strings.Join(r.Owners, ", ")))
		if r.Query != "" && len(r.Query) < 3000 {
			fence := fenceFor(r.Query, 3)
			fmt.Fprintf(&queries, "\n%s %s\n\n%ssql\n%s;\n%[3]s\n", cell(r.Contract), cell(r.Description), fence, Printable(r.Query))
		}
	}
	heading := map[checks.Status]string{checks.StatusPass: "passed", checks.StatusFail: "failed", checks.StatusError: "could not all be checked"}[run.Verdict]
	text := fmt.Sprintf("## Data contracts %s\n\n%s\n", heading, run.Totals())
	if len(findings) > 0 {
		text += "\n| Status | Contract | Check | Detail | Owners |\n|---|---|---|---|---|\n" + table.String()
	}
	if queries.Len() > 0 {
		text += "\n### Queries that show the rows\n" + queries.String()
	}
	_, err := io.WriteString(w, text)
	return err
}

// cell writes text as a code span, the one place where nothing is markup, a link or a mention.
func cell(text string) string {
	text = alert.Cut(strings.Join(strings.Fields(Printable(text)), " "), 500)
	if text == "" {
		return ""
	}
	// A backslash before the pipe would undo its escape.
	text = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(text)
	if fence := fenceFor(text, 1); len(fence) > 1 {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
