package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

const (
	incidentsPerPage = 8
	findingsPerPage  = 20
	mostEvents       = 50
)

type incidentsPage struct {
	Incidents []store.Incident
	OpenOnly  bool
	Pager     pager
}

func (s *Site) incidents(v *visit) error {
	page, offset := incidentsPage{OpenOnly: v.r.Form.Get("state") == "open"}, v.offset("page", incidentsPerPage)
	found, err := s.service.Incidents(v.r.Context(), store.IncidentFilter{OpenOnly: page.OpenOnly, WorstFirst: page.OpenOnly, Limit: incidentsPerPage + 1, Offset: offset})
	if err != nil {
		return err
	}
	if len(found) == 0 && offset > 0 {
		return v.redirect("/incidents?state=" + url.QueryEscape(v.r.Form.Get("state")))
	}
	page.Incidents = found[:min(len(found), incidentsPerPage)]
	page.Pager = v.pager("page", offset, incidentsPerPage, len(page.Incidents), len(found) > incidentsPerPage)
	v.Title, v.Section = "Incidents", "incidents"
	return s.render(v, http.StatusOK, "incidents", page)
}

type incidentPage struct {
	store.Incident
	Findings  []incident.Finding
	Pager     pager
	Consumers consumers
	// Listed means that its contract is still in the files.
	Listed    bool
	Unchecked []string
	Silences  []incident.Silence
	// Earlier counts the events and messages that are left out.
	Earlier int
}

func (s *Site) incident(v *visit) (err error) {
	if err := s.noteRun(v); err != nil {
		return err
	}
	var page incidentPage
	if page.Incident, err = s.service.Incident(v.r.Context(), v.r.PathValue("id")); err != nil {
		return err
	}
	page.Findings, page.Pager = paged(v, "page", findingsPerPage, page.Checks)
	page.Consumers, page.Earlier = fewConsumers(page.Downstream), max(0, len(page.Events)-mostEvents)+max(0, len(page.Messages)-mostEvents)
	page.Events, page.Messages = newestFirst(page.Events), newestFirst(page.Messages)
	_, page.Listed = v.Project.Schedules[page.Key]
	if page.Unchecked, err = s.service.BlockedBy(v.r.Context(), page.Incident); err != nil {
		return err
	}
	if page.Silences, err = s.service.SilencesOn(v.r.Context(), page.Subject); err != nil {
		return err
	}
	v.Title, v.Section = page.Headline(), "incidents"
	return s.render(v, http.StatusOK, "incident", page)
}

func newestFirst[T any](items []T) []T {
	slices.Reverse(items)
	return items[:min(len(items), mostEvents)]
}

// actor is who is acting, which the browser remembers for next time, and why.
func (v *visit) actor() service.Actor {
	by := alert.Truncate(strings.TrimSpace(v.r.PostForm.Get("by")), 100)
	if by != "" {
		v.setCookie(nameCookie, by, 365*24*time.Hour)
	}
	return service.Actor{By: cmp.Or(by, "someone on the web page"), Comment: strings.TrimSpace(v.r.PostForm.Get("comment"))}
}

func (s *Site) acknowledge(v *visit) error {
	inc, err := s.service.Acknowledge(v.r.Context(), v.r.PathValue("id"), v.actor())
	if err != nil {
		return err
	}
	return v.redirect("/incidents/" + inc.ID)
}

func (s *Site) silence(v *visit) error {
	inc, err := s.service.Incident(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	length, ok := document.ParseDuration(v.r.PostForm.Get("for"))
	if !ok {
		return service.Invalidf("choose how long the silence lasts")
	}
	request := service.SilenceRequest{Actor: v.actor(), Targets: []string{inc.ID}, For: length}
	if _, _, err := s.service.Silence(v.r.Context(), request); err != nil {
		return err
	}
	return v.redirect("/incidents/" + inc.ID)
}

// unsilence ends a silence, and goes back to the page that showed it. One that has just run out needs no ending.
func (s *Site) unsilence(v *visit) error {
	if _, err := s.service.EndSilence(v.r.Context(), v.r.PostForm.Get("silence")); err != nil && !errors.Is(err, service.ErrNotFound) {
		return err
	}
	return v.redirect(path.Dir(v.Path()))
}

// runIncident checks the incident's contract again, or those that it is holding up.
func (s *Site) runIncident(v *visit) error {
	inc, err := s.service.Incident(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	runID, err := s.service.QueueForIncident(v.r.Context(), inc, webTrigger)
	if err != nil {
		return err
	}
	return v.redirect("/incidents/" + inc.ID + "?run=" + runID)
}
