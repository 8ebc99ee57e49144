package checks

import (
	"cmp"
	"strings"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// maxDescriptionRunes is where a description is cut off.
const maxDescriptionRunes = 200

// describe names a clause in one line.
func describe(d *warehouse.Dialect, clause contract.Clause) string {
	text := describePromise(clause)
	if parent := clause.Parent; parent != nil {
		text += " → " + d.Path(parent.Table).String()
		if len(parent.Columns) > 0 {
			text += " (" + strings.Join(contract.Texts(parent.Columns), ", ") + ")"
		}
	}
	if clause.Filter != "" {
		text += " where " + clause.Filter
	}

	text = strings.Join(strings.Fields(wordsToLabels.Replace(text)), " ")
	if runes := []rune(text); len(runes) > maxDescriptionRunes {
		return string(runes[:maxDescriptionRunes]) + "…"
	}
	return text
}

// describePromise is a description without the target or the filter.
func describePromise(clause contract.Clause) string {
	if clause.Rule != nil {
		return withDetail(clause.Kind, columnList(clause)+": "+clause.Rule.String())
	}
	if describe := kindOf(clause.Kind).describe; describe != nil {
		return describe(clause)
	}
	return describeByColumns(clause)
}

// describeByKind writes "row_count".
func describeByKind(clause contract.Clause) string { return string(clause.Kind) }

// describeByColumns writes "unique (a, b)".
func describeByColumns(clause contract.Clause) string {
	return withDetail(clause.Kind, subjectOf(clause))
}

// describeByTitle writes "check (amount > 0)". It prefers the clause's title to its SQL, and its SQL to its columns.
func describeByTitle(clause contract.Clause) string {
	return withDetail(clause.Kind, cmp.Or(clause.Title, clause.Expression, clause.Query, columnList(clause)))
}

func withDetail(name contract.Kind, detail string) string { return string(name) + " (" + detail + ")" }

// subjectOf is what a clause looks at: its columns, or else its SQL.
func subjectOf(clause contract.Clause) string {
	return cmp.Or(columnList(clause), clause.Expression, clause.Query, "no column")
}

// columnList includes column expressions, which contract.Texts leaves out.
func columnList(clause contract.Clause) string {
	var names []string
	for _, name := range clause.Columns {
		names = append(names, name.Text)
	}
	return strings.Join(names, ", ")
}
