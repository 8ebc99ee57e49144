package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// acceptedValuesKind counts the rows whose value is not in a list.
func acceptedValuesKind() kind {
	return kind{
		name:        contract.AcceptedValues,
		mergeLimits: mergeNullIsValue,
		windowed:    true,
		violation:   unlistedViolation,
		measure:     measureBadValues,
		judge:       judgeAcceptedValues,
		sampled:     true,
	}
}

// mergeNullIsValue keeps the stricter reading of NULL.
func mergeNullIsValue(clause *contract.Clause, duplicate contract.Clause) {
	clause.NullIsValue = clause.NullIsValue || duplicate.NullIsValue
}

func unlistedViolation(p *Probe) string {
	if p.Clause.NullIsValue {
		return "(" + p.own.values[0] + " IS NULL OR " + conditionViolation(p) + ")"
	}
	return conditionViolation(p)
}

// measureBadValues counts the bad rows. It also counts their distinct values, if a threshold needs that number.
func measureBadValues(p *Probe, b *builder) reading {
	r := measureViolations(p, b)
	if p.Clause.Rule != nil && p.hasThresholdIn(contract.Groups) {
		r.badValues = b.scan(p).countDistinct(caseWhen(p.violation(), p.own.values[0]))
	}
	return r
}

func judgeAcceptedValues(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	if p.Clause.NullIsValue {
		return judgeBadValues(p, a, "NULL or a value that isn't listed in "), nil
	}
	return judgeBadValues(p, a, "a value that isn't listed in "), nil
}

// judgeBadValues judges what measureBadValues counts. opening stands before the number of bad rows in the message.
func judgeBadValues(p *Probe, a *answer, opening string) Result {
	r := p.resultWithCounts(a)
	groups := *r.Failures
	finding := opening + failedShare(r)
	if a.badValues != nil {
		groups = *a.count(a.badValues)
		finding += ", with " + plural(groups, "distinct value")
	}
	return p.judgeFailures(r, groups, finding)
}
