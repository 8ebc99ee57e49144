package dbt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// dbt run and dbt parse rewrite the manifest without the tests' compiled SQL. So that SQL is remembered, and used for
// as long as everything that it was compiled from is the same.

// Recall gives a project a source of earlier memory, which is asked only if a test has no compiled SQL.
// settingsEditedAt is when dbt_project.yml was last saved, if that is known. Call it before Contracts.
func (p *Project) Recall(recall func() contract.Memory, settingsEditedAt time.Time) {
	for i := range p.tests {
		t := &p.tests[i]
		if t.compiled != "" {
			continue
		}
		earlier := recall()
		if len(earlier) == 0 {
			return
		}
		if item, isKnown := earlier[p.memoryKey(*t)]; isKnown && p.stillHolds(item, *t, settingsEditedAt) {
			t.compiled = item.SQL
			p.recalled[t.uniqueID] = item
		}
	}
}

func (p *Project) stillHolds(item contract.Remembered, t test, settingsEditedAt time.Time) bool {
	// Compiling finds the macros that parsing does, and those that are only called then.
	isNew := func(macro string) bool { return !slices.Contains(item.Macros, macro) }
	hash, inputs := p.compiledFrom(t, item.Macros)
	varsMayDiffer := inputs&varsInput != 0 && settingsEditedAt.After(item.WrittenAt)
	return hash == item.InputsHash && !varsMayDiffer && !slices.ContainsFunc(p.hashes[t.uniqueID].calls, isNew)
}

// remember adds a test's compiled SQL to the project's memory, if the test's clause runs that.
func (p *Project) remember(t test, clause *contract.Clause) {
	if clause.Query == "" || t.compiled == "" || t.uniqueID == "" || p.readsDeferredTable(t) {
		return
	}

	if item, wasRecalled := p.recalled[t.uniqueID]; wasRecalled {
		clause.Label += " (as compiled " + compiledWhen(item) + ")"
		p.Memory[p.memoryKey(t)] = item
		return
	}

	macros := p.hashes[t.uniqueID].calls
	if hash, inputs := p.compiledFrom(t, macros); inputs&momentInput == 0 {
		item := contract.Remembered{WrittenAt: p.WrittenAt, SQL: t.compiled, Macros: macros, InputsHash: hash}
		p.Memory[p.memoryKey(t)] = item
	}
}

func compiledWhen(item contract.Remembered) string {
	if item.WrittenAt.IsZero() {
		return "earlier"
	}
	return "on " + item.WrittenAt.Format(time.DateOnly)
}

// memoryKey covers a test's source and the names of its tables. A generic test's id has a digest of its arguments.
func (p *Project) memoryKey(t test) string {
	parts := []string{p.Adapter, t.uniqueID, p.hashes[t.uniqueID].own}
	return "test " + digest(strings.Join(p.appendTables(parts, t.parentIDs, map[string]bool{}), "\n"))
}

// appendTables adds what dbt writes for a reference to each of some resources.
func (p *Project) appendTables(parts, ids []string, seen map[string]bool) []string {
	for _, id := range slices.Sorted(slices.Values(ids)) {
		n := p.byID[id]
		if n == nil || seen[id] {
			continue
		}
		seen[id] = true
		parts = append(parts, fmt.Sprint(id, n.contract.Table))
		if n.contract.Materialization == "ephemeral" {
			// Its SQL is pasted into the test's.
			parts = p.appendTables(append(parts, n.contract.Node.SourceHash), n.parentIDs, seen)
		}
	}
	return parts
}

// compiledFrom returns a digest of the macros that a test calls, at any depth, and what else goes into its SQL.
func (p *Project) compiledFrom(t test, macros []string) (hash string, inputs compileInputs) {
	hash, inputs = p.hashes.ofMacros(macros)
	inputs |= p.hashes[t.uniqueID].inputs | inputsOf(t.title())
	if inputs&columnsInput == 0 {
		return hash, inputs
	}

	// An edit to a model can change its columns.
	for _, id := range slices.Sorted(slices.Values(t.parentIDs)) {
		if n := p.byID[id]; n != nil {
			hash = digest(hash + n.contract.Node.SourceHash)
		}
	}
	return hash, inputs
}
