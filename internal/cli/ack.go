package cli

import (
	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/service"
)

func (a *app) ackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ack INCIDENT",
		Short:   "Acknowledge an incident and stop its reminders",
		Long:    "Acknowledge an incident and stop its reminders until the incident gets worse.",
		Example: "  contractd ack k3x9a2mfq7de -m 'reloading the table'",
		Args:    cobra.ExactArgs(1),
	}
	format := formatFlag(cmd)
	actor := actorFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withService(cmd.Context(), func(s *service.Service) error {
			incident, err := s.Acknowledge(cmd.Context(), args[0], *actor)
			if err != nil {
				return fromService(err)
			}
			return a.write(format, incident, func(t report.Text) {
				t.Linef("Acknowledged the incident on %s. You will hear again if it gets worse, and when it resolves.",
					incident.Title())
			})
		})
	}
	return cmd
}
