package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
)

// markdownBudget leaves room for one more item, since GitHub refuses a comment of more than 65,536 characters.
const markdownBudget = 40_000

// Markdown writes a run for a pull request or a job summary: the verdict, and what needs attention.
func Markdown(w io.Writer, run Run) error {
	var table, queries strings.Builder
	findings := slices.DeleteFunc(slices.Clone(run.Results), func(r checks.Result) bool { return !r.Status.NeedsAttention() })
	for i, r := range findings {
		if table.Len()+queries.Len() > markdownBudget {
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

// cell is span for a table. A backslash before the pipe would undo its escape.
func cell(text string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(span(text))
}

var plainWord = regexp.MustCompile(`^\(?[\pL\pN]+\)?[,:;.]?$`)

// prose leaves ordinary words as they are, and puts each run of any others in a span.
func prose(text string) string {
	var parts, odd []string
	for _, word := range append(strings.Fields(alert.Cut(text, 1000)), "") {
		if word != "" && !plainWord.MatchString(word) {
			odd = append(odd, word)
			continue
		}
		parts, odd = append(parts, span(strings.Join(odd, " ")), word), nil
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// span writes text as a code span, the one place where nothing is markup, a link or a mention.
func span(text string) string {
	text = alert.Cut(strings.Join(strings.Fields(Printable(text)), " "), 500)
	if text == "" {
		return ""
	}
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
