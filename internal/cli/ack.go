package cli

import (
	"os/user"
	"time"

	"github.com/contractd/contractd/internal/incident"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) ack() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ack INCIDENT",
		Short:   "Say that you are on it, which stops reminders until it gets worse",
		Example: "  contractd ack k3x9a2mfq7de -m 'reloading the table'",
		Args:    cobra.ExactArgs(1),
	}
	format := formatFlag(cmd)
	by, comment := remarkFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withStore(cmd.Context(), func(s *store.Store) error {
			inc, err := service.Acknowledge(cmd.Context(), s, args[0], incident.Acknowledgement{At: time.Now().UTC(), By: *by, Comment: *comment})
			if err != nil {
				return fromStore(err)
			}
			return a.write(format, inc, func(t report.Text) {
				t.Linef("Acknowledged the incident on %s. You will hear again if it gets worse, and when it resolves.", inc.Title())
			})
		})
	}
	return cmd
}

func remarkFlags(cmd *cobra.Command) (by, comment *string) {
	name := "someone"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmd.Flags().String("by", name, "who is asking"), cmd.Flags().StringP("comment", "m", "", "why")
}
