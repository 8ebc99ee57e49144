package checks

import "github.com/contractd/contractd/internal/problem"

// Lint reports what is wrong with a suite before any catalog is read. A run goes ahead regardless, and each such check errors alone.
func (s *Suite) Lint(problems *problem.List) {
	for _, check := range s.Checks {
		if check.Fault != "" {
			problems.Errorf(check.Clause.Pos, "%s", check.Fault)
		}
	}
}
