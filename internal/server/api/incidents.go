package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (s *handler) listIncidents(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	if state != "open" && state != "all" {
		return nil, fail(http.StatusBadRequest, "state is open or all")
	}
	incidents, err := s.service.Incidents(r.Context(), store.IncidentFilter{Contracts: r.URL.Query()["contract"], OpenOnly: state == "open", Limit: limit, Offset: offset})
	return map[string]any{"incidents": incidents}, err
}

func (s *handler) getIncident(r *http.Request) (any, error) {
	return s.service.Incident(r.Context(), r.PathValue("id"))
}

func (s *handler) acknowledge(r *http.Request) (any, error) {
	var body service.Actor
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	body.By = cmp.Or(body.By, "api")
	return s.service.Acknowledge(r.Context(), r.PathValue("id"), body)
}

func (s *handler) listSilences(r *http.Request) (any, error) {
	silences, err := s.service.Silences(r.Context())
	return map[string]any{"silences": silences}, err
}

func (s *handler) addSilence(r *http.Request) (any, error) {
	var body struct {
		service.Actor
		Select words     `json:"select"`
		For    string    `json:"for"`
		Until  time.Time `json:"until"`
	}
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	body.By = cmp.Or(body.By, "api")
	request := service.SilenceRequest{Actor: body.Actor, Targets: body.Select, Until: body.Until}
	if length, ok := document.ParseDuration(body.For); ok && body.Until.IsZero() {
		request.For = length
	} else if body.For != "" || body.Until.IsZero() {
		return nil, fail(http.StatusBadRequest, `say when it ends with either "for", such as "2h", or "until"`)
	}
	silence, _, err := s.service.Silence(r.Context(), request)
	return withStatus{http.StatusCreated, silence}, err
}

func (s *handler) endSilence(r *http.Request) (any, error) {
	return s.service.EndSilence(r.Context(), r.PathValue("id"))
}

func (s *handler) listUndelivered(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	messages, err := s.service.Undelivered(r.Context(), limit, offset)
	return map[string]any{"messages": messages}, err
}
