package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config"
)

// guard keeps out what a web page in someone's browser could send, and callers without the token. The pages have a login of their own.
func (s *Server) guard(api, pages http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		cfg := s.state().Project.Config.Daemon
		isProbe := r.URL.Path == "/healthz" || r.URL.Path == "/readyz"
		switch {
		case !hostAllowed(cfg, r.Host):
			s.respond(w, r, nil, fail(http.StatusForbidden, "this Host is not ours; if it should be, add it to allowed_hosts"))
		case origins.Check(r) != nil:
			s.respond(w, r, nil, fail(http.StatusForbidden, "cross-site requests are refused"))
		case !isProbe && r.URL.Path != "/metrics" && !strings.HasPrefix(r.URL.Path, "/api/"):
			pages.ServeHTTP(w, r)
		case cfg.Token != "" && !isProbe && !cfg.Admits(r.Header.Get("Authorization")):
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.respond(w, r, nil, fail(http.StatusUnauthorized, "send the token as Authorization: Bearer TOKEN"))
		default:
			api.ServeHTTP(w, r)
		}
	})
}

// hostAllowed stops DNS rebinding. That needs a name, so on a public listener any bare address will do, as probes send.
func hostAllowed(cfg config.Daemon, header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	listening, _, _ := net.SplitHostPort(cfg.Listen)
	_, err := netip.ParseAddr(host)
	return config.IsLoopback(host) || err == nil && !config.IsLoopback(listening) ||
		host != "" && slices.ContainsFunc(append([]string{listening}, cfg.AllowedHosts...), func(allowed string) bool {
			return strings.EqualFold((&url.URL{Host: allowed}).Hostname(), host)
		})
}
