package web

import (
	"fmt"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/store"
)

// stripLength is the number of runs in a strip.
const stripLength = 24

// strip shows recent runs as bars, oldest first.
type strip struct {
	Label string
	// Paths has one SVG path for each status, which draws all the bars of that status.
	Paths map[checks.Status]string
}

func newStrip(newestFirst []store.Outcome) strip {
	const barSpacing = 6
	paths := map[checks.Status]string{}
	tally := checks.Tally{}
	for i, outcome := range newestFirst {
		left := 1 + barSpacing*(stripLength-1-i)
		paths[outcome.Status] += fmt.Sprintf("M%d 21v-%dh4v%[2]dz", left, barHeight(outcome.Status))
		tally[outcome.Status]++
	}
	return strip{Label: fmt.Sprintf("The last %d runs: %s", len(newestFirst), tally), Paths: paths}
}

// barHeight differs by status, so that no status is shown by colour alone.
func barHeight(status checks.Status) int {
	switch status {
	case checks.StatusFail:
		return 20
	case checks.StatusError:
		return 16
	case checks.StatusWarn:
		return 12
	}
	return 6
}
