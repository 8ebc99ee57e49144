// Package web is the daemon's pages: Go templates and inline SVG, with nothing fetched from outside.
package web

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/service"
)

//go:embed templates static
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Site serves the pages.
type Site struct {
	service   *service.Service
	log       *zap.Logger
	mux       *http.ServeMux
	templates map[string]*template.Template
}

// New returns the pages of a daemon.
func New(svc *service.Service, log *zap.Logger) *Site {
	s := &Site{service: svc, log: log, mux: http.NewServeMux(), templates: map[string]*template.Template{}}
	for _, name := range []string{"overview", "contract", "incident", "incidents", "coverage", "login", "problem"} {
		s.templates[name] = parse("layout", name)
	}
	for route, handle := range map[string]func(*visit) error{
		"GET /{$}":                        s.overview,
		"GET /contracts/{key}":            s.contract,
		"POST /contracts/{key}/run":       s.runContract,
		"POST /contracts/{key}/unsilence": s.unsilence,
		"GET /incidents":                  s.incidents,
		"GET /incidents/{id}":             s.incident,
		"POST /incidents/{id}/ack":        s.acknowledge,
		"POST /incidents/{id}/silence":    s.silence,
		"POST /incidents/{id}/unsilence":  s.unsilence,
		"POST /incidents/{id}/run":        s.runIncident,
		"GET /coverage":                   s.showCoverage,
		"GET /coverage/report":            s.downloadCoverage,
		"POST /logout":                    s.logOut,
		"/":                               func(*visit) error { return service.ErrNotFound },
	} {
		s.handle(route, s.loggedIn(handle))
	}
	s.handle("GET /login", s.loginForm)
	s.handle("POST /login", s.logIn)
	s.mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return s
}

// parse reads templates that are part of the program, and so are known to parse.
func parse(frame, page string) *template.Template {
	return template.Must(template.New(frame+".html").Funcs(functions()).ParseFS(files, "templates/"+frame+".html", "templates/parts.html", "templates/"+page+".html"))
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const largestForm = 16 << 10
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	s.mux.ServeHTTP(w, r)
}

// visit is one request, and what every page shows.
type visit struct {
	service.Status
	w http.ResponseWriter
	r *http.Request

	Now time.Time
	// Section is the item of the menu that the page is under.
	Title, Section string
	// Busy makes the page refresh sooner, and Still not at all.
	Busy, Still bool
	Notice      string
	Page        any
}

func (s *Site) handle(route string, handle func(*visit) error) {
	s.mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Status: s.service.Status(), w: w, r: r}
		v.Now = time.Now().In(v.Project.Config.Zone)
		err := r.ParseForm()
		if err != nil {
			err = service.Invalidf("the form is too large, or is not valid")
		} else {
			err = handle(v)
		}
		if err != nil {
			s.explain(v, err)
		}
	})
}

func (s *Site) explain(v *visit, err error) {
	_, refused := errors.AsType[service.InvalidRequest](err)
	status, title, detail := http.StatusServiceUnavailable, "The store is not answering", "Nothing can be shown or checked until it does. The daemon's log says why."
	switch {
	case errors.Is(err, service.ErrNotFound):
		status, title, detail = http.StatusNotFound, "Not found", "There is no such page. A contract may have been removed, or an old incident pruned."
	case refused, errors.Is(err, service.ErrQueueFull):
		status, title, detail = http.StatusUnprocessableEntity, "That could not be done", err.Error()
	case v.r.Context().Err() == nil:
		s.log.Error("cannot show a page", zap.String("route", v.r.Pattern), zap.String("error", v.Project.Config.Redact(err.Error())))
	}
	v.Title, v.Still = title, v.r.Method != http.MethodGet || status == http.StatusNotFound
	if err := s.render(v, status, "problem", detail); err != nil {
		http.Error(v.w, title, status)
	}
}

// render writes nothing unless the whole page can be made.
func (s *Site) render(v *visit, status int, name string, page any) error {
	var body bytes.Buffer
	v.Page = page
	if err := s.templates[name].Execute(&body, v); err != nil {
		return fmt.Errorf("the %s page: %w", name, err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w)
	return nil
}

// Path is the page's own.
func (v *visit) Path() string { return v.r.URL.EscapedPath() }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}
