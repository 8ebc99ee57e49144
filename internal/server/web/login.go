package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "contractd_session"
	nameCookie    = "contractd_name"
	sessionLength = 14 * 24 * time.Hour
)

// session is an expiry time, signed with the token. So any replica can check it, and a new token ends them all.
func session(token string, expires int64) string {
	text := strconv.FormatInt(expires, 10)
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("contractd session until " + text))
	return text + "." + hex.EncodeToString(mac.Sum(nil))
}

// HasLogin reports whether the pages need one.
func (v *visit) HasLogin() bool { return v.Project.Config.Daemon.Token != "" }

// Admitted reports whether the visitor may see the pages.
func (v *visit) Admitted() bool {
	token := v.Project.Config.Daemon.Token
	text, _, _ := strings.Cut(v.cookie(sessionCookie), ".")
	expires, _ := strconv.ParseInt(text, 10, 64)
	return token == "" || v.Project.Config.Daemon.Admits(v.r.Header.Get("Authorization")) ||
		expires > v.Now.Unix() && hmac.Equal([]byte(v.cookie(sessionCookie)), []byte(session(token, expires)))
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
	if v.HasLogin() && !daemon.Admits("Bearer "+strings.TrimSpace(v.r.PostForm.Get("token"))) {
		return s.askForToken(v, next, "That is not the token.")
	}
	v.setCookie(sessionCookie, session(daemon.Token, v.Now.Add(sessionLength).Unix()), sessionLength)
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
