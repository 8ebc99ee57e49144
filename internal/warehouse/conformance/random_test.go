package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/runner"
)

// rule is a constraint with its meaning worked out in plain Go.
type rule struct {
	name, constraint string
	failures         func(rows, parents []row) int
}

// The columns of the random tables.
const colA, colB, colS, colD = 0, 1, 2, 3

func randomRules(parent string) []rule {
	return []rule{
		{"not_null (a)", "{type: not_null, columns: [a]}", countRows(func(r row) bool { return r[colA] == nil })},
		{"not_null (s)", "{type: not_null, columns: [s]}", countRows(func(r row) bool { return r[colS] == nil })},
		{"unique (a)", "{type: unique, columns: [a]}", surplus(colA)},
		{"unique (s)", "{type: unique, columns: [s]}", surplus(colS)},
		{"unique (d)", "{type: unique, columns: [d]}", surplus(colD)},
		{"unique (a, b)", "{type: unique, columns: [a, b]}", surplus(colA, colB)},
		{"unique (s, d, b)", "{type: unique, columns: [s, d, b]}", surplus(colS, colD, colB)},
		{"foreign_key (a)", "{type: foreign_key, columns: [a], expression: " + parent + " (a)}", orphans(colA)},
		{"foreign_key (s, b)", `{type: foreign_key, columns: [s, b], expression: "` + parent + ` (s, b)"}`, orphans(colS, colB)},
		{"check (a <= b)", "{type: check, expression: a <= b}", countRows(func(r row) bool {
			return r[colA] != nil && r[colB] != nil && r[colA].(int) > r[colB].(int)
		})},
		{"check (a > 1 and s", `{type: check, expression: "a > 1 and s <> 'x'"}`, countRows(func(r row) bool {
			return r[colA] != nil && r[colA].(int) <= 1 || r[colS] == "x"
		})},
	}
}

func countRows(bad func(row) bool) func(rows, _ []row) int {
	return func(rows, _ []row) int {
		return len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !bad(r) }))
	}
}

// keys returns each row's key, leaving out those with a NULL part.
func keys(rows []row, columns []int) (all []string) {
	for _, r := range rows {
		var parts row
		for _, column := range columns {
			parts = append(parts, r[column])
		}
		if !slices.Contains(parts, nil) {
			all = append(all, fmt.Sprintf("%#v", parts))
		}
	}
	return all
}

func surplus(columns ...int) func(rows, _ []row) int {
	return func(rows, _ []row) int {
		all := keys(rows, columns)
		return len(all) - len(slices.Compact(slices.Sorted(slices.Values(all))))
	}
}

func orphans(columns ...int) func(rows, parents []row) int {
	return func(rows, parents []row) int {
		known := keys(parents, columns)
		return len(slices.DeleteFunc(keys(rows, columns), func(key string) bool { return slices.Contains(known, key) }))
	}
}

func randomRows(random *rand.Rand) (rows []row, asAny []any) {
	// Few rows from many values are often clean, and many from few are dirty.
	spread, nullRate := []int{2, 6, 1000}[random.IntN(3)], []float64{0, 0.1, 0.6}[random.IntN(3)]
	texts := []string{"x", "X", "", "x ", "it's", `back\slash`, "é", "a||b", "two\nlines"}
	for range random.IntN(16) {
		text := texts[random.IntN(len(texts))] + strings.Repeat("y", random.IntN(spread)/20)
		r := row{random.IntN(spread), random.IntN(spread) << (32 * random.IntN(2)), text, float64(random.IntN(spread)) / 4}
		for i := range r {
			if random.Float64() < nullRate {
				r[i] = nil
			}
		}
		rows, asAny = append(rows, r), append(asAny, r)
	}
	return rows, asAny
}

// testRandomTables compares the warehouse with plain Go, and merged statements with single ones.
func testRandomTables(s *site) {
	const tables = 24
	random := rand.New(rand.NewPCG(2026, 1))
	data := make([][]row, tables)
	contracts := "models:\n"
	for i := range data {
		var values []any
		data[i], values = randomRows(random)
		s.table(fmt.Sprint("r", i), "a <int>, b <int>, s <text>, d <decimal>", values...)
		contracts += fmt.Sprintf("- name: r%d\n  constraints:\n", i)
		for _, rule := range randomRules(fmt.Sprint("r", (i+1)%tables)) {
			contracts += "  - " + rule.constraint + "\n"
		}
	}
	merged := s.run(contracts)
	var singles []*checks.Suite
	for _, suite := range merged.project.Suites {
		for _, check := range suite.Checks {
			single := *suite
			single.Checks = []checks.Check{check}
			singles = append(singles, &single)
		}
	}
	alone := ran{site: s, outcomes: merged.project.Runner.Run(s.t.Context(), singles, runner.Options{})}

	verdicts := map[string]int{}
	for i, rows := range data {
		for _, rule := range randomRules("") {
			failures := rule.failures(rows, data[(i+1)%tables])
			verdict := map[bool]string{true: "pass", false: "fail"}[failures == 0]
			verdicts[rule.name+verdict]++
			for _, r := range []ran{merged, alone} {
				result := r.want(fmt.Sprintf("r%d %s", i, rule.name), fmt.Sprint(verdict, " ", failures))
				if result.Rows == nil || int(*result.Rows) != len(rows) {
					s.t.Errorf("r%d %s: %s, but the table has %d rows", i, rule.name, result.Message, len(rows))
				}
			}
		}
	}
	if len(verdicts) != 2*len(randomRules("")) {
		s.t.Errorf("the seed must make every rule both pass and fail: %v", verdicts)
	}
}
