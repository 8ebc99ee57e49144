package web

import (
	"cmp"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/service"
)

const (
	nameCookie       = "contractd_name"
	nameCookieMaxAge = 365 * 24 * time.Hour
)

// Name returns the name that the visitor last gave with an action.
func (v *visit) Name() string { return v.cookie(nameCookie) }

// readActor reads the form's name and comment, and saves the name in a cookie for the next form.
func (v *visit) readActor() service.Actor {
	const maxNameLength = 100
	name := alert.Truncate(strings.TrimSpace(v.r.PostForm.Get("by")), maxNameLength)
	if name != "" {
		v.setCookie(nameCookie, name, nameCookieMaxAge)
	}

	return service.Actor{
		By:      cmp.Or(name, "someone on the web page"),
		Comment: strings.TrimSpace(v.r.PostForm.Get("comment")),
	}
}

func (s *Site) acknowledge(v *visit) error {
	inc, err := s.service.Acknowledge(v.r.Context(), v.r.PathValue("id"), v.readActor())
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

	request := service.SilenceRequest{Actor: v.readActor(), Targets: []string{inc.ID}, For: length}
	if _, _, err := s.service.Silence(v.r.Context(), request); err != nil {
		return err
	}
	return v.redirect("/incidents/" + inc.ID)
}

// unsilence ends a silence, and redirects to the page that showed the silence.
func (s *Site) unsilence(v *visit) error {
	_, err := s.service.EndSilence(v.r.Context(), v.r.PostForm.Get("silence"))
	// A silence that has just expired is not found, and needs no ending.
	if err != nil && !errors.Is(err, service.ErrNotFound) {
		return err
	}
	return v.redirect(path.Dir(v.Path()))
}
