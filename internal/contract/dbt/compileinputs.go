package dbt

import "strings"

// compileInputs is the set of things, besides source and names, that Jinja can write into compiled SQL.
type compileInputs uint8

const (
	// columnsInput is the tables' columns.
	columnsInput compileInputs = 1 << iota
	// varsInput is the project's vars.
	varsInput
	// momentInput is the time or a query's answer, either of which is out of date after the next load.
	momentInput
)

var callsThatRead = map[compileInputs][]string{
	columnsInput: {"get_columns_in_", "get_relation", "load_relation"},
	varsInput:    {"var("},
	momentInput:  {"run_query", "load_result", "run_started_at", "modules.datetime", "invocation_id"},
}

// inputsOf goes by the words in some Jinja, and so may find a call that never runs.
func inputsOf(code string) (inputs compileInputs) {
	for input, calls := range callsThatRead {
		for _, call := range calls {
			if strings.Contains(code, call) {
				inputs |= input
			}
		}
	}
	return inputs
}
