package daemon

import (
	"testing"
	"time"
)

func TestLooksAreSpacedByTheirUsualCost(t *testing.T) {
	const ms = time.Millisecond
	var pacer lookPacer
	for i, look := range []struct{ cost, wait time.Duration }{
		{900 * ms, 0},
		{10 * ms, 0},
		{12 * ms, 5000 * ms},
		{900 * ms, 5000 * ms},
		{900 * ms, 6000 * ms},
		{900 * ms, time.Minute},
	} {
		end := time.Unix(int64(i), 0)
		pacer.looked(end.Add(-look.cost), end)
		if wait := pacer.next.Sub(end); wait != look.wait {
			t.Errorf("after look %d: the wait is %v, want %v", i, wait, look.wait)
		}
	}
}
