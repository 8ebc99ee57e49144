package config

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/contractd/contractd/internal/alert/channel"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/selector"
	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/scheduler/cron"
)

// Daemon is the keys that only serve uses.
type Daemon struct {
	Listen       string
	Token        string
	AllowedHosts []string
	// PublicURL is where people reach the pages, with no slash at its end.
	PublicURL string
	// Retention is zero to keep everything.
	Retention time.Duration
	// Lease is how long a silent leader keeps the lead.
	Lease          time.Duration
	Heartbeat      string
	HeartbeatEvery time.Duration
	// RunResults are the run_results.json files to watch.
	RunResults []string
	Audits     []Audit
}

// Admits reports whether an Authorization header holds the token.
func (d Daemon) Admits(authorization string) bool {
	scheme, given, _ := strings.Cut(authorization, " ")
	// Digests have one length, so the comparison's time says nothing about the token's.
	want, got := sha256.Sum256([]byte(d.Token)), sha256.Sum256([]byte(given))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(want[:], got[:]) == 1
}

// Audit is a full check of a selection, with a summary sent whatever it finds.
type Audit struct {
	Name     string
	Select   selector.Selector
	Schedule cron.Schedule
	To       []string
}

// IsLoopback reports whether a host name or address means this machine alone.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (c *Config) readStore(v *document.Value) {
	c.Store = v.Word()
	switch {
	case strings.HasPrefix(c.Store, "postgres://"), strings.HasPrefix(c.Store, "postgresql://"):
		if address, err := url.Parse(c.Store); err == nil {
			password, _ := address.User.Password()
			c.addSecret(cmp.Or(password, address.Query().Get("password")))
		}
	case strings.Contains(c.Store, "://"), strings.Contains(c.Store, "password="):
		v.Errorf("store is the path of an SQLite file, or a postgres:// URL")
	default:
		c.Store = c.resolve(cmp.Or(c.Store, "contractd.db"))
	}
}

func (c *Config) readDaemon(root *document.Value) {
	listen, token, heartbeat := root.Get("listen"), root.Get("token"), root.Get("heartbeat")
	d := Daemon{
		Listen:         cmp.Or(listen.Word(), "127.0.0.1:8080"),
		Token:          token.Word(),
		AllowedHosts:   root.Get("allowed_hosts").Words(),
		Retention:      durationOrNever(root.Get("retention"), 90*24*time.Hour),
		Lease:          max(2*time.Second, root.Get("lease").Duration(15*time.Second)),
		HeartbeatEvery: time.Minute,
	}
	c.addSecret(d.Token)
	host, port, err := net.SplitHostPort(d.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		listen.Errorf("%q is not a host and port; write it like 127.0.0.1:8080", listen.Written())
	} else if !IsLoopback(host) && d.Token == "" && !token.HasUnset() {
		listen.Errorf("listening beyond this machine needs a token; add token: ${CONTRACTD_TOKEN}, or listen on 127.0.0.1")
	}
	if v := root.Get("public_url"); v.Word() != "" {
		address, err := url.Parse(strings.TrimSuffix(v.Word(), "/"))
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || *address != (url.URL{Scheme: address.Scheme, Host: address.Host}) {
			v.Errorf("public_url is a scheme and a host, with no path or password; write it like https://contractd.example.com")
		} else {
			d.PublicURL, d.AllowedHosts = address.String(), append(d.AllowedHosts, address.Host)
		}
	}
	if heartbeat.IsMapping() {
		d.Heartbeat = channel.ReadURL(heartbeat.Require("url", "give the monitor's address"), c.addSecret)
		d.HeartbeatEvery = heartbeat.Get("every").Duration(d.HeartbeatEvery)
		heartbeat.RejectUnknown()
	} else {
		d.Heartbeat = channel.ReadURL(heartbeat, c.addSecret)
	}
	for _, path := range root.Get("run_results").Words() {
		d.RunResults = append(d.RunResults, c.resolve(path))
	}
	c.Daemon = d
	for _, entry := range root.Get("audits").Items() {
		c.readAudit(entry)
	}
}

func (c *Config) readAudit(entry *document.Value) {
	audit := Audit{Name: entry.Require("name", "name the audit, such as weekly").Word(), Select: readSelector(entry.Get("select"))}
	// A schedule that doesn't parse has been reported.
	audit.Schedule, _ = cron.Parse(contract.ReadSchedule(entry.Require("schedule", "say when it runs, such as @weekly")), c.Zone)
	to := entry.Require("to", "list the channels that get its summary")
	audit.To = c.Alerts.readDestinations(to)
	for _, name := range audit.To {
		if channel := c.Alerts.Find(name); name == incident.ToOwners || channel != nil && channel.IsPager {
			to.Errorf("%s takes only incidents; send an audit's summary to chat, e-mail or a webhook", name)
		}
	}
	if slices.ContainsFunc(c.Daemon.Audits, func(other Audit) bool { return other.Name == audit.Name }) {
		entry.Errorf("there is already an audit named %q; rename one", audit.Name)
	}
	entry.RejectUnknown()
	c.Daemon.Audits = append(c.Daemon.Audits, audit)
}

func durationOrNever(v *document.Value, fallback time.Duration) time.Duration {
	if slices.Contains([]string{"never", "forever", "off", "false", "0"}, strings.ToLower(v.Word())) {
		return 0
	}
	return v.Duration(fallback)
}
