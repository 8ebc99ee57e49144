package scheduler

import (
	"slices"
	"testing"
)

func TestARunWaitsOnlyForOlderRunsOfItsTables(t *testing.T) {
	var q Queue
	wantStarted := func(want ...string) {
		t.Helper()
		if got := q.Start(); !slices.Equal(got, want) {
			t.Fatalf("started %v, want %v", got, want)
		}
	}
	q.Add("first", []string{"a"})
	q.Add("both", []string{"a", "b"})
	q.Add("last", []string{"b"})
	q.Add("apart", []string{"c"})
	wantStarted("first", "apart")
	wantStarted()
	q.Done("first")
	wantStarted("both")
	q.Done("both")
	wantStarted("last")
}
