package service

import (
	"context"
	"errors"
	"time"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/store"
)

// recallTimeout bounds the wait for a store that is only asked for what earlier manifests said.
const recallTimeout = 30 * time.Second

// RecallFrom returns a reader of what earlier manifests said, from a config's store. It creates no store.
func RecallFrom(cfg *config.Config) func() (contract.Memory, error) {
	return func() (contract.Memory, error) {
		ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
		defer cancel()
		s, err := OpenIfExists(ctx, &project.Project{Config: cfg})
		if err != nil {
			return nil, errors.New(cfg.Redact(err.Error()))
		}
		defer s.Close()
		return s.Recall()
	}
}

// Recall reads what earlier manifests said.
func (s *Service) Recall() (contract.Memory, error) {
	if s.store == nil {
		return contract.Memory{}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	memory, err := s.store.DBTMemory(ctx)
	if err != nil {
		return nil, errors.New(s.project().Config.Redact(err.Error()))
	}
	return memory, nil
}

// remember stores what the project's manifests say that later ones may not.
func (s *Service) remember(ctx context.Context) error {
	memory := s.project().Memory
	if len(memory) == 0 {
		return nil
	}
	return s.store.Write(ctx, func(tx *store.Tx) error { return tx.SaveDBTMemory(ctx, memory, time.Now()) })
}
