package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/compare"
	"github.com/contractd/contractd/internal/compare/profile"
)

// Comparison is how some tables compare with their other builds.
type Comparison struct {
	Tables []compare.Result `json:"tables"`
}

// Count counts the tables with a status.
func (c Comparison) Count(status string) int {
	return len(slices.DeleteFunc(slices.Clone(c.Tables), func(r compare.Result) bool { return r.Status != status }))
}

func (c Comparison) totals() string {
	if len(c.Tables) == 0 {
		return "No model that is in both manifests has changed its SQL, so there is nothing to compare."
	}
	return fmt.Sprintf("%s compared: %d with differences, %d the same, %d could not be compared.",
		Count(len(c.Tables), "table"), c.Count(compare.Differs), c.Count(compare.Same), c.Count(compare.Error))
}

// differences are the cells of the row count and of each figure that differs.
func differences(r compare.Result) (rows [][]string) {
	for _, f := range r.Figures {
		if !f.Differs && f.Column != "" {
			continue
		}
		var moved string
		base, isNumber := f.Base.(float64)
		if other, both := f.Other.(float64); isNumber && both && base != 0 && base != other && f.Measure != profile.NullRate {
			moved = fmt.Sprintf("%+.3g%%", (other-base)/math.Abs(base)*100)
		}
		rows = append(rows, []string{f.Column, strings.ReplaceAll(string(f.Measure), "_", " "), figure(f.Measure, f.Base), figure(f.Measure, f.Other), moved})
	}
	return rows
}

func figure(measure profile.Measure, value any) string {
	n, isNumber := value.(float64)
	switch {
	case value == nil:
		return "none"
	case !isNumber:
		return fmt.Sprint(value)
	case measure == profile.NullRate:
		return fmt.Sprintf("%.4g%%", 100*n)
	}
	digits := 15
	if measure == profile.Mean || measure == profile.MeanLength {
		digits = 8
	}
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', digits, 64), 64)
	return humanize.Commaf(n)
}

func remarks(r compare.Result) (lines []string) {
	if r.Rows != nil {
		lines = append(lines, fmt.Sprintf("By %s: %s added, %s removed, %s changed.",
			strings.Join(r.Rows.Key, ", "), Count(int(r.Rows.Added), "row"), humanize.Comma(r.Rows.Removed), humanize.Comma(r.Rows.Changed)))
	}
	if r.Why != "" {
		lines = append(lines, "Compared because "+r.Why+".")
	}
	if r.Error != "" {
		lines = append(lines, "Could not compare: "+r.Error)
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	return lines
}

// Comparison writes what differs in each table.
func (t Text) Comparison(c Comparison) {
	for _, r := range c.Tables {
		t.title(state(r.Status), fmt.Sprintf("%s: %s against %s", r.Contract, r.Other, r.Base))
		var rows [][]any
		for _, cells := range differences(r) {
			rows = append(rows, []any{"  " + cmp.Or(cells[0], "(table)"), cells[1], cells[2], cells[3], cells[4]})
		}
		if len(rows) > 0 {
			t.table([]string{"  Column", "Measure", "Base", "Other", "Change"}, rows)
		}
		for _, line := range remarks(r) {
			t.Linef("  %s", line)
		}
	}
	t.Linef("\n%s", c.totals())
}

// ComparisonMarkdown writes a pull-request comment.
func ComparisonMarkdown(w io.Writer, c Comparison) error {
	const mostFigures = 40
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", c.totals())
	for i, r := range c.Tables {
		if text.Len() > markdownBudget {
			fmt.Fprintf(&text, "\n%s left out. For all of them, run `contractd compare`.\n", Count(len(c.Tables)-i, "more table"))
			break
		}
		fmt.Fprintf(&text, "\n### %s: %s\n\n%s against %s\n\n", span(r.Contract), r.Status, span(r.Other), span(r.Base))
		rows := differences(r)
		if len(rows) > 0 {
			text.WriteString("| Column | Measure | Base | Other | Change |\n|---|---|--:|--:|--:|\n")
		}
		for _, cells := range rows[:min(len(rows), mostFigures)] {
			fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", cell(cells[0]), cells[1], cell(cells[2]), cell(cells[3]), cells[4])
		}
		if len(rows) > mostFigures {
			fmt.Fprintf(&text, "| and %d more | | | | |\n", len(rows)-mostFigures)
		}
		for _, line := range remarks(r) {
			fmt.Fprintf(&text, "\n%s\n", prose(line))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
