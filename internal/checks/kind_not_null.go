package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// notNullKind counts the rows in which a column is NULL.
func notNullKind() kind {
	return kind{
		name:      contract.NotNull,
		windowed:  true,
		violation: nullViolation,
		judge:     judgeNotNull,
		sampled:   true,
	}
}

func nullViolation(p *Probe) string {
	value := p.own.values[0]
	isNested := p.own.container != p.own.alias
	if p.Clause.IfParentPresent && isNested {
		return and(value+" IS NULL", p.own.container+" IS NOT NULL")
	}
	if isNull := p.suite.Dialect.IsNull; isNull != nil {
		return isNull(value, p.own.table)
	}
	return value + " IS NULL"
}

func judgeNotNull(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r := p.resultWithCounts(a)
	return p.judgeFailures(r, *r.Failures, "NULL in "+failedShare(r)), nil
}
