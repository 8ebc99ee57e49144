package web

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/server/auth"
)

const (
	sessionCookie = "contractd_session"
	sessionLength = 14 * 24 * time.Hour
)

type loginPage struct {
	// Next is where to go after logging in.
	Next  string
	Error string
}

// HasLogin reports whether the pages need a login.
func (v *visit) HasLogin() bool { return v.Project.Config.Daemon.Token != "" }

// IsAuthorized reports whether the visitor may see the pages.
func (v *visit) IsAuthorized() bool {
	cfg := v.Project.Config.Daemon
	return auth.HasToken(cfg, v.r) || auth.IsSessionValid(cfg.Token, v.cookie(sessionCookie), v.Now)
}

func (s *Site) requireLogin(handler pageHandler) pageHandler {
	return func(v *visit) error {
		if v.IsAuthorized() {
			return handler(v)
		}

		next := v.r.URL.RequestURI()
		if v.r.Method != http.MethodGet {
			// A form posts to a path one level below the form's page.
			next = path.Dir(v.r.URL.Path)
		}
		return s.askForToken(v, loginPage{Next: next})
	}
}

func (s *Site) askForToken(v *visit, page loginPage) error {
	v.Title = "Log in"
	v.NoRefresh = true
	v.w.Header().Set("WWW-Authenticate", "Bearer")
	return s.render(v, http.StatusUnauthorized, "login", page)
}

// showLogin asks for the token, or sends a visitor who is logged in to the overview.
func (s *Site) showLogin(v *visit) error {
	goToOverview := func(v *visit) error { return v.redirect("/") }
	return s.requireLogin(goToOverview)(v)
}

func (s *Site) logIn(v *visit) error {
	// Without this check, a link could send someone to another site after a real login.
	next := v.r.PostForm.Get("next")
	if !isLocalPath(next) {
		next = "/"
	}

	cfg := v.Project.Config.Daemon
	token := strings.TrimSpace(v.r.PostForm.Get("token"))
	if v.HasLogin() && !cfg.Authorizes("Bearer "+token) {
		return s.askForToken(v, loginPage{Next: next, Error: "That is not the token."})
	}

	session := auth.NewSession(cfg.Token, v.Now.Add(sessionLength))
	v.setCookie(sessionCookie, session, sessionLength)
	return v.redirect(next)
}

// isLocalPath reports whether a redirect to the address stays on this site.
func isLocalPath(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host != "" {
		return false
	}
	mayNameHost := strings.Contains(address, "//") || strings.Contains(address, `\`)
	return strings.HasPrefix(address, "/") && !mayNameHost
}

func (s *Site) logOut(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect("/")
}
