package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/project"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

// pollEvery is how often files are looked at.
// Polling works on network and container mounts, where notifications don't.
const pollEvery = 500 * time.Millisecond

// Files is the last good reading of the config and contracts.
type Files struct {
	path    string
	wiring  config.Wiring
	current atomic.Pointer[loadedFiles]
	// watched is the config whose files are polled. After a bad edit this is the edited config,
	// so that a fix to a file that only the edited config names is noticed.
	watched *config.Config
	stamp   string
}

// loadedFiles is a project, with what is wrong with the files as they now stand.
type loadedFiles struct {
	project   *project.Project
	loadError string
}

// LoadFiles reads the files for the first time. Errors in some contract files
// don't keep the others from being checked, but a bad config is refused.
func LoadFiles(path string, wiring config.Wiring, problems *problem.List) (*Files, error) {
	f := &Files{path: path, wiring: wiring}
	p := f.read(problems)
	errs, broken := errors.AsType[problem.Errors](problems.Err())
	if !broken {
		f.current.Store(&loadedFiles{project: p})
		return f, nil
	}
	if p == nil || errs.InFile(path) {
		return nil, errs
	}
	p.DropBroken(errs)
	if len(p.Suites) == 0 {
		return nil, errs
	}
	loadError := "the contracts in these files are not being checked: " + errs.Error()
	f.current.Store(&loadedFiles{project: p, loadError: loadError})
	return f, nil
}

// Project returns the contracts that are being checked.
func (f *Files) Project() *project.Project { return f.loaded().project }

func (f *Files) loaded() *loadedFiles { return f.current.Load() }

// read stamps each file before it reads it, so that a change in between is seen next time.
func (f *Files) read(problems *problem.List) *project.Project {
	configStamp := project.Stamp(f.path)
	cfg := config.Read(f.path, f.wiring, config.Everything(), problems)
	f.watched = cmp.Or(cfg, f.watched, &config.Config{})
	f.stamp = configStamp + project.Stamp(project.Files(f.watched)...)
	if cfg == nil {
		return nil
	}
	return project.Load(cfg, problems)
}

func (f *Files) stampNow() string {
	return project.Stamp(f.path) + project.Stamp(project.Files(f.watched)...)
}

func (d *Daemon) watchFiles(ctx context.Context) {
	if loadError := d.Files.loaded().loadError; loadError != "" {
		d.Log.Error("some files are broken", zap.String("problems", loadError))
	}
	lastSeen := d.Files.stamp
	builds := map[string]*build{}
	for ctx.Err() == nil {
		select {
		case <-d.Reload:
			d.reload()
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
		// A file that is still changing is left for the next look.
		stamp := d.Files.stampNow()
		if stamp != d.Files.stamp && stamp == lastSeen {
			d.reload()
		}
		lastSeen = stamp

		// A build rewrites the manifest too, and must be judged by the new one.
		if stamp == d.Files.stamp {
			d.watchBuilds(ctx, builds)
		}
	}
}

func (d *Daemon) reload() {
	problems := &problem.List{}
	old := d.Files.loaded().project
	p := d.Files.read(problems)
	err := problems.Err()
	if err == nil && len(p.Suites) == 0 {
		err = errors.New("the files hold no contract")
	}
	for _, suite := range old.Suites {
		// That is a failed write more often than a wish to drop its contracts.
		if info, statErr := os.Stat(suite.Contract.Pos.File); err == nil && statErr == nil && info.Size() == 0 {
			err = fmt.Errorf("%s is empty; restore it, or delete it to drop its contracts", suite.Contract.Pos.File)
		}
	}
	if err != nil {
		if errs, inFiles := errors.AsType[problem.Errors](err); inFiles && p != nil && !errs.InFile(d.Files.path) {
			p.DropBroken(errs)
			old = old.WithNewContracts(p)
		}
		loadError := "the last good files are still in use: " + err.Error()
		d.Files.current.Store(&loadedFiles{project: old, loadError: loadError})
		d.Log.Error("reload failed; keeping the last good files", zap.String("problems", err.Error()))
		return
	}
	for _, warning := range problems.All() {
		d.Log.Warn("in the files", zap.Stringer("problem", warning))
	}
	d.keepStartupSettings(p.Config, old.Config)
	d.Files.current.Store(&loadedFiles{project: p})
	d.Log.Info("reloaded", zap.Int("contracts", len(p.Suites)))
}

// keepStartupSettings undoes changes to the settings that need a restart, with a warning.
func (d *Daemon) keepStartupSettings(cfg, old *config.Config) {
	isNewAddress := cfg.Daemon.Listen != old.Daemon.Listen
	needsRestart := isNewAddress || cfg.Store != old.Store || cfg.Daemon.Lease != old.Daemon.Lease
	if !needsRestart {
		return
	}

	d.Log.Warn("a change to store, listen or lease needs a restart")
	cfg.Store = old.Store
	cfg.Daemon.Lease = old.Daemon.Lease
	if isNewAddress {
		cfg.Daemon.Listen = old.Daemon.Listen
		// The token was checked against the new address, but the old one is still open.
		cfg.Daemon.Token = cmp.Or(cfg.Daemon.Token, old.Daemon.Token)
	}
}

// build is what is known of a watched run_results.json.
type build struct{ lastSeen, handled string }

func (d *Daemon) watchBuilds(ctx context.Context, builds map[string]*build) {
	for _, path := range d.Files.Project().Config.Daemon.RunResults {
		b := cmp.Or(builds[path], &build{handled: project.Stamp()})
		builds[path] = b
		stamp := project.Stamp(path)
		if stamp != b.handled && stamp == b.lastSeen && d.queueBuild(ctx, path) {
			b.handled = stamp
		}
		b.lastSeen = stamp
	}
}

// queueBuild reports whether the file has been dealt with.
func (d *Daemon) queueBuild(ctx context.Context, path string) bool {
	log := d.Log.With(zap.String("file", path))
	built, data, err := project.ReadBuilt(path)
	if err != nil {
		log.Warn("cannot read the build's results", zap.Error(err))
		return true
	}
	if picked, _ := service.Select(d.Files.Project(), nil, built); len(picked) == 0 {
		log.Info("the build made nothing that has a contract")
		return true
	}
	// An id made from the content keeps a restart, or another replica, from checking the same build again.
	sum := sha256.Sum256(data)
	request := store.Request{ID: hex.EncodeToString(sum[:6]), Trigger: "build", Built: built}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if _, err := d.service.Queue(ctx, request); err != nil {
		log.Warn("cannot queue the build's run yet", zap.String("error", d.Files.Project().Config.Redact(err.Error())))
		return false
	}
	return true
}

func (l *loadedFiles) recorder() *service.Recorder {
	return &service.Recorder{Project: l.project, LoadError: l.loadError}
}
