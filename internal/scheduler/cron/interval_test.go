package cron

import (
	"testing"
	"time"
)

func TestIntervals(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"@every 1d":        24 * time.Hour,
		"@every 1W":        7 * 24 * time.Hour,
		"@every 1d12h":     36 * time.Hour,
		"@every 2 days":    48 * time.Hour,
		"@every 24h":       24 * time.Hour,
		"@every .5h":       30 * time.Minute,
		"@every 2000000us": 2 * time.Second,
	} {
		s, err := Parse(text, time.UTC)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		first := s.Next(time.Unix(1e9, 0))
		if got := s.Next(first).Sub(first); got != want || s.String() != text {
			t.Errorf("%s: got %s as %q", text, got, s)
		}
	}
	for _, text := range []string{"@every 0d", "@every -1d", "@every 1y", "@every 999999w", "@every"} {
		if _, err := Parse(text, time.UTC); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
