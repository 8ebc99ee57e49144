package report

import "github.com/contractd/contractd/internal/config/problem"

// Validation is the state of the user's files.
type Validation struct {
	Valid     bool      `json:"valid"`
	Contracts int       `json:"contracts"`
	Checks    int       `json:"checks"`
	Problems  []Problem `json:"problems"`
}

// Problem is one error or warning.
type Problem struct {
	File    string       `json:"file"`
	Line    int          `json:"line"`
	Column  int          `json:"column"`
	Within  string       `json:"within,omitempty"`
	Message string       `json:"message"`
	Code    problem.Code `json:"code,omitempty"`
	Warning bool         `json:"warning"`
}

// Validation writes the verdict. The problems themselves go to stderr, as they do for every command.
func (t Text) Validation(v Validation) {
	warnings := 0
	for _, p := range v.Problems {
		if p.Warning {
			warnings++
		}
	}
	if !v.Valid {
		t.Linef("Not valid: %s, %s.", Count(len(v.Problems)-warnings, "error"), Count(warnings, "warning"))
		return
	}
	t.Linef("Valid: %s, %s, %s.", Count(v.Contracts, "contract"), Count(v.Checks, "check"), Count(warnings, "warning"))
}
