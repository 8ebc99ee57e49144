package runner

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
)

const (
	// tablesPerPiece is how many contracts' tables are described together.
	tablesPerPiece = 200
	// maxFailures is how many readings in a row may fail before the rest of the run's catalog is given up.
	// Finding one table at fault in a piece takes nine.
	maxFailures = 12
	// timeoutWeight is how many failures a time-out counts for, since each holds up the run.
	timeoutWeight = 6
)

// piece is some suites with their share of the catalog, or with the error that kept it from being read.
type piece struct {
	suites  []*checks.Suite
	catalog checks.Catalog
	period  checks.Period
	err     error
	// stage is where err came from.
	stage checks.Stage
}

// catalogReader reads one run's catalog.
type catalogReader struct {
	session *Session
	now     func() time.Time
	// failures counts those since the last reading that worked, and lastFailure is the latest.
	failures    int
	lastFailure piece
}

// read describes some suites' tables. After a failure it tries each half, as one table may be the cause.
func (c *catalogReader) read(ctx context.Context, suites []*checks.Suite) []piece {
	if c.failures >= maxFailures {
		givenUp := c.lastFailure
		givenUp.suites = suites
		return []piece{givenUp}
	}

	p := piece{suites: suites, stage: checks.CatalogStage, period: checks.Period{From: c.now()}}
	p.catalog, p.err = c.session.Describe(ctx, checks.Requests(suites))
	p.period.To = c.now()
	if p.err == nil {
		c.failures = 0
		return []piece{p}
	}

	c.lastFailure = p
	if IsTimeout(p.err) {
		c.failures += timeoutWeight
		return []piece{p}
	}
	c.failures++
	if len(suites) == 1 || ctx.Err() != nil {
		return []piece{p}
	}
	half := len(suites) / 2
	return append(c.read(ctx, suites[:half]), c.read(ctx, suites[half:])...)
}

// inTableOrder sorts a copy of some suites, so that a piece has few schemas, and names that begin alike.
func inTableOrder(suites []*checks.Suite) []*checks.Suite {
	return slices.SortedStableFunc(slices.Values(suites), func(a, b *checks.Suite) int {
		return strings.Compare(a.Checks[0].Table, b.Checks[0].Table)
	})
}
