package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/store"
)

// Revised compares the contracts with those last seen, and tells the owners of whatever a breaking change reaches.
// shapes become the ones last seen in the same transaction, so a change is told once, even if it came with a restart.
func (d Recorder) Revised(ctx context.Context, tx *store.Tx, current diff.Set, shapes []diff.Shape, at time.Time) ([]diff.Change, error) {
	old, err := tx.SwapShapes(ctx, shapes)
	if err != nil || old == nil {
		return nil, err
	}
	breaking := slices.DeleteFunc(diff.Diff(old, current, at), func(c diff.Change) bool { return !c.Breaking })
	byChannel := map[string][]diff.Change{}
	for _, c := range breaking {
		for _, to := range d.destinations(c) {
			byChannel[to] = append(byChannel[to], c)
		}
	}
	for _, to := range slices.Sorted(maps.Keys(byChannel)) {
		if err := tx.Enqueue(ctx, to, alert.Message{Event: alert.Changed, At: at.UTC(), Changes: byChannel[to]}); err != nil {
			return nil, err
		}
	}
	return breaking, nil
}

// destinations routes a change as a warning to each consumer. There is nothing for a pager to resolve, so the default stands in for one.
func (d Recorder) destinations(c diff.Change) (all []string) {
	withoutPagers := func(to []string) []string {
		return slices.DeleteFunc(slices.Clone(to), func(name string) bool { return slices.Contains(d.Pagers, name) })
	}
	for _, consumer := range c.Affected {
		about := &incident.Incident{Severity: contract.Warn, Subject: incident.Subject{Contract: consumer.Name, Warehouse: c.Warehouse, Owners: consumer.Owners, Group: consumer.Group, Tags: consumer.Tags}}
		to := withoutPagers(d.Router.Destinations(about))
		if len(to) == 0 {
			to = withoutPagers(incident.Router{Default: d.Router.Default}.Destinations(about))
		}
		all = contract.Union(all, to)
	}
	return all
}
