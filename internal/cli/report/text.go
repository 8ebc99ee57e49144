// Package report writes plans, runs and history, for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// JSON writes a report for programs.
func JSON(w io.Writer, report any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// Text writes for people.
type Text struct {
	Out io.Writer
	// Width is the terminal's, or zero to leave lines as long as they are.
	Width int
	Color bool
}

// Printable blanks control characters, so that text from a contract or a warehouse can't drive the terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// Linef writes a line of prose, wrapped to the width.
func (t Text) Linef(format string, args ...any) {
	line := Printable(fmt.Sprintf(format, args...))
	body := strings.TrimLeft(line, " \n")
	lead := line[:len(line)-len(body)]
	if margin := strings.Trim(lead, "\n"); t.Width > len(margin)+20 {
		body = strings.ReplaceAll(wrap(body, t.Width-len(margin)), "\n", "\n"+margin)
	}
	_, _ = fmt.Fprintln(t.Out, lead+body)
}

// Heading writes a section's title after an empty line.
func (t Text) Heading(title string) {
	_, _ = fmt.Fprintln(t.Out, "\n"+t.paint(Printable(title), text.Bold))
}

// Code writes text that must stay as it is, to be pasted.
func (t Text) Code(margin, code string) {
	_, _ = fmt.Fprintln(t.Out, t.paint(margin+strings.ReplaceAll(Printable(code), "\n", "\n"+margin), text.Faint))
}

func (t Text) paint(s string, colors ...text.Color) string {
	if !t.Color || len(colors) == 0 {
		return s
	}
	return text.Colors(colors).EscapeSeq() + s + text.EscapeReset
}

// state is a cell that is coloured by what it says.
type state string

func (t Text) state(s state) string {
	colors := map[state][]text.Color{
		"fail": {text.FgRed, text.Bold}, "error": {text.FgMagenta, text.Bold}, "warn": {text.FgYellow, text.Bold},
		"pass": {text.FgGreen}, "enforced": {text.FgBlue}, "untestable": {text.Faint}, "tested": {text.FgGreen},
		"breaking": {text.FgRed, text.Bold}, "differs": {text.FgRed, text.Bold}, "same": {text.FgGreen}, "opened": {text.FgRed}, "resolved": {text.FgGreen}, "ok": {text.FgGreen},
	}
	return t.paint(string(s), colors[s]...)
}

func wrap(s string, width int) string {
	lines := strings.Split(text.WrapSoft(s, width), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// table writes rows under a header. When space is short, the widest columns wrap.
func (t Text) table(header []string, rows [][]any) {
	w := table.NewWriter()
	style := table.StyleLight
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	w.SetStyle(style)
	w.SuppressTrailingSpaces()
	widths, titles := make([]int, len(header)), make(table.Row, len(header))
	for i, title := range header {
		widths[i], titles[i] = len(title), title
	}
	w.AppendHeader(titles)
	for _, row := range rows {
		for i, cell := range row {
			plain := strings.ReplaceAll(Printable(fmt.Sprint(cell)), "\n", " ")
			widths[i] = max(widths[i], text.StringWidth(plain))
			if row[i] = plain; plain != "" && cell == state(plain) {
				row[i] = t.state(state(plain))
			}
		}
		w.AppendRow(row)
	}
	var columns []table.ColumnConfig
	for i, width := range fit(widths, t.Width) {
		columns = append(columns, table.ColumnConfig{Number: i + 1, WidthMax: width, WidthMaxEnforcer: text.WrapSoft})
	}
	w.SetColumnConfigs(columns)
	_, _ = fmt.Fprintln(t.Out, w.Render())
}

// fit narrows the widest columns until they fit in total.
func fit(widths []int, total int) []int {
	const narrowest, gap = 20, 2
	if total == 0 {
		// Without a terminal, one long rule shouldn't push every row's last column off the screen.
		for i := range widths[:len(widths)-1] {
			widths[i] = min(widths[i], 72)
		}
		return widths
	}
	excess := gap*(len(widths)-1) - total
	for _, width := range widths {
		excess += width
	}
	for ; excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

// Count writes "1 check" or "1,200 checks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func clock(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05") }

func owners(names []string) string {
	if len(names) == 0 {
		return "nobody"
	}
	return strings.Join(names, ", ")
}

// once returns value unless it is the same as last time, to keep a table's first column quiet.
func once(last *string, value string) string {
	if *last == value {
		return ""
	}
	*last = value
	return value
}
