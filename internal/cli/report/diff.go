package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/contractd/contractd/internal/contract/diff"
)

// Diff is the changes between two sets of contracts.
type Diff struct {
	Breaking  int           `json:"breaking"`
	Changes   []diff.Change `json:"changes"`
	Approvers []string      `json:"approvers"`
}

// NewDiff sums up changes, of which the breaking ones come first.
func NewDiff(changes []diff.Change) Diff {
	breaking := slices.IndexFunc(append(slices.Clip(changes), diff.Change{}), func(c diff.Change) bool { return !c.Breaking })
	return Diff{Breaking: breaking, Changes: changes, Approvers: diff.Approvers(changes)}
}

const textMatch = "Who reads a column is a text match on each model's SQL, so it can miss a reader or name one too many."

func useOf(a diff.Affected) string {
	return map[diff.Use]string{diff.Names: "names it", diff.Reads: "reads it", diff.Star: "takes it through *", diff.Downstream: "only downstream"}[a.Use]
}

func (d Diff) totals() string {
	if len(d.Changes) == 0 {
		return "No contract has changed."
	}
	return fmt.Sprintf("%s, and %s.", Count(d.Breaking, "breaking change"), Count(len(d.Changes)-d.Breaking, "other"))
}

// Diff writes each breaking change with who is hit, and then the others.
func (t Text) Diff(d Diff) {
	for _, c := range d.Changes[:d.Breaking] {
		t.title("breaking", c.String())
		if c.Advice != "" {
			t.Linef("  %s", c.Advice)
		}
		var rows [][]any
		for _, a := range c.Affected {
			rows = append(rows, []any{"  " + a.Name, a.Kind, useOf(a), owners(a.Owners)})
		}
		if len(rows) > 0 {
			t.table([]string{"  Hit", "Kind", "How", "Owners"}, rows)
		}
	}
	var rows [][]any
	for _, c := range d.Changes[d.Breaking:] {
		rows = append(rows, []any{c.Subject(), c.Detail})
	}
	if len(rows) > 0 {
		t.Linef("")
		t.table([]string{"Not breaking", "Change"}, rows)
	}
	if len(d.Approvers) > 0 {
		t.Linef("\nWho must agree: %s.\n%s", strings.Join(d.Approvers, ", "), textMatch)
	}
	t.Linef("\n%s", d.totals())
}

// DiffMarkdown writes a pull-request comment, whose first line gives the damage.
func DiffMarkdown(w io.Writer, d Diff) error {
	var text strings.Builder
	if d.Breaking == 0 {
		fmt.Fprintf(&text, "**Nothing breaks.** %s\n", d.totals())
	} else {
		fmt.Fprintf(&text, "**%s**\n\n%s", damage(d.Changes[0]), d.totals())
		if len(d.Approvers) > 0 {
			fmt.Fprintf(&text, " **Who must agree:** %s.", series(d.Approvers, 40))
		}
		text.WriteString("\n")
	}
	for i, c := range d.Changes {
		if text.Len() > markdownBudget {
			fmt.Fprintf(&text, "\n%s left out. For all of them, run `contractd diff`.\n", Count(len(d.Changes)-i, "more change"))
			break
		}
		if i == d.Breaking {
			text.WriteString("\n### Not breaking\n\n")
		}
		if c.Breaking {
			writeBreaking(&text, c)
		} else {
			fmt.Fprintf(&text, "- %s\n", sentence(c))
		}
	}
	if d.Breaking > 0 {
		fmt.Fprintf(&text, "\n<sub>%s</sub>\n", textMatch)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeBreaking(text *strings.Builder, c diff.Change) {
	const mostHit = 25
	fmt.Fprintf(text, "\n### %s\n\n", sentence(c))
	if c.Advice != "" {
		fmt.Fprintf(text, "%s\n\n", c.Advice)
	}
	if len(c.Affected) == 0 {
		text.WriteString("Nothing in these files reads it.\n")
		return
	}
	text.WriteString("| Hit | Kind | How | Owners |\n|---|---|---|---|\n")
	for _, a := range c.Affected[:min(mostHit, len(c.Affected))] {
		fmt.Fprintf(text, "| %s | %s | %s | %s |\n", cell(a.Name), prose(a.Kind), strings.ReplaceAll(useOf(a), "*", "`*`"), cell(owners(a.Owners)))
	}
	if more := len(c.Affected) - mostHit; more > 0 {
		fmt.Fprintf(text, "| and %d more | | | |\n", more)
	}
}

func sentence(c diff.Change) string { return span(c.Subject()) + " " + prose(c.Detail) }

// damage is a change with who reads it and which exposures lie beyond, in one sentence.
func damage(c diff.Change) string {
	var readers, exposures, others []string
	for _, a := range c.Affected {
		switch {
		case a.IsExposure():
			exposures = append(exposures, a.Name)
		case a.Use != diff.Downstream:
			readers = append(readers, a.Name)
		default:
			others = append(others, a.Name)
		}
	}
	if len(exposures) == 0 {
		exposures = others
	}
	var parts []string
	if len(readers) > 0 {
		parts = append(parts, series(readers, 3)+" "+english.PluralWord(len(readers), "reads", "read")+" it")
	}
	if len(exposures) > 0 {
		parts = append(parts, series(exposures, 3)+" "+english.PluralWord(len(exposures), "is", "are")+" downstream")
	}
	return strings.TrimSuffix(sentence(c)+": "+strings.Join(parts, ", and "), ": ")
}

func series(names []string, most int) string {
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, span(name))
	}
	if len(names) > most {
		shown = append(shown, Count(len(names)-most, "other"))
	}
	return english.WordSeries(shown, "and")
}
