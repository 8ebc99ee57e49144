package checks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

func TestLintOfNotNullOnArray(t *testing.T) {
	for spelling, wantWarning := range map[string]bool{
		"ARRAY<STRING>":           true,
		"array <struct<a int64>>": true,
		"array":                   false,
		"text[]":                  false,
		"struct<a array<int64>>":  false,
	} {
		c := &contract.Contract{
			Columns: []contract.Column{{Name: contract.Name{Text: "tags"}, Type: spelling}},
			Clauses: []contract.Clause{{Kind: contract.NotNull, Columns: []contract.Name{{Text: "TAGS"}}}},
		}
		problems := &problem.List{}
		LintContract(c, time.Now(), problems)
		got := fmt.Sprint(problems.All())
		if strings.Contains(got, "ARRAY_LENGTH(tags)") != wantWarning {
			t.Errorf("%s: got %s", spelling, got)
		}
	}
}
