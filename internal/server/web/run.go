package web

import (
	"errors"
	"fmt"

	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// webTrigger is the trigger of a run that was asked for on a page.
const webTrigger = "web"

// runContract asks for a run, and goes back to a page that follows it.
func (s *Site) runContract(v *visit) error {
	all, err := s.service.Contracts(v.r.Context())
	if err != nil {
		return err
	}
	c, err := all.Find(v.r.PathValue("key"))
	if err != nil {
		return err
	}
	runID, err := s.service.Queue(v.r.Context(), store.Request{Trigger: webTrigger, Keys: []string{c.Key}})
	if err != nil {
		return err
	}
	return v.redirect("/contracts/" + c.Key + "?run=" + runID)
}

// noteRun says how the run that the visitor asked for stands.
func (s *Site) noteRun(v *visit) error {
	id := v.r.Form.Get("run")
	if id == "" {
		return nil
	}
	run, err := s.service.AwaitRun(v.r.Context(), id, 0)
	switch {
	case errors.Is(err, service.ErrNotFound):
	case err != nil:
		return err
	case run == nil:
		v.Busy = true
		v.Notice = "Running. This page will update when the run finishes."
	default:
		finishedAt := run.FinishedAt.In(v.Now.Location()).Format("15:04:05 MST")
		v.Notice = fmt.Sprintf("Your run finished at %s: %s.", finishedAt, run.Counts)
	}
	return nil
}
