package service

import (
	"slices"

	"github.com/contractd/contractd/internal/checks"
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

// Parts splits a suite by schedule, however each is spelled. The first part has the suite's key and schedule.
// A check that has two schedules is in two parts.
func Parts(p *project.Project, suite *checks.Suite) []Part {
	parts := []Part{{Key: suite.Key, Suite: suite, Schedule: p.Schedules[suite.Key]}}
	// placeOf has the index of each spelling's part. An empty text stands for the contract's schedule.
	placeOf := map[string]int{"": 0}
	for _, check := range suite.Checks {
		for _, text := range check.Schedules {
			if _, isPlaced := placeOf[text]; isPlaced {
				continue
			}
			schedule, _ := cron.Parse(text, p.Config.Zone)
			isSame := func(part Part) bool { return part.Schedule.String() == schedule.String() }
			place := slices.IndexFunc(parts, isSame)
			if place < 0 {
				place = len(parts)
				parts = append(parts, Part{Key: suite.Key + " " + text, Schedule: schedule})
			}
			placeOf[text] = place
		}
	}
	if len(parts) == 1 {
		return parts
	}

	for i := range parts {
		isOfPart := func(text string) bool { return placeOf[text] == i }
		parts[i].Suite = suite.Only(func(c checks.Check) bool { return slices.ContainsFunc(c.Schedules, isOfPart) })
	}
	return slices.DeleteFunc(parts, func(part Part) bool { return part.Suite == nil })
}
