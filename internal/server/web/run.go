package web

import (
	"errors"
	"fmt"

	"github.com/contractd/contractd/internal/store"
)

func (s *Site) runContract(v *visit) error {
	e, _, err := s.entry(v)
	if err != nil {
		return err
	}
	return s.queue(v, store.Request{Keys: []string{e.Key}}, "/contracts/"+e.Key)
}

// queue asks for a run, and goes back to a page that follows it.
func (s *Site) queue(v *visit, request store.Request, back string) error {
	request.ID, request.Trigger = store.NewID(), "web"
	if err := s.store.Write(v.r.Context(), func(tx *store.Tx) error { return tx.Queue(v.r.Context(), request) }); err != nil {
		return err
	}
	return v.redirect(back + "?run=" + request.ID)
}

// noteRun says how the run that the visitor asked for stands.
func (s *Site) noteRun(v *visit) error {
	id := v.r.Form.Get("run")
	if id == "" {
		return nil
	}
	if _, err := s.store.Request(v.r.Context(), id); !errors.Is(err, store.ErrNotFound) {
		if err == nil {
			v.Busy, v.Notice = true, "Running. This page will update when the run finishes."
		}
		return err
	}
	run, err := s.store.Run(v.r.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	v.Notice = fmt.Sprintf("Your run finished at %s: %s.", run.FinishedAt.In(v.Now.Location()).Format("15:04:05 MST"), run.Counts)
	return err
}
