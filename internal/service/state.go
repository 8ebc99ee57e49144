package service

import (
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/scheduler/cron"
	"github.com/contractd/contractd/internal/store"
)

// State is how a contract stands. It is a check status, or one of the two below.
type State string

// The states that a contract has beside those of its results.
const (
	// Stale means that a scheduled run is overdue, so the last pass is too old to go by.
	Stale State = "stale"
	// Waiting means that the contract has not been checked as it is now written.
	Waiting State = "waiting"
)

// States lists every state, worst first.
func States() []State { return []State{"fail", "error", "warn", Stale, Waiting, "pass", "untestable"} }

// Contract is a suite with its last outcome and its open incident. It never changes once made.
type Contract struct {
	*checks.Suite
	Table    string
	Schedule cron.Schedule
	// Last is zero if the contract has never run.
	Last store.Latest
	// Open is zero if no incident is open.
	Open store.OpenIncident
	// SearchText is the contract's names, owners and tags, in lower case.
	SearchText string

	contractHash string
	// staleAt is when the last result will be too old to go by. It is zero if there is none.
	staleAt time.Time
}

func newContract(suite *checks.Suite, schedule cron.Schedule) *Contract {
	c := suite.Contract
	table := suite.Dialect.Path(c.Table).String()
	words := slices.Concat([]string{c.Name, table, c.Group}, c.Owners, c.Tags)
	return &Contract{
		Suite:        suite,
		Table:        table,
		Schedule:     schedule,
		SearchText:   strings.ToLower(strings.Join(words, " ")),
		contractHash: suite.ContractHash(),
	}
}

func (c *Contract) setLast(last store.Latest) {
	c.Last = last
	// A run may take as long as its interval, up to an hour, before it counts as missed.
	due := c.Schedule.Next(last.FinishedAt)
	interval := c.Schedule.Next(due).Sub(due)
	c.staleAt = due.Add(min(interval, time.Hour) + time.Minute)
}

// IsStale reports whether a scheduled run is overdue.
func (c *Contract) IsStale(now time.Time) bool { return !c.staleAt.IsZero() && now.After(c.staleAt) }

// Worst is the worse of the last outcome and the open incident.
func (c *Contract) Worst() checks.Status { return checks.Worse(c.Last.Status, c.Open.Worst()) }

// State is the one definition of how a contract stands. It is never better than an open incident.
// A pass stops counting once it is old, or once the contract has other checks.
func (c *Contract) State(now time.Time) State {
	isEdited := c.Last.ContractHash != "" && c.Last.ContractHash != c.contractHash
	switch {
	case c.Worst().NeedsAttention():
		return State(c.Worst())
	case c.IsStale(now):
		return Stale
	case c.Last.Status == "", isEdited:
		return Waiting
	case c.Last.Status == checks.StatusEnforced:
		return State(checks.StatusPass)
	}
	return State(c.Last.Status)
}
