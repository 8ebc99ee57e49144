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

// TestCorpus plans each entry of $CORPUS/expected.tsv, and requires a check for every clause that the file counts.
func TestCorpus(t *testing.T) {
	corpus := os.Getenv("CORPUS")
	file, err := os.Open(filepath.Join(corpus, "expected.tsv"))
	testbed.Must(t, err)
	defer func() { _ = file.Close() }()

	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	testbed.Must(t, err)

	header := rows[0]
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			args := []string{"plan", "--platform", "snowflake", filepath.Join(corpus, row[0])}
			if version := row[slices.Index(header, "version")]; strings.HasPrefix(version, "v2") {
				contractd(t, 2, args...)
				return
			}
			wantClauseCounts(t, report[plan](t, 0, args...), header, row)
		})
	}
}

// wantClauseCounts requires at least the counts in a row of expected.tsv. A plan can have more, because each version
// of a model repeats its clauses, and sources have tests too.
func wantClauseCounts(t *testing.T, p plan, header, row []string) {
	found := countClauses(p)
	missingTests := 0
	for i := slices.Index(header, "not_null"); i <= slices.Index(header, "sla"); i++ {
		column := header[i]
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
}

// countClauses counts the clauses behind a plan's checks, by their column in expected.tsv.
func countClauses(p plan) map[string]int {
	counts := map[string]int{}
	for _, check := range p.Checks {
		for _, source := range check.Sources {
			label, _, _ := strings.Cut(source, " at ")
			if column := corpusColumn(label, check.Kind); column != "" {
				counts[column]++
			}
		}
	}
	return counts
}

var (
	builtinDBTTests = []string{"not_null", "unique", "accepted_values", "relationships"}

	columnByODCSKey = map[string]string{
		"required":     "not_null",
		"primaryKey":   "primary_key",
		"relationship": "foreign_key",
		"option":       "options",
	}
)

// corpusColumn returns the column of expected.tsv that counts a clause with a label such as "unique test".
// It returns "" for a clause that is not counted.
func corpusColumn(label, checkKind string) string {
	first := strings.Fields(label)[0]
	last := label[strings.LastIndex(label, " ")+1:]
	isPrimaryKey := first == "primary_key" || first == "primaryKey"

	switch {
	case isPrimaryKey && checkKind == "not_null":
		return "" // a primary key is counted once, by its unique check
	case last == "constraint", first == "sla", first == "unique" && last != "test", first == "enum":
		return first
	case last == "rule":
		return "quality_" + first
	case last == "test" && slices.Contains(builtinDBTTests, first):
		return "test_" + first
	case last == "test":
		return "test_other"
	default:
		return columnByODCSKey[first]
	}
}
