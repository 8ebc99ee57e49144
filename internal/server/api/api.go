// Package api is the JSON API and the health probes.
package api

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/service"
)

//go:embed openapi.yaml
var openAPI []byte

// The largest request bodies. dbt's run_results.json holds each model's SQL.
const (
	maxBody    = 64 << 10
	maxRunBody = 64 << 20
)

type handler struct {
	service *service.Service
	log     *zap.Logger
}

// endpoint answers a request with a value for JSON, or with an error.
type endpoint func(r *http.Request) (any, error)

// endpoints are the API's routes. openapi.yaml describes each.
func (s *handler) endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /healthz":                    func(*http.Request) (any, error) { return map[string]bool{"alive": true}, nil },
		"GET /readyz":                     s.ready,
		"GET /api/v1/contracts":           s.listContracts,
		"GET /api/v1/runs":                s.listRuns,
		"POST /api/v1/runs":               s.queueRun,
		"GET /api/v1/runs/{id}":           s.getRun,
		"GET /api/v1/incidents":           s.listIncidents,
		"GET /api/v1/incidents/{id}":      s.getIncident,
		"POST /api/v1/incidents/{id}/ack": s.acknowledge,
		"GET /api/v1/silences":            s.listSilences,
		"POST /api/v1/silences":           s.addSilence,
		"DELETE /api/v1/silences/{id}":    s.endSilence,
		"GET /api/v1/undelivered":         s.listUndelivered,
	}
}

// New returns the handler of the routes in openapi.yaml. The caller has checked who is asking.
func New(svc *service.Service, metricsHandler http.Handler, log *zap.Logger) http.Handler {
	s := &handler{service: svc, log: log}
	mux := http.NewServeMux()
	for route, e := range s.endpoints() {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			limit := int64(maxBody)
			if route == "POST /api/v1/runs" {
				limit = maxRunBody
			}
			r.Body = http.MaxBytesReader(w, r.Body, limit)
			if r.ContentLength > limit {
				s.respond(w, r, nil, &http.MaxBytesError{Limit: limit})
				return
			}
			answer, err := e(r)
			s.respond(w, r, answer, err)
		})
	}
	mux.Handle("GET /metrics", metricsHandler)
	mux.HandleFunc("GET /api/v1/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI)
	})
	return mux
}

// failure is an error with its HTTP status.
type failure struct {
	status int
	error
}

func fail(status int, format string, args ...any) error {
	return failure{status, fmt.Errorf(format, args...)}
}

// withStatus is an answer whose status isn't 200.
type withStatus struct {
	status int
	body   any
}

func (s *handler) respond(w http.ResponseWriter, r *http.Request, answer any, err error) {
	if err != nil {
		known := s.explain(r, err)
		WriteError(w, known.status, known)
		return
	}
	if special, ok := answer.(withStatus); ok {
		writeJSON(w, special.status, special.body)
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

// WriteError answers with an error in the API's form.
func WriteError(w http.ResponseWriter, status int, err error) {
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, answer any) {
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "30")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *handler) explain(r *http.Request, err error) failure {
	if known, ok := errors.AsType[failure](err); ok {
		return known
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return failure{http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over the limit of %d KB", tooLarge.Limit>>10)}
	}
	switch _, refused := errors.AsType[service.InvalidRequest](err); {
	case refused:
		return failure{http.StatusUnprocessableEntity, err}
	case errors.Is(err, service.ErrNotFound):
		return failure{http.StatusNotFound, err}
	case errors.Is(err, service.ErrQueueFull):
		return failure{http.StatusTooManyRequests, err}
	case r.Context().Err() != nil:
		return failure{http.StatusServiceUnavailable, errors.New("the daemon is stopping")}
	}
	s.log.Error("cannot answer a request", zap.String("route", r.Pattern), zap.String("error", s.service.Status().Project.Config.Redact(err.Error())))
	return failure{http.StatusServiceUnavailable, errors.New("the store is not answering; the daemon's log says why")}
}

// ready is true of a standby too, which serves the whole API.
func (s *handler) ready(r *http.Request) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	state := s.service.Status()
	return map[string]bool{"ready": true, "leader": state.Leading, "config_ok": state.LoadError == ""}, s.service.Ping(ctx)
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return document.AsUTF8(body)
}

// decode reads JSON strictly, since a misspelt field would quietly change what is asked. No body is an empty object.
func decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return fail(http.StatusBadRequest, "the body is not what /api/v1/openapi.yaml describes: %v", err)
	}
	return nil
}

func decodeBody(r *http.Request, into any) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	return decode(body, into)
}

// words is a JSON list of strings, or one string.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}

// page reads limit and offset from the query.
func page(r *http.Request) (limit, offset int, err error) {
	const mostPerPage = 1000
	limit, limitErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "100"))
	offset, offsetErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("offset"), "0"))
	if limitErr != nil || offsetErr != nil || limit < 1 || limit > mostPerPage || offset < 0 {
		return 0, 0, fail(http.StatusBadRequest, "limit is from 1 to %d, and offset from 0", mostPerPage)
	}
	return limit, offset, nil
}
