package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/configs"
	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/oncall"
	"github.com/contractd/contractd/internal/report"
	"github.com/contractd/contractd/internal/store"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir := *keep
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return fmt.Errorf("%s is not empty; give --dir a new folder", dir)
		}
		if dir == "" {
			var err error
			if dir, err = os.MkdirTemp("", "contractd-demo-"); err != nil {
				return unchecked(err)
			}
			defer func() { _ = os.RemoveAll(dir) }()
		}
		demo, err := a.runDemo(cmd.Context(), dir)
		if err != nil {
			return unchecked(err)
		}
		return a.write(format, demo, func(t report.Text) { t.Demo(demo, *keep) })
	}
	return cmd
}

func (a *app) runDemo(ctx context.Context, dir string) (demo report.Demo, err error) {
	if err := buildShop(ctx, dir); err != nil {
		return demo, err
	}
	address, received, err := receiveAlerts(ctx)
	if err != nil {
		return demo, err
	}
	defer func() { demo.Alerts = received() }()
	// From inside the folder, the report's paths are short.
	home, err := os.Getwd()
	if err = errors.Join(err, os.Setenv("CONTRACTD_DEMO_HOOK", address), os.Chdir(dir)); err != nil {
		return demo, err
	}
	defer func() { _ = os.Chdir(home) }()

	a.configPath = "contractd.yaml"
	p, err := a.loadProject(config.Everything())
	if err != nil {
		return demo, err
	}
	job := oncall.Job{Run: store.Run{Trigger: "demo"}, Suites: p.Suites, Desk: p.Desk()}
	err = a.runJob(ctx, p, job, func(run report.Run) error {
		demo.Run = run
		return nil
	})
	return demo, err
}

func buildShop(ctx context.Context, dir string) error {
	files, err := fs.Sub(configs.Demo, "demo")
	if err != nil {
		return err
	}
	script, err := fs.ReadFile(files, "shop.sql")
	if err = errors.Join(err, os.CopyFS(dir, files)); err != nil {
		return err
	}
	return duckdb.Exec(ctx, filepath.Join(dir, "shop.duckdb"), string(script))
}

// receiveAlerts listens on loopback as a user's webhook would. received stops it and returns what came.
func receiveAlerts(ctx context.Context) (address string, received func() []alert.Message, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	var mu sync.Mutex
	var messages []alert.Message
	server := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message alert.Message
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil || message.Incident == nil {
			http.Error(w, "not an alert", http.StatusBadRequest)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, message)
	})}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/alerts", func() []alert.Message {
		_ = server.Close()
		mu.Lock()
		defer mu.Unlock()
		return messages
	}, nil
}
