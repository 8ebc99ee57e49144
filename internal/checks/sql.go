package checks

import (
	"slices"
	"strings"
)

// and joins the conditions that aren't empty.
func and(conditions ...string) string {
	stated := slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" })
	return strings.Join(stated, " AND ")
}

// caseWhen is value where condition is true, and NULL elsewhere. An empty condition is always true.
func caseWhen(condition, value string) string {
	if condition == "" {
		return value
	}
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// enclosed puts a contract's SQL in parentheses, unless the SQL is empty.
func enclosed(sql string) string {
	if sql == "" {
		return ""
	}
	return "(" + sql + ")"
}

func subquery(sql, alias string) string { return "(\n" + sql + "\n) AS " + alias }

// joinEach joins what write returns for each item.
func joinEach(items []string, separator string, write func(i int, item string) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(i, item)
	}
	return strings.Join(written, separator)
}
