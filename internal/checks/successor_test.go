package checks

import (
	"slices"
	"testing"

	"github.com/contractd/contractd/internal/contract"
)

// A store of format 5 doesn't say which checks a contract had. While the test is doubtful, its incident stays open.
func TestAnUpgradeThatMakesATestUntestableLeavesItDoubtful(t *testing.T) {
	before := newFixture(unique("a")).suite()
	after := newFixture(contract.Clause{
		Kind:             contract.Other,
		Origin:           contract.FromDBTTest,
		Identity:         "unique a",
		UntestableReason: "p has its own test_unique macro",
	}).suite()

	later := Period{From: testNow.Add(1e9), To: testNow.Add(2e9)}
	outcome := Outcome{Suite: after, Period: later, Results: []Result{
		{Summary: after.Checks[0].Summary, Status: StatusPass, Period: later},
		{Summary: after.Checks[1].Summary, Status: StatusUntestable, Period: later},
	}}
	for _, idsHash := range []string{before.CheckIDsHash(), ""} {
		stored := LatestFromStatus(after, StatusFail, testNow, idsHash)
		_, accepted := stored.Apply(outcome, Reader{IsDaemon: true, Alerts: true}, later.To)
		if want := []string{after.Checks[1].ID}; !slices.Equal(accepted.Doubtful, want) {
			t.Errorf("with the hash %q: got %q, want %q", idsHash, accepted.Doubtful, want)
		}
	}
}

func TestATestKeepsItsIDWhereOnlyItsReadingWasCorrected(t *testing.T) {
	for _, released := range []contract.Clause{unique("a", "b"), acceptedValues()} {
		corrected := released
		corrected.Origin = contract.FromDBTTest
		corrected.NullIsValue = true
		if released.Rule != nil {
			rule := *released.Rule
			rule.Quoted = []string{"open", "None"}
			corrected.Rule = &rule
		}
		if newFixture(corrected).planned().ID != newFixture(released).planned().ID {
			t.Errorf("the id of %s has changed", released.Kind)
		}
	}
}
