package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/checks"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// Queue asks the leader for a run, and returns the run's id. A request with no id is given one.
func (s *Service) Queue(ctx context.Context, request store.Request) (string, error) {
	request.ID = cmp.Or(request.ID, store.NewID())
	return request.ID, s.store.Write(ctx, func(tx *store.Tx) error { return tx.Queue(ctx, request) })
}

// QueueSelection is Queue that first refuses a request whose selection or build takes no contract.
func (s *Service) QueueSelection(ctx context.Context, request store.Request) (string, error) {
	selection, err := selector.Parse(request.Select...)
	if err != nil {
		return "", InvalidRequest{err}
	}
	picked, unmatched := Select(s.project(), selection, request.Built)
	switch {
	case len(unmatched) > 0:
		return "", Invalidf("%s", strings.Join(unmatched, "; "))
	case len(picked) == 0:
		return "", Invalidf("nothing was selected: the build made nothing that has a contract")
	}
	return s.Queue(ctx, request)
}

// QueueForIncident asks for a run of an incident's contract, or of the contracts that the incident keeps unchecked.
func (s *Service) QueueForIncident(ctx context.Context, inc store.Incident, trigger string) (string, error) {
	keys, err := s.BlockedBy(ctx, inc)
	if err != nil {
		return "", err
	}
	if _, listed := s.project().Schedules[inc.Key]; listed {
		keys = []string{inc.Key}
	}
	if keys == nil {
		return "", Invalidf("this incident has no contract to run")
	}
	return s.Queue(ctx, store.Request{Trigger: trigger, Keys: keys})
}

// SuitesOf returns what a queued request takes of a project.
// The request was checked when it was queued. If it now takes nothing, its run says so.
func SuitesOf(p *project.Project, request store.Request) []*checks.Suite {
	selection, err := selector.Parse(request.Select...)
	if err != nil {
		return nil
	}
	suites, _ := Select(p, selection, request.Built)
	if request.Keys == nil {
		return suites
	}
	keys := slices.Sorted(slices.Values(request.Keys))
	return slices.DeleteFunc(suites, func(s *checks.Suite) bool {
		_, isWanted := slices.BinarySearch(keys, s.Key)
		return !isWanted
	})
}

// AwaitRun waits up to maxWait for a run that is queued or under way, and returns nil if it is still to finish.
// It looks in the store, since another replica may make the run.
func (s *Service) AwaitRun(ctx context.Context, id string, maxWait time.Duration) (*store.Run, error) {
	giveUp := time.After(maxWait)
	for {
		run, err := s.finishedRun(ctx, id)
		if run != nil || err != nil {
			return run, err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// finishedRun returns nil for a run that is queued or under way.
func (s *Service) finishedRun(ctx context.Context, id string) (*store.Run, error) {
	_, err := s.store.Request(ctx, id)
	if !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	run, err := s.store.Run(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	if run.IsUnderWay() {
		return nil, nil
	}
	return &run, nil
}
