package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/service"
)

func (a *app) silence() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "silence [INCIDENT | SELECTION...]",
		Short:   "Hold back alerts for a time, or list the silences",
		Long:    "Hold back alerts for a time. Checks still run, and whatever is still open when the silence ends is announced then.",
		Example: "  contractd silence orders --for 2h -m 'backfill'\n  contractd silence warehouse:analytics --for 1d\n  contractd silence --end 7hq2mx4kd3ab",
	}
	format := formatFlag(cmd)
	by, comment := remarkFlags(cmd)
	lasting := cmd.Flags().String("for", "1h", "how long it lasts, up to 90d")
	end := cmd.Flags().String("end", "", "end the silence with this `id` now")
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		ctx := cmd.Context()
		length, ok := document.ParseDuration(*lasting)
		if !ok {
			return fmt.Errorf("--for %s is not a length of time; write it like 30m, 2h or 3d", *lasting)
		}
		return a.withService(ctx, func(s *service.Service) error {
			if *end != "" {
				silence, err := s.EndSilence(ctx, *end)
				if err != nil {
					return fromService(err)
				}
				return a.write(format, silence, func(t report.Text) { t.Linef("Ended the silence on %s.", silence.About) })
			}
			if len(targets) == 0 && !cmd.Flags().Changed("for") {
				silences, err := s.Silences(ctx)
				if err != nil {
					return unchecked(err)
				}
				return a.write(format, map[string]any{"silences": silences}, func(t report.Text) { t.Silences(silences) })
			}
			silence, covered, err := s.Silence(ctx, service.SilenceRequest{Targets: targets, For: length, Actor: service.Actor{By: *by, Comment: *comment}})
			if err != nil {
				return fromService(err)
			}
			return a.write(format, silence, func(t report.Text) {
				t.Silences([]incident.Silence{silence})
				t.Linef("\nIt covers %s now. To end it early: contractd silence --end %s", report.Count(covered, "open incident"), silence.ID)
			})
		})
	}
	return cmd
}
