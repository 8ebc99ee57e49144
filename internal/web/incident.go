package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/document"
	"github.com/contractd/contractd/internal/oncall"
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
	found, err := s.store.Incidents(v.r.Context(), store.IncidentFilter{OpenOnly: page.OpenOnly, Limit: incidentsPerPage + 1, Offset: offset})
	if err != nil {
		return err
	}
	page.Incidents = found[:min(len(found), incidentsPerPage)]
	page.Pager = v.pager("page", offset, incidentsPerPage, len(page.Incidents), len(found) > incidentsPerPage)
	v.Title, v.Section = "Incidents", "incidents"
	return s.render(v, http.StatusOK, "incidents", page)
}

type incidentPage struct {
	store.Incident
	Findings  []alert.Finding
	Pager     pager
	Consumers consumers
	// Listed means that its contract is still in the files.
	Listed, CanRun bool
	Silences       []alert.Silence
	// Earlier counts the events and messages that are left out.
	Earlier int
}

func (s *Site) incident(v *visit) (err error) {
	if err := s.noteRun(v); err != nil {
		return err
	}
	var page incidentPage
	if page.Incident, err = s.store.Incident(v.r.Context(), v.r.PathValue("id")); err != nil {
		return err
	}
	page.Findings, page.Pager = paged(v, "page", findingsPerPage, page.Checks)
	page.Consumers, page.Earlier = fewConsumers(page.Downstream), max(0, len(page.Events)-mostEvents)+max(0, len(page.Messages)-mostEvents)
	page.Events, page.Messages = newestFirst(page.Events), newestFirst(page.Messages)
	_, page.Listed = v.Project.Schedules[page.Key]
	page.CanRun = page.Listed || page.Key == alert.WarehouseKey(page.Warehouse)
	silences, err := s.store.Silences(v.r.Context(), v.Now)
	if err != nil {
		return err
	}
	page.Silences = slices.DeleteFunc(silences, func(one alert.Silence) bool { return alert.SilencedUntil([]alert.Silence{one}, page.Subject).IsZero() })
	v.Title, v.Section = page.Headline(), "incidents"
	return s.render(v, http.StatusOK, "incident", page)
}

func newestFirst[T any](items []T) []T {
	slices.Reverse(items)
	return items[:min(len(items), mostEvents)]
}

// signature is who is acting, which the browser remembers for next time, and why.
func (v *visit) signature() (by, comment string) {
	if by = alert.Cut(strings.TrimSpace(v.r.PostForm.Get("by")), 100); by != "" {
		v.setCookie(nameCookie, by, 365*24*time.Hour)
	}
	return cmp.Or(by, "someone on the web page"), strings.TrimSpace(v.r.PostForm.Get("comment"))
}

func (s *Site) acknowledge(v *visit) error {
	ack := alert.Acknowledgement{At: v.Now.UTC()}
	ack.By, ack.Comment = v.signature()
	incident, err := oncall.Acknowledge(v.r.Context(), s.store, v.r.PathValue("id"), ack)
	if err != nil {
		return err
	}
	return v.redirect("/incidents/" + incident.ID)
}

func (s *Site) silence(v *visit) error {
	incident, err := s.store.Incident(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	length, ok := document.ParseDuration(v.r.PostForm.Get("for"))
	if !ok {
		return refusal{errors.New("choose how long the silence lasts")}
	}
	silence := alert.Silence{CreatedAt: v.Now.UTC(), Until: v.Now.UTC().Add(length)}
	silence.By, silence.Comment = v.signature()
	if _, _, err := oncall.Silence(v.r.Context(), s.store, []string{incident.ID}, silence); err != nil {
		return err
	}
	return v.redirect("/incidents/" + incident.ID)
}

func (s *Site) unsilence(v *visit) error {
	incident, err := s.store.Incident(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	// One that has just run out needs no ending.
	if _, err := oncall.EndSilence(v.r.Context(), s.store, v.r.PostForm.Get("silence"), v.Now.UTC()); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return v.redirect("/incidents/" + incident.ID)
}

// runIncident checks the incident's contract again. For a warehouse, any one of its contracts shows whether it answers.
func (s *Site) runIncident(v *visit) error {
	incident, err := s.store.Incident(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	for _, suite := range v.Project.Suites {
		if suite.Key == incident.Key || alert.WarehouseKey(suite.Warehouse) == incident.Key {
			return s.queue(v, store.Request{Keys: []string{suite.Key}}, "/incidents/"+incident.ID)
		}
	}
	return refusal{errors.New("this incident has no contract to run")}
}
