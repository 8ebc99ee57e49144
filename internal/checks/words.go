package checks

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// describe names a clause in one line.
func describe(d *warehouse.Dialect, clause contract.Clause) string {
	var names []string
	for _, name := range clause.Columns {
		names = append(names, name.Text)
	}
	columns, text := strings.Join(names, ", "), string(clause.Kind)
	if clause.Freshness != nil && clause.Freshness.Oldest {
		text = "retention"
	}
	switch {
	case clause.Kind == contract.Schema, clause.Kind == contract.RowCount:
	case clause.Rule != nil:
		text += " (" + columns + ": " + clause.Rule.String() + ")"
	case clause.Kind == contract.Other && columns != "" && clause.Expression != "":
		text += " (" + columns + ": " + clause.Expression + ")"
	case clause.Kind == contract.Check, clause.Kind == contract.Other, clause.Kind == contract.SQL:
		text += " (" + cmp.Or(clause.Title, clause.Expression, clause.Query, columns) + ")"
	default:
		text += " (" + cmp.Or(columns, clause.Expression, clause.Query, "no column") + ")"
	}
	if parent := clause.Parent; parent != nil {
		text += " → " + d.Path(parent.Table).String()
		if len(parent.Columns) > 0 {
			text += " (" + strings.Join(contract.Texts(parent.Columns), ", ") + ")"
		}
	}
	if clause.Filter != "" {
		text += " where " + clause.Filter
	}
	text = strings.NewReplacer(tableWord, "{table}", columnWord, "{column}", schemaWord, "{schema}", databaseWord, "{database}").Replace(text)
	const longest = 200
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

// count writes "1 row" or "1,200 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Age writes a length of time in its two largest units, such as "3d 4h" or "10h".
func Age(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, unit := range units[:len(units)-1] {
		if d < unit.size {
			continue
		}
		text := fmt.Sprintf("%d%s", d/unit.size, unit.name)
		if rest := d % unit.size / units[i+1].size; rest > 0 {
			text += fmt.Sprintf(" %d%s", rest, units[i+1].name)
		}
		return text
	}
	return fmt.Sprintf("%ds", max(0, d/time.Second))
}
