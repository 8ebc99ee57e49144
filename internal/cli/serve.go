package cli

import (
	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/daemon"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run each contract on its schedule, and alert",
		Long:  "Run each contract on its schedule, open and resolve incidents, and deliver their alerts. SIGINT and SIGTERM stop it.",
		Args:  cobra.NoArgs,
	}
	logFormat := choiceFlag(cmd, "log-format", "text at a terminal and JSON elsewhere, unless set", "auto", "text", "json")
	logLevel := choiceFlag(cmd, "log-level", "the least that is logged", "info", "debug", "warn", "error")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.loadProject(config.Needs{Store: true, Warehouses: true, Alerts: true})
		if err != nil {
			return err
		}
		if _, err := a.pick(nil, p.Suites); err != nil {
			return err
		}
		s, err := store.Open(cmd.Context(), p.Config.Store)
		if err != nil {
			return unchecked(err)
		}
		defer func() { _ = s.Close() }()
		level, _ := zapcore.ParseLevel(logLevel.value)
		d := &daemon.Daemon{Project: p, Store: s, Log: a.logger(logFormat.value, level)}
		return unchecked(d.Serve(cmd.Context()))
	}
	return cmd
}
