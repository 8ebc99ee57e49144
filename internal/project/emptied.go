package project

import (
	"bytes"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// contractSections are the top-level keys that hold contracts, in ODCS and in dbt.
var contractSections = []string{"schema", "models", "sources", "seeds", "snapshots"}

// reportIfBroken reports a file that no longer yields a contract, unless the file says that this is meant.
func reportIfBroken(path string, problems *problem.List) {
	data, isRead := document.ReadFile(path, document.MaxJSONSize, problems)
	pos := problem.Pos{File: path}
	if !isRead {
		return
	}
	if len(bytes.TrimSpace(data)) == 0 {
		problems.Errorf(pos, "%s is empty; restore it, or delete it to drop its contracts", path)
		return
	}

	remedy := "check that it is whole and its keys are spelt right. " +
		"To drop them, delete it, or write schema: [], models: [], or data_tests: [] on a model that stays"
	if len(data) <= document.MaxYAMLSize {
		file, isParsed := document.ParseYAML(path, data, problems)
		misspelt := misspeltSection(file)
		switch {
		case !isParsed:
			return
		case misspelt != nil:
			pos = misspelt.Pos
			remedy = "change " + misspelt.Key + " to " + problem.Closest(misspelt.Key, contractSections)
		case hasEmptyList(file, contractSections...), dbt.IsProperties(file) && dropsPromises(file):
			return
		}
	}
	problems.Errorf(pos, "this file held contracts, and now yields none; %s", remedy)
}

// misspeltSection returns a top-level list whose key is nearly that of a section, or nil.
func misspeltSection(file *document.Value) *document.Entry {
	for _, entry := range entriesOf(file) {
		isNear := !entry.IsOneOf(contractSections...) && problem.Closest(entry.Key, contractSections) != ""
		if isNear && entry.Value.IsList() {
			return &entry
		}
	}
	return nil
}

// dropsPromises reports whether something at or below v is switched off, or has an empty list of tests or constraints.
func dropsPromises(v *document.Value) bool {
	if v.IsList() {
		return slices.ContainsFunc(v.Items(), dropsPromises)
	}
	if hasEmptyList(v, "data_tests", "tests", "constraints") {
		return true
	}
	return slices.ContainsFunc(entriesOf(v), func(entry document.Entry) bool {
		isSwitch := entry.IsOneOf("enabled", "enforced") && entry.Value.IsScalar()
		return isSwitch && !strings.HasPrefix("true", strings.ToLower(entry.Value.Text())) || dropsPromises(entry.Value)
	})
}

func hasEmptyList(v *document.Value, keys ...string) bool {
	return slices.ContainsFunc(entriesOf(v), func(entry document.Entry) bool {
		return entry.IsOneOf(keys...) && entry.Value.IsList() && len(entry.Value.Items()) == 0
	})
}

// entriesOf is Entries, with no error for a value that isn't a mapping.
func entriesOf(v *document.Value) []document.Entry {
	if !v.IsMapping() {
		return nil
	}
	return v.Entries()
}
