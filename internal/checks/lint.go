package checks

import "github.com/contractd/contractd/internal/problem"

// Lint reports what is wrong with a suite before any catalog is read. A run goes ahead regardless, and each such check errors alone.
func (s *Suite) Lint(problems *problem.List) {
	for _, column := range s.Contract.Columns {
		if warn := s.Dialect.TypeWarning; warn != nil && column.Type != "" {
			if warning := warn(s.Dialect.ParseType(column.Type)); warning != "" {
				problems.Warnf(column.Pos, "column %s: %s", column.Name.Text, warning)
			}
		}
	}
	for _, check := range s.Checks {
		if check.Fault != "" {
			problems.Errorf(check.Clause.Pos, "%s", check.Fault)
		}
	}
}
