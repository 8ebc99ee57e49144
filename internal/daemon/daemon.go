// Package daemon is serve. Every replica watches its files and serves the API;
// the one that leads also runs what is due and delivers the alerts.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/server"
	"github.com/contractd/contractd/internal/server/web"
	"github.com/contractd/contractd/internal/store"
)

// Daemon holds what serve needs.
type Daemon struct {
	Files *Files
	Store *store.Store
	Log   *zap.Logger
	// Reload asks for the files to be read again, changed or not.
	Reload <-chan os.Signal

	// Ready, if set, is told the pages' address once they are served.
	Ready func(address string)

	// local is the listener's address as a link, or "" if it listens on every address.
	local   string
	metrics *server.Metrics
	leading atomic.Bool
}

// Serve works until ctx ends. A run that is cut short is not recorded, and is still due at the next start.
func (d *Daemon) Serve(ctx context.Context) error {
	cfg := d.Files.now().project.Config
	host, _ := os.Hostname()
	lead := func(ctx context.Context) (*store.Store, error) {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		return d.Store.Lead(ctx, fmt.Sprintf("%s:%d", host, os.Getpid()), cfg.Daemon.Lease)
	}
	listener, listenErr := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Daemon.Listen)
	leader, err := lead(ctx)
	if errors.Is(err, store.ErrInUse) {
		return err
	}
	if listenErr != nil {
		if err == nil {
			_ = leader.Resign(ctx)
		}
		return fmt.Errorf("%w; set listen in the config to a free address", listenErr)
	}

	if address, _ := netip.ParseAddrPort(listener.Addr().String()); !address.Addr().IsUnspecified() {
		d.local = "http://" + address.String()
	} else if cfg.Daemon.PublicURL == "" {
		d.Log.Warn("alerts will have no link to their incident; set public_url")
	}
	api := server.New(d.Store, d.state, d.Log)
	d.metrics = api.Metrics
	httpServer := &http.Server{
		Handler: api, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: zap.NewStdLog(d.Log),
	}
	var wg sync.WaitGroup
	wg.Go(func() { _ = httpServer.Serve(listener) })
	wg.Go(func() { d.watchFiles(ctx) })
	d.Log.Info("serving", zap.String("listen", listener.Addr().String()), zap.String("pages", d.site()), zap.Int("contracts", len(d.Files.now().project.Suites)))

	if d.Ready != nil {
		d.Ready(d.site())
	}

	for standingBy := false; ctx.Err() == nil; leader, err = lead(ctx) {
		switch {
		case err == nil:
			d.lead(ctx, leader)
			standingBy = false
		case !errors.Is(err, store.ErrNotLeader):
			d.Log.Warn("cannot ask for the lead", zap.String("error", cfg.Redact(err.Error())))
		case !standingBy:
			d.Log.Info("standing by")
			standingBy = true
		}
		pause(ctx, time.Second)
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = httpServer.Shutdown(closing)
	wg.Wait()
	d.Log.Info("stopped")
	return nil
}

func (d *Daemon) site() string { return cmp.Or(d.Files.Project().Config.Daemon.PublicURL, d.local) }

func (d *Daemon) state() web.State {
	files := d.Files.now()
	return web.State{Project: files.project, LoadError: files.trouble, Leading: d.leading.Load()}
}

// pause waits, and reports whether ctx still lasts.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
