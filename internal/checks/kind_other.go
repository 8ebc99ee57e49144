package checks

import "github.com/contractd/contractd/internal/contract"

// otherKind is a promise that contractd cannot test, such as prose. The clause's Untestable says why.
func otherKind() kind {
	return kind{
		name:     contract.Other,
		describe: describeOther,
	}
}

func describeOther(clause contract.Clause) string {
	if columns := columnList(clause); columns != "" && clause.Expression != "" {
		return withDetail(clause.Kind, columns+": "+clause.Expression)
	}
	return describeByTitle(clause)
}
