package dbt

import (
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// testDefaults are the test settings that are read, each with dbt's default.
var testDefaults = map[string]string{
	"enabled":   "true",
	"severity":  "ERROR",
	"where":     "",
	"warn_if":   "!= 0",
	"error_if":  "!= 0",
	"fail_calc": defaultMeasure,
	"limit":     "",
}

func (e *manifestEntry) test(pos problem.Pos) test {
	t := test{name: e.Name, singular: !e.Test.IsSet(), pos: pos, compiled: strings.TrimSpace(e.CompiledCode)}
	t.notes = readTestNotes(e.Description, e.Config)
	t.notes.tags = contract.Union(e.Tags.Words(), t.notes.tags)
	t.parentIDs = e.DependsOn.Nodes
	t.jinja.Target.Env = func(string) (string, bool, error) { return "", false, nil }
	// Every test has every setting, and tests are held until the whole manifest is read, so defaults are dropped.
	t.config = e.Config.Keep(func(entry document.Entry) bool {
		defaultValue, isRead := testDefaults[entry.Key]
		return isRead && entry.Value.IsScalar() && entry.Value.Text() != defaultValue
	})

	if t.singular {
		if len(e.DependsOn.Nodes) > 0 {
			t.resourceID = e.DependsOn.Nodes[0]
		}
		t.sourceHash = testSourceHash(e.RawCode)
		return t
	}

	kwargs := e.Test.Get("kwargs")
	t.name = strings.TrimPrefix(e.Test.Get("namespace").Word()+"."+e.Test.Get("name").Word(), ".")
	t.args = testArguments(kwargs)
	t.column = t.args.Get("column_name").Word()
	t.resourceID = e.AttachedNode
	// A source's test has no attached node, and its dependencies may start with a key's target.
	t.resourceRef, _, _ = cutReference(anyCall.FindString(kwargs.Get("model").Word()))
	return t
}
