package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// acceptedValuesKind counts the rows whose value is not in a list.
func acceptedValuesKind() kind {
	return kind{
		name:     contract.AcceptedValues,
		windowed: true,
		measure:  measureAcceptedValues,
		judge:    judgeAcceptedValues,
		sampled:  true,
	}
}

// measureAcceptedValues also counts the distinct bad values, but only if a threshold needs that number.
func measureAcceptedValues(p *Probe, b *builder) reading {
	r := measureViolations(p, b)
	if p.hasThresholdIn(contract.Groups) {
		r.badValues = b.scan(p).countDistinct(caseWhen(p.violation(), p.own.values[0]))
	}
	return r
}

func judgeAcceptedValues(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r := p.resultWithCounts(a)
	groups := *r.Failures
	finding := "a value that isn't listed in " + failedShare(r)
	if a.badValues != nil {
		groups = *a.count(a.badValues)
		finding += ", with " + plural(groups, "distinct value")
	}
	return p.judgeFailures(r, groups, finding), nil
}
