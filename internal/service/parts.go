package service

import (
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/scheduler/cron"
)

// Part is the checks of a suite that share a schedule.
type Part struct {
	// Key identifies the part's due time in the store.
	Key      string
	Suite    *checks.Suite
	Schedule cron.Schedule
}

// Parts splits off the rules that have a schedule of their own. The first part has the suite's key and schedule.
func Parts(p *project.Project, suite *checks.Suite) []Part {
	// ownSchedule is empty for a check that follows its contract.
	ownSchedule := func(c checks.Check) string {
		if c.Clause.Schedule == suite.Contract.Schedule {
			return ""
		}
		return c.Clause.Schedule
	}
	onSchedule := func(text string) *checks.Suite {
		return suite.Only(func(c checks.Check) bool { return ownSchedule(c) == text })
	}
	var texts []string
	for _, check := range suite.Checks {
		texts = contract.Union(texts, []string{ownSchedule(check)})
	}

	parts := []Part{{suite.Key, suite, p.Schedules[suite.Key]}}
	if len(texts) > 1 {
		parts[0].Suite = onSchedule("")
	}
	for _, text := range texts[1:] {
		schedule, _ := cron.Parse(text, p.Config.Zone)
		parts = append(parts, Part{suite.Key + " " + text, onSchedule(text), schedule})
	}
	return parts
}
