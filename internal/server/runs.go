package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/store"
)

// runRequest is the body of POST /api/v1/runs, unless that is run_results.json itself.
type runRequest struct {
	Select     words           `json:"select"`
	RunResults json.RawMessage `json:"run_results"`
	All        bool            `json:"all"`
	Full       bool            `json:"full"`
	Wait       any             `json:"wait"`
}

func readRunRequest(r *http.Request) (asked runRequest, err error) {
	body, err := readBody(r)
	if err != nil {
		return asked, err
	}
	var dbtFile struct{ Results []struct{} }
	if json.Unmarshal(body, &dbtFile) == nil && dbtFile.Results != nil {
		asked.RunResults = body
	} else if err := decode(body, &asked); err != nil {
		return asked, err
	}
	asked.Select = append(asked.Select, r.URL.Query()["select"]...)
	asked.All = asked.All || r.URL.Query().Get("all") == "true"
	asked.Full = asked.Full || r.URL.Query().Get("full") == "true"
	return asked, nil
}

func (s *Server) queueRun(r *http.Request) (any, error) {
	asked, err := readRunRequest(r)
	if err != nil {
		return nil, err
	}
	wait, err := readWait(r, asked.Wait)
	if err != nil {
		return nil, err
	}
	request := store.Request{ID: store.NewID(), Trigger: "api", Select: asked.Select, All: asked.All, Full: asked.Full}
	selection, err := selector.Parse(asked.Select...)
	if err == nil && asked.RunResults != nil {
		request.Trigger = "build"
		request.Built, err = dbt.Built(asked.RunResults)
	}
	if err != nil {
		return nil, failure{http.StatusBadRequest, err}
	}
	picked, unmatched := s.state().Project.Pick(selection, request.Built)
	switch {
	case len(unmatched) > 0:
		return nil, fail(http.StatusUnprocessableEntity, "%s", strings.Join(unmatched, "; "))
	case len(picked) == 0:
		return nil, fail(http.StatusUnprocessableEntity, "nothing was selected: the build made nothing that has a contract")
	}
	if err := s.store.Write(r.Context(), func(tx *store.Tx) error { return tx.Queue(r.Context(), request) }); err != nil {
		return nil, err
	}
	return s.awaitRun(r.Context(), request.ID, wait)
}

// readWait reads true, false, or a length of time.
func readWait(r *http.Request, inBody any) (time.Duration, error) {
	const longest = time.Hour
	text := r.URL.Query().Get("wait")
	if inBody != nil {
		text = cmp.Or(text, fmt.Sprint(inBody))
	}
	switch wait, ok := document.ParseDuration(text); {
	case text == "true", text == "1", text == "" && r.URL.Query().Has("wait"):
		return 10 * time.Minute, nil
	case text == "", text == "false", text == "0":
		return 0, nil
	case ok && wait <= longest:
		return wait, nil
	}
	return 0, fail(http.StatusBadRequest, "wait is true, or a time of up to 1h such as 90s")
}

func (s *Server) getRun(r *http.Request) (any, error) {
	wait, err := readWait(r, nil)
	if err != nil {
		return nil, err
	}
	return s.awaitRun(r.Context(), r.PathValue("id"), wait)
}

// awaitRun looks in the store, since the run may be made by another replica.
func (s *Server) awaitRun(ctx context.Context, id string, wait time.Duration) (any, error) {
	for giveUp := time.After(wait); ; {
		if _, err := s.store.Request(ctx, id); errors.Is(err, store.ErrNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			return withStatus{http.StatusAccepted, map[string]string{"id": id, "state": "queued"}}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	finished := struct {
		State string `json:"state"`
		report.Run
	}{State: "finished"}
	var err error
	if finished.Run.Run, err = s.store.Run(ctx, id); err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	finished.Results, err = s.store.Results(ctx, id, store.ResultFilter{})
	return finished, err
}

func (s *Server) listRuns(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	runs, err := s.store.Runs(r.Context(), r.URL.Query()["contract"], limit, offset)
	return map[string]any{"runs": runs}, err
}
