package report

import (
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// History writes the runs, then each incident's timeline.
func (t Text) History(h service.History) {
	if len(h.Runs) == 0 {
		t.Linef("No runs yet. Start one with contractd run, or contractd serve.")
		return
	}
	var rows [][]any
	for _, run := range h.Runs {
		var troubled []string
		for _, finding := range run.Findings {
			troubled = contract.Union(troubled, []string{finding.Contract})
		}
		rows = append(rows, []any{run.ID, clock(run.StartedAt), trigger(run.Run), run.FinishedAt.Sub(run.StartedAt).Round(time.Millisecond), run.Cost, saved(run.Usage), run.Counts, few(troubled)})
	}
	t.table([]string{"Run", "Started", "Trigger", "Took", "Cost", "Saved", "Results", "Needs attention"}, rows)
	if len(h.Incidents) == 0 {
		return
	}
	rows = nil
	var last string
	for _, incident := range h.Incidents {
		for _, event := range incident.Events {
			rows = append(rows, []any{once(&last, incident.ID), clock(event.At), incident.Title(), state(event.Event), sentTo(incident, event), event.Detail})
		}
	}
	t.Linef("")
	t.table([]string{"Incident", "When", "About", "Event", "Sent to", "Detail"}, rows)
}

// sentTo lists the channels that an event was for, with the state of any message that hasn't arrived.
func sentTo(incident store.Incident, event store.Event) string {
	var channels []string
	for _, message := range incident.Messages {
		if !message.CreatedAt.Equal(event.At) {
			continue
		}
		if channels = append(channels, message.Channel); message.State != store.Delivered {
			channels[len(channels)-1] += " (" + strings.TrimSuffix(message.State+": "+message.Error, ": ") + ")"
		}
	}
	if len(channels) == 0 {
		return "-"
	}
	return strings.Join(channels, ", ")
}

func few(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(slices.Clone(names[:most]), "and "+Count(len(names)-most, "other"))
	}
	return strings.Join(names, ", ")
}

func trigger(run store.Run) string {
	if run.Missed > 0 {
		return run.Trigger + ", after " + Count(run.Missed, "missed slot")
	}
	return run.Trigger
}

func saved(usage checks.Usage) string {
	if usage.Reused == 0 {
		return "-"
	}
	return usage.Saved.String()
}
