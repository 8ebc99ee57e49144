package cli

import (
	"os/user"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/service"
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
		return a.withService(cmd.Context(), func(s *service.Service) error {
			inc, err := s.Acknowledge(cmd.Context(), args[0], service.Actor{By: *by, Comment: *comment})
			if err != nil {
				return fromService(err)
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
