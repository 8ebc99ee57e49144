package diff_test

import (
	"slices"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
)

func TestRebuilds(t *testing.T) {
	// Each model of a → b → c → d reads the one before.
	chain := func(sqlOfA, ephemeral string) []diff.Item {
		models := []*contract.Contract{model("a", sqlOfA)}
		for i, name := range []string{"b", "c", "d"} {
			models = append(models, addReader(models[i], name, "select 1"))
		}
		for _, m := range models {
			if m.Name == ephemeral {
				m.Materialization = "ephemeral"
				m.NoTableReason = "it is ephemeral"
			}
		}
		return setOf(models...).Items
	}

	for _, test := range []struct {
		name      string
		sqlOfA    string
		ephemeral string
		want      []string
	}{
		{"no change", "select 1", "", nil},
		{"a changed model and its child", "select 2", "", []string{"a", "b"}},
		{"an ephemeral child is looked past", "select 2", "b", []string{"a", "c"}},
		{"a changed ephemeral model changes its child's SQL", "select 2", "a", []string{"b", "c"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			old := chain("select 1", test.ephemeral)
			var got []string
			for _, rebuilt := range diff.Rebuilds(old, chain(test.sqlOfA, test.ephemeral)) {
				got = append(got, rebuilt.New.Name)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
