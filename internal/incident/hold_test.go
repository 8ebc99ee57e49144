package incident

import (
	"slices"
	"testing"
	"time"
)

func TestRetestTimes(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	cases := []struct {
		name        string
		retestAfter time.Duration
		buildLasts  time.Duration
		wantMinutes []float64
	}{
		{"turned off", 0, time.Hour, nil},
		{"no build in sight", time.Minute, -time.Hour, []float64{1}},
		{"a short build", time.Minute, 3 * time.Minute, []float64{1, 2, 4}},
		{"a build that never ends", time.Minute, 24 * time.Hour, []float64{1, 2, 4, 8, 16, 32, 60}},
		{"a wait longer than any build's", 2 * time.Hour, 24 * time.Hour, []float64{120}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			hold := Hold{c.retestAfter, func() time.Time { return start.Add(c.buildLasts) }}
			var minutes []float64
			for at := hold.retestAt(start, start, start); !at.IsZero(); at = hold.retestAt(start, at, at) {
				minutes = append(minutes, at.Sub(start).Minutes())
			}
			if !slices.Equal(minutes, c.wantMinutes) {
				t.Errorf("retests after %v minutes, want %v", minutes, c.wantMinutes)
			}
		})
	}
}
