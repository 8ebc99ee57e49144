package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// sqlKind runs the contract's own query. The query gives a number, or, if the clause has a Measure, the bad rows.
func sqlKind() kind {
	return kind{
		name:               contract.SQL,
		describe:           describeByTitle,
		alwaysTestedReason: onlyAQuery,
		// Anything may be in the query, so it runs alone, where it can't slow or break other checks.
		statementKey: ownStatement,
		measure:      measureSQL,
		judge:        judgeSQL,
		badRows:      func(p *Probe) string { return p.Clause.Query },
	}
}

func measureSQL(p *Probe, b *builder) reading {
	if p.Clause.Measure == "" {
		return reading{value: b.scalarQuery(p.Clause.Query)}
	}
	badRows := b.part("FROM " + subquery(p.Clause.Query, "dbt_internal_test"))
	return reading{value: badRows.measure(p.Clause.Measure)}
}

func judgeSQL(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r, threshold := p.judgeNumber(a)
	if r.Status == StatusError {
		return r, nil
	}

	countsFailures := p.Clause.Measure != ""
	if countsFailures {
		r.Failures = new(int64(*r.Value))
		r.Message = "the test counts " + plural(*r.Failures, "failure")
	}

	limitIsObvious := countsFailures && isAnyFailure(threshold)
	if r.Status.Broken() && !limitIsObvious {
		r.Message += "; it " + threshold.String()
	}
	return r, nil
}
