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
	nameCookie    = "contractd_name"
	sessionLength = 14 * 24 * time.Hour
)

// HasLogin reports whether the pages need one.
func (v *visit) HasLogin() bool { return v.Project.Config.Daemon.Token != "" }

// Admitted reports whether the visitor may see the pages.
func (v *visit) Admitted() bool {
	cfg := v.Project.Config.Daemon
	return auth.HasToken(cfg, v.r) || auth.IsSessionValid(cfg.Token, v.cookie(sessionCookie), v.Now)
}

func (s *Site) loggedIn(next func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if v.Admitted() {
			return next(v)
		}
		back := v.r.URL.RequestURI()
		if v.r.Method != http.MethodGet {
			back = path.Dir(v.r.URL.Path)
		}
		return s.askForToken(v, back, "")
	}
}

type loginPage struct{ Next, Complaint string }

func (s *Site) askForToken(v *visit, next, complaint string) error {
	v.Title, v.Still = "Log in", true
	v.w.Header().Set("WWW-Authenticate", "Bearer")
	return s.render(v, http.StatusUnauthorized, "login", loginPage{next, complaint})
}

func (s *Site) loginForm(v *visit) error {
	return s.loggedIn(func(v *visit) error { return v.redirect("/") })(v)
}

func (s *Site) logIn(v *visit) error {
	daemon, next := v.Project.Config.Daemon, v.r.PostForm.Get("next")
	// Only one of our own pages, or a link could send someone elsewhere after a real login.
	if target, err := url.Parse(next); err != nil || target.Host != "" || !strings.HasPrefix(next, "/") || strings.Contains(next, "//") || strings.Contains(next, `\`) {
		next = "/"
	}
	if v.HasLogin() && !daemon.Authorizes("Bearer "+strings.TrimSpace(v.r.PostForm.Get("token"))) {
		return s.askForToken(v, next, "That is not the token.")
	}
	v.setCookie(sessionCookie, auth.NewSession(daemon.Token, v.Now.Add(sessionLength)), sessionLength)
	return v.redirect(next)
}

func (s *Site) logOut(v *visit) error {
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect("/")
}

// Name is what the visitor last signed an action with.
func (v *visit) Name() string { return v.cookie(nameCookie) }

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

// setCookie is Lax, so that a link in an alert arrives logged in.
func (v *visit) setCookie(name, value string, lasts time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(lasts.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(v.r.Header.Get("Origin"), "https:"),
	})
}
