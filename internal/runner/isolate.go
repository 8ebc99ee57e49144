package runner

import (
	"context"
	"slices"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/warehouse"
)

// One bad check must not take the others in its statement down, and finding it must not cost much.

const (
	// minProbesToTestInput is the size of statement from which testing the input can be cheaper than halving.
	minProbesToTestInput = 6
	// minProbesPerInputTest is how many probes must read the same columns for a test of those to be worth sending.
	minProbesPerInputTest = 2
)

// retryFunc sends the probes of a failed statement again, in smaller statements.
type retryFunc func(ctx context.Context, failed checks.Statement)

// mayAffectOnlySomeProbes reports whether some of a failed statement's probes might work without the others.
func mayAffectOnlySomeProbes(err error) bool {
	if err == nil {
		return false
	}
	cause := warehouse.CauseOf(err)
	return cause == warehouse.Rejected || cause == warehouse.Denied
}

// isolateFault finds the probes that made a statement fail. Where each statement has a minimum bill,
// free dry runs find them and the rest stay together.
func (t *tableRun) isolateFault(ctx context.Context, failed checks.Statement, retry retryFunc) {
	accepted := t.filterByDryRun(ctx, failed)
	if len(accepted) < len(failed.Probes) {
		t.start(ctx, checks.Compile(accepted), retry)
		return
	}
	retry(ctx, failed)
}

// filterByDryRun returns the probes that a dry run has nothing against, and records the others' errors.
func (t *tableRun) filterByDryRun(ctx context.Context, statement checks.Statement) []*checks.Probe {
	sentAt := t.now()
	_, err := t.session.dryRun(ctx, statement.SQL)
	if !mayAffectOnlySomeProbes(err) {
		return statement.Probes
	}
	if len(statement.Probes) == 1 {
		t.recordError(statement.Probes, reply{err: err, period: checks.Period{From: sentAt, To: t.now()}})
		return nil
	}

	var accepted []*checks.Probe
	for _, half := range statement.Split() {
		accepted = append(accepted, t.filterByDryRun(ctx, half)...)
	}
	return accepted
}

func (t *tableRun) retryInHalves(ctx context.Context, failed checks.Statement) {
	t.start(ctx, failed.Split(), t.retryInHalves)
}

// retryByInput first asks whether the table itself can be read. If it can't, halving would try every check in vain.
func (t *tableRun) retryByInput(ctx context.Context, failed checks.Statement) {
	if scopes := failed.SplitByPruning(); len(scopes) > 1 {
		// One test of all their input would have no WHERE, and be billed for every partition.
		t.start(ctx, scopes, t.retryByInput)
		return
	}
	if len(failed.Probes) < minProbesToTestInput || t.query(ctx, failed.ReadsAnyInput(), failed.Session).err == nil {
		t.retryInHalves(ctx, failed)
		return
	}

	left := slices.Clone(failed.Probes)
	for _, test := range failed.InputTests(minProbesPerInputTest) {
		if !slices.Contains(left, test.Probes[0]) {
			continue
		}
		if reply := t.query(ctx, test.SQL, failed.Session); mayAffectOnlySomeProbes(reply.err) {
			t.recordError(test.Probes, reply)
			left = slices.DeleteFunc(left, func(p *checks.Probe) bool { return slices.Contains(test.Probes, p) })
		}
	}

	if len(left) == len(failed.Probes) {
		t.retryInHalves(ctx, failed)
		return
	}
	t.start(ctx, checks.Compile(left), t.retryInHalves)
}
