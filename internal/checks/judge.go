package checks

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// TrustedKeyBroken is the caveat on a failure that the optimizer takes to be impossible.
const TrustedKeyBroken = "the optimizer trusts this key, so other queries on the table may now be wrong"

// Judge turns a statement's answer into results, and into further probes where it settles nothing.
func (s Statement) Judge(row warehouse.Answer, now time.Time) (results []Result, again []*Probe) {
	for i, p := range s.Probes {
		a := &answer{row: row, reading: s.readings[i]}
		if len(row.Values()) != s.width {
			results = append(results, p.Errored(fmt.Sprintf("the warehouse answered with %d values, not %d", len(row.Values()), s.width)))
			continue
		}
		result, next := p.judge(a, now)
		switch {
		case a.err != nil:
			result = p.Errored(a.err.Error())
		case next != nil:
			again = append(again, next)
			continue
		case result.Status.Broken():
			result.Query = p.suite.Dialect.Indent(p.badRows())
		}
		if p.window != nil && p.Kind != contract.Fresh && result.Status != StatusError {
			result.Window = p.window
			result.Message += "; covers only " + p.window.String()
		}
		result.QueryID, result.Caveats = row.ID, p.caveats(result.Status, row)
		result.Message = strings.Join(append([]string{result.Message}, result.Caveats...), "; ")
		results = append(results, result)
	}
	return results, again
}

func (p *Planned) caveats(status Status, row warehouse.Answer) []string {
	caveats := contract.Union(p.own.table.Caveats, row.Caveats)
	if p.own.table.DatabaseMismatch != "" {
		caveats = append(caveats, p.own.table.DatabaseMismatch)
	}
	if p.parent.table != nil {
		for _, caveat := range p.parent.table.Caveats {
			caveats = append(caveats, "on "+p.parent.table.Path.String()+", "+caveat)
		}
	}
	if status.Broken() && slices.ContainsFunc(p.own.table.Constraints, func(c warehouse.Constraint) bool { return c.Trusted && p.promisesSameAs(c) }) {
		caveats = append(caveats, TrustedKeyBroken)
	}
	return caveats
}

// answer reads one probe's numbers, and remembers if one was unreadable: that must never count as zero.
type answer struct {
	reading
	row warehouse.Answer
	err error
}

func (a *answer) count(place *slot) *int64 {
	if place == nil {
		return nil
	}
	n, ok := warehouse.Count(a.row.Values()[place.index])
	if !ok {
		a.err = errors.New("the warehouse's answer holds no count")
	}
	return &n
}

func (p *Probe) judge(a *answer, now time.Time) (Result, *Probe) {
	r := Result{Summary: p.Summary, Evidence: Evidence{Rows: a.count(a.rows), Failures: a.count(a.failures), RepeatedKeys: a.count(a.repeated)}}
	switch {
	case p.Kind == contract.Fresh:
		return p.judgeFreshness(r, a, now)
	case a.value != nil:
		return p.judgeNumber(r, a.row.Values()[a.value.index]), nil
	case p.screenedRows != nil:
		r.Rows = p.screenedRows
	case a.distinct != nil:
		// Hashes can collide, so a shortfall proves nothing: only the exact count may fail a key.
		if *a.count(a.distinct) != *a.count(a.complete) {
			return r, &Probe{Planned: p.Planned, screenedRows: r.Rows}
		}
		r.Failures, r.RepeatedKeys = new(int64), new(int64)
	}
	groups := cmp.Or(r.RepeatedKeys, a.count(a.badValues), r.Failures)
	status, threshold := p.verdict(measured{value: big.NewRat(*r.Failures, 1), groups: *groups, rows: *r.Rows})
	r.Status, r.Message = status, p.finding(r)
	if a.badValues != nil {
		r.Message += ", with " + count(*groups, "distinct value")
	}
	switch {
	case status.Broken() && threshold.String() != contract.AnyFailure().String():
		r.Message += "; that " + threshold.String()
	case status.Broken():
	case *r.Failures > 0:
		r.Message += ", which the contract allows"
	case *r.Rows == 0:
		r.Message = "passed on zero rows"
	default:
		r.Message = count(*r.Rows, "row") + " checked"
	}
	return r, nil
}

func (p *Planned) finding(r Result) string {
	share := humanize.Comma(*r.Failures) + " of " + count(*r.Rows, "row")
	switch p.Kind {
	case contract.AcceptedValues:
		return "a value that isn't listed in " + share
	case contract.NotNull:
		return "NULL in " + share
	case contract.Unique:
		return fmt.Sprintf("%s: %s among %s", count(*r.RepeatedKeys, "repeated key"), count(*r.Failures, "surplus row"), humanize.Comma(*r.Rows))
	case contract.ForeignKey:
		return "no parent for " + share
	}
	return "false for " + share
}
