package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract/dbt"
	"github.com/contractd/contractd/internal/service"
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

func (s *handler) queueRun(r *http.Request) (any, error) {
	asked, err := readRunRequest(r)
	if err != nil {
		return nil, err
	}
	wait, err := readWait(r, asked.Wait)
	if err != nil {
		return nil, err
	}
	request := store.Request{Trigger: "api", Select: asked.Select, All: asked.All, Full: asked.Full}
	_, err = selector.Parse(asked.Select...)
	if err == nil && asked.RunResults != nil {
		request.Trigger = "build"
		request.Built, err = dbt.BuiltTables(asked.RunResults)
	}
	if err != nil {
		return nil, failure{http.StatusBadRequest, err}
	}
	id, err := s.service.QueueSelection(r.Context(), request)
	if err != nil {
		return nil, err
	}
	return s.awaitRun(r.Context(), id, wait)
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

func (s *handler) getRun(r *http.Request) (any, error) {
	wait, err := readWait(r, nil)
	if err != nil {
		return nil, err
	}
	return s.awaitRun(r.Context(), r.PathValue("id"), wait)
}

func (s *handler) awaitRun(ctx context.Context, id string, wait time.Duration) (any, error) {
	run, err := s.service.AwaitRun(ctx, id, wait)
	if err != nil {
		return nil, err
	}
	if run == nil {
		return withStatus{http.StatusAccepted, map[string]string{"id": id, "state": "queued"}}, nil
	}
	detail, err := s.service.RunDetail(ctx, id, nil)
	return finishedRun{"finished", detail}, err
}

type finishedRun struct {
	State string `json:"state"`
	service.RunDetail
}

func (s *handler) listRuns(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	runs, err := s.service.Runs(r.Context(), r.URL.Query()["contract"], limit, offset)
	return map[string]any{"runs": runs}, err
}
