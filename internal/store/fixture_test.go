package store

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/testbed"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// fixture is an empty store.
type fixture struct {
	*testing.T
	*Store
	location string
}

func (f fixture) open() *Store {
	s, err := Open(f.Context(), f.location)
	testbed.Must(f, err)
	f.Cleanup(func() { _ = s.Close() })
	return s
}

func (f fixture) write(work func(tx *Tx) error) {
	f.Helper()
	testbed.Must(f, f.Write(f.Context(), work))
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (f fixture) saveRun(id string, at time.Time, outcomes ...checks.Outcome) Run {
	run := Run{ID: id, Trigger: "test", StartedAt: at, FinishedAt: at, Counts: checks.Count(outcomes)}
	var readings []Reading
	for place, o := range outcomes {
		readings = append(readings, Reading{Outcome: o, Place: place})
	}
	f.write(func(tx *Tx) error { return tx.SaveRun(f.Context(), run, readings) })
	return run
}

func (f fixture) enqueue(tx *Tx, channel string, event incident.Event, i *incident.Incident) {
	tx.Enqueue(channel, alert.Message{Event: event, At: noon, Incident: i})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func outcome(name string, statuses ...checks.Status) checks.Outcome {
	suite := &checks.Suite{Key: "key-" + storableText(name), Warehouse: "w", Contract: &contract.Contract{Name: name}}
	o := checks.Outcome{Suite: suite}
	for i, status := range statuses {
		o.Results = append(o.Results, checks.Result{
			Summary:  checks.Summary{ID: fmt.Sprint(name, i), Contract: name, Columns: []string{"ü"}},
			Status:   status,
			Evidence: checks.Evidence{Failures: new(int64(1) << 40), Message: "it's \x00 odd"},
		})
	}
	return o
}

func newIncident(id, key string) *incident.Incident {
	return &incident.Incident{ID: id, Subject: incident.Subject{Key: key, Contract: key}, OpenedAt: noon}
}
