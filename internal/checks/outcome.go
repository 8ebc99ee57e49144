package checks

import (
	"slices"
	"time"
)

// Outcome is what one run found for one suite.
type Outcome struct {
	Suite *Suite
	// Results are in the order of the suite's checks.
	Results []Result
	// Table identifies the table that was read, with its database. It is empty if none was found.
	Table string
	// Schema is the one in which the table was looked for. It is empty if the catalog was not read.
	Schema string
	// Period runs from the start of the catalog's reading to the last answer.
	Period Period
	Contact
	Usage
	// Memory is for the next run. It is nil if the stored memory still stands.
	Memory *Memory
	// BudgetPeriod names the day and the limit of the warehouse's budget, if it has one.
	BudgetPeriod string
}

// Period is the time in which a reading was made. What it saw was true at some moment in between.
type Period struct {
	From, To time.Time
}

// Stage is one of the things that a run asks of a warehouse.
type Stage string

// The stages, in order.
const (
	LoginStage   Stage = "login"
	CatalogStage Stage = "catalog"
	DataStage    Stage = "data"
)

// Contact is how well the warehouse answered about one table.
type Contact struct {
	// Unreachable says why, if a stage got no answer at all. FailedStage is that stage.
	Unreachable string
	FailedStage Stage
	// AnsweredAt is when the last statement that got an answer was sent. It is zero if none did.
	AnsweredAt time.Time
}

// Status is the worst among the results.
func (o Outcome) Status() Status {
	for _, status := range Statuses() {
		if slices.ContainsFunc(o.Results, func(r Result) bool { return r.Status == status }) {
			return status
		}
	}
	return StatusUntestable
}
