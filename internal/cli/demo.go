package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/daemon"
	"github.com/contractd/contractd/internal/demo"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See the whole job on a small shop with planted faults",
		Long:  "Build a small shop in DuckDB, check it against its dbt contracts, and receive the alerts on a local webhook.",
		Args:  cobra.NoArgs,
	}
	format := formatFlag(cmd)
	keep := cmd.Flags().String("dir", "", "keep the shop, its contracts and its config in this new `folder`")
	serving := cmd.Flags().Bool("serve", false, "give it three days of history, and serve its web pages until interrupted")
	listen := cmd.Flags().String("listen", "127.0.0.1:8080", "with --serve, the `address` to listen on")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, dir := cmd.Context(), *keep
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return fmt.Errorf("%s is not empty; give --dir a new folder", dir)
		}
		if host, _, _ := net.SplitHostPort(*listen); !config.IsLoopback(host) {
			return errors.New("--listen takes an address on this machine, such as 127.0.0.1:8081")
		}
		if dir == "" {
			var err error
			if dir, err = os.MkdirTemp("", "contractd-demo-"); err != nil {
				return unchecked(err)
			}
			defer func() { _ = os.RemoveAll(dir) }()
		}
		if err := (demo.Shop{Dir: dir, RunScript: a.RunDemoScript}).Build(ctx, *serving); err != nil {
			return unchecked(err)
		}
		hook, received, err := demo.Receive(ctx)
		if err != nil {
			return unchecked(err)
		}
		defer received()
		// From inside the folder, the paths in reports are short.
		home, err := os.Getwd()
		if err = errors.Join(err, os.Setenv("CONTRACTD_DEMO_HOOK", hook), os.Setenv("CONTRACTD_DEMO_LISTEN", *listen), os.Chdir(dir)); err != nil {
			return unchecked(err)
		}
		defer func() { _ = os.Chdir(home) }()
		if a.configPath = "contractd.yaml"; *serving {
			return a.serveDemo(ctx, *listen)
		}
		var shown report.Demo
		if shown.Run, err = a.runDemo(ctx); err != nil {
			return unchecked(err)
		}
		shown.Alerts = received()
		return a.write(format, shown, func(t report.Text) { t.Demo(shown, *keep) })
	}
	return cmd
}

func (a *app) runDemo(ctx context.Context) (made report.Run, _ error) {
	p, err := a.loadProject(config.Everything())
	if err != nil {
		return made, err
	}
	err = a.runJob(ctx, p, service.Job{Run: store.Run{Trigger: "demo"}, Suites: p.Suites, Recorder: &service.Recorder{Project: p}}, func(run report.Run) error {
		made = run
		return nil
	})
	return made, err
}

func (a *app) serveDemo(ctx context.Context, listen string) error {
	// Better to hear now than after the wait.
	trial, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; give --listen a free address, such as 127.0.0.1:8081", err)
	}
	_ = trial.Close()
	files, err := daemon.LoadFiles(a.configPath, a.Wiring, &problem.List{})
	if err != nil {
		return unchecked(err)
	}
	a.notef("Checking a small shop through its last three days, on a simulated clock…")
	if err := (demo.Shop{Dir: ".", RunScript: a.RunDemoScript}).Replay(ctx, files.Project()); err != nil {
		return unchecked(err)
	}
	ready := func(address string) { a.text().Linef("Open %s in a browser. Ctrl-C stops the demo.", address) }
	return unchecked((&daemon.Daemon{Files: files, Log: a.logger("text", zapcore.WarnLevel), Ready: ready}).Serve(ctx))
}
