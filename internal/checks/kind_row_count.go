package checks

import (
	"time"

	"github.com/contractd/contractd/internal/contract"
)

// rowCountKind holds the number of rows to the clause's thresholds.
func rowCountKind() kind {
	return kind{
		name:               contract.RowCount,
		describe:           describeByKind,
		alwaysTestedReason: onlyAQuery,
		measure:            measureRowCount,
		judge:              judgeRowCount,
		badRows:            rowCountQuery,
	}
}

func measureRowCount(p *Probe, b *builder) reading {
	rows := b.scan(p).rows()
	return reading{rows: rows, value: rows}
}

func judgeRowCount(p *Probe, a *answer, _ time.Time) (Result, *Probe) {
	r, threshold := p.judgeNumber(a)
	if r.Status == StatusError {
		return r, nil
	}

	r.Message = plural(*r.Rows, "row")
	if r.Status.Broken() {
		r.Message += "; it " + threshold.String()
	}
	return r, nil
}

func rowCountQuery(p *Probe) string { return "SELECT COUNT(*)\n" + p.own.from(p.scope()) }
