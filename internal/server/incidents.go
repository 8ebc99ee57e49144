package server

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (s *Server) listIncidents(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	if state != "open" && state != "all" {
		return nil, fail(http.StatusBadRequest, "state is open or all")
	}
	incidents, err := s.store.Incidents(r.Context(), store.IncidentFilter{Contracts: r.URL.Query()["contract"], OpenOnly: state == "open", Limit: limit, Offset: offset})
	return map[string]any{"incidents": incidents}, err
}

func (s *Server) getIncident(r *http.Request) (any, error) {
	inc, err := s.store.Incident(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, fmt.Errorf("incident %s: %w", r.PathValue("id"), err)
	}
	return inc, nil
}

// remark is who is acting, and why.
type remark struct {
	By      string `json:"by"`
	Comment string `json:"comment"`
}

func (s *Server) acknowledge(r *http.Request) (any, error) {
	var body remark
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	return service.Acknowledge(r.Context(), s.store, r.PathValue("id"), incident.Acknowledgement{At: time.Now().UTC(), By: cmp.Or(body.By, "api"), Comment: body.Comment})
}

func (s *Server) listSilences(r *http.Request) (any, error) {
	silences, err := s.store.Silences(r.Context(), time.Now())
	return map[string]any{"silences": silences}, err
}

func (s *Server) addSilence(r *http.Request) (any, error) {
	var body struct {
		remark
		Select words     `json:"select"`
		For    string    `json:"for"`
		Until  time.Time `json:"until"`
	}
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	silence := incident.Silence{CreatedAt: time.Now().UTC(), Until: body.Until.UTC(), By: cmp.Or(body.By, "api"), Comment: body.Comment}
	if length, ok := document.ParseDuration(body.For); ok && body.Until.IsZero() {
		silence.Until = silence.CreatedAt.Add(length)
	} else if body.For != "" || body.Until.IsZero() {
		return nil, fail(http.StatusBadRequest, `say when it ends with either "for", such as "2h", or "until"`)
	}
	silence, _, err := service.Silence(r.Context(), s.store, body.Select, silence)
	return withStatus{http.StatusCreated, silence}, err
}

func (s *Server) endSilence(r *http.Request) (any, error) {
	return service.EndSilence(r.Context(), s.store, r.PathValue("id"), time.Now().UTC())
}

func (s *Server) listUndelivered(r *http.Request) (any, error) {
	limit, offset, err := page(r)
	if err != nil {
		return nil, err
	}
	messages, err := s.store.Undelivered(r.Context(), limit, offset)
	return map[string]any{"messages": messages}, err
}
