package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/daemon"
)

func (a *app) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run each contract on its schedule, and alert",
		Long: `Run each contract on its schedule, open and resolve incidents, deliver their
alerts, and serve the API. The files are read again when they change, and on
SIGHUP. SIGINT and SIGTERM stop it.`,
		Args: cobra.NoArgs,
	}
	logFormat := choiceFlag(cmd, "log-format", "text at a terminal and JSON elsewhere, unless set", "auto", "text", "json")
	logLevel := choiceFlag(cmd, "log-level", "the least that is logged", "info", "warn", "error")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reload := make(chan os.Signal, 1)
		signal.Notify(reload, syscall.SIGHUP)
		path, problems := a.findConfig(), &problem.List{}
		if path == "" {
			return errNoConfig
		}
		files, err := daemon.LoadFiles(path, a.Wiring, problems)
		if err != nil {
			return err
		}
		if _, err := a.pick(files.Project(), nil, nil); err != nil {
			return err
		}
		level, _ := zapcore.ParseLevel(logLevel.value)
		log, cfg := a.logger(logFormat.value, level), files.Project().Config
		for _, p := range problems.All() {
			if p.Warning {
				log.Warn("in the files", zap.Stringer("problem", p))
			}
		}
		if len(cfg.Alerts.Channels) == 0 {
			log.Warn("the config has no alert channel, so incidents are recorded but nobody is told")
		}
		return unchecked((&daemon.Daemon{Files: files, Log: log, Reload: reload}).Serve(cmd.Context()))
	}
	return cmd
}
