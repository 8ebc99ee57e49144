package checks

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"github.com/contractd/contractd/internal/contract"
)

// settled returns a clause's thresholds, each with its own severity, so that twins can pool them.
func settled(clause contract.Clause) []contract.Threshold {
	thresholds := slices.Clone(clause.Thresholds)
	if len(thresholds) == 0 {
		thresholds = []contract.Threshold{contract.AnyFailure()}
	}
	for i := range thresholds {
		thresholds[i].Severity = cmp.Or(thresholds[i].Severity, clause.Severity)
	}
	return thresholds
}

func (c *Check) counts(unit contract.Unit) bool {
	return slices.ContainsFunc(c.Clause.Thresholds, func(t contract.Threshold) bool { return t.Unit == unit })
}

// measured is a check's numbers. groups and rows matter only to the thresholds that ask for them.
type measured struct {
	value        *big.Rat
	groups, rows int64
}

// verdict returns the worst status that any threshold gives, and that threshold.
func (c *Check) verdict(m measured) (Status, contract.Threshold) {
	status, worst := StatusPass, contract.Threshold{}
	for _, t := range c.Clause.Thresholds {
		n := m.value
		switch t.Unit {
		case contract.Groups:
			n = big.NewRat(m.groups, 1)
		case contract.Percent:
			// None of no rows is 0%.
			n = new(big.Rat).Mul(n, big.NewRat(100, max(1, m.rows)))
		}
		if t.BrokenBy(n) && status != StatusFail {
			status, worst = brokenAt(t.Severity), t
		}
	}
	return status, worst
}

// judgeNumber judges a row count or a query's value.
func (p *Planned) judgeNumber(r Result, value any) Result {
	var text string
	switch value := value.(type) {
	case int64:
		text = strconv.FormatInt(value, 10)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		if text = "0"; value {
			text = "1"
		}
	case nil:
		return p.Errored("the query gave NULL or no row, where a number is needed")
	}
	n, isNumber := contract.Number(text)
	if !isNumber {
		return p.Errored("the query must give one number or boolean")
	}
	asFloat, _ := n.Float64()
	status, threshold := p.verdict(measured{value: n})
	r.Status, r.Value, r.Message = status, &asFloat, "the value is "+text
	switch {
	case p.Kind == contract.RowCount:
		r.Message = count(*r.Rows, "row")
	case p.Clause.Measure != "":
		r.Failures = new(int64(asFloat))
		r.Message = "the test counts " + count(*r.Failures, "failure")
	}
	if status.Broken() && (p.Clause.Measure == "" || threshold.String() != contract.AnyFailure().String()) {
		r.Message += "; it " + threshold.String()
	}
	return r
}
