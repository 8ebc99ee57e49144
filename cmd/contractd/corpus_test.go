//go:build corpus

package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

// TestCorpus plans each entry of $CORPUS/expected.tsv, and requires a check for every clause that it counts.
func TestCorpus(t *testing.T) {
	file, err := os.Open(filepath.Join(os.Getenv("CORPUS"), "expected.tsv"))
	testbed.Must(t, err)
	defer func() { _ = file.Close() }()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	testbed.Must(t, err)
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			if strings.HasPrefix(row[slices.Index(rows[0], "version")], "v2") {
				contractd(t, 2, "plan", "--platform", "snowflake", filepath.Join(os.Getenv("CORPUS"), row[0]))
				return
			}
			p := report[plan](t, 0, "plan", "--platform", "snowflake", filepath.Join(os.Getenv("CORPUS"), row[0]))
			found, missingTests := clausesByColumn(p), 0
			for i := slices.Index(rows[0], "not_null"); i <= slices.Index(rows[0], "sla"); i++ {
				// There can be more: each version of a model repeats its clauses, and sources have tests too.
				column := rows[0][i]
				want, _ := strconv.Atoi(row[i])
				if strings.HasPrefix(column, "test_") {
					missingTests += max(0, want-found[column])
				} else if found[column] < want {
					t.Errorf("%s: %d checks for %d clauses", column, found[column], want)
				}
			}
			if missingTests > p.Disabled {
				t.Errorf("%d tests have no check, and only %d are disabled", missingTests, p.Disabled)
			}
		})
	}
}

func clausesByColumn(p plan) map[string]int {
	found := map[string]int{}
	for _, check := range p.Checks {
		for _, source := range check.Sources {
			origin, _, _ := strings.Cut(source, " at ")
			first, last := strings.Fields(origin)[0], origin[strings.LastIndex(origin, " ")+1:]
			switch {
			case (first == "primary_key" || first == "primaryKey") && check.Kind == "not_null":
			case last == "constraint", first == "sla", first == "unique" && last != "test", first == "enum":
				found[first]++
			case last == "rule":
				found["quality_"+first]++
			case last == "test" && slices.Contains([]string{"not_null", "unique", "accepted_values", "relationships"}, first):
				found["test_"+first]++
			case last == "test":
				found["test_other"]++
			default:
				found[map[string]string{"required": "not_null", "primaryKey": "primary_key", "relationship": "foreign_key", "option": "options"}[first]]++
			}
		}
	}
	return found
}
