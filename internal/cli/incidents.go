package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/service"
	"github.com/contractd/contractd/internal/store"
)

func (a *app) incidents() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "incidents [ID]",
		Short: "List open incidents and undelivered alerts, or show one incident",
		Args:  cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	all := cmd.Flags().Bool("all", false, "resolved incidents too")
	limit := cmd.Flags().Uint16P("limit", "n", 200, "the most to list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return a.withService(ctx, func(s *service.Service) (err error) {
			if len(args) == 1 {
				incident, err := s.Incident(ctx, args[0])
				if err != nil {
					return fromService(err)
				}
				return a.write(format, incident, func(t report.Text) { t.Incident(incident) })
			}
			var list report.Incidents
			if list.Incidents, err = s.Incidents(ctx, store.IncidentFilter{OpenOnly: !*all, Limit: int(*limit)}); err != nil {
				return unchecked(err)
			}
			if list.Undelivered, err = s.Undelivered(ctx, int(*limit), 0); err != nil {
				return unchecked(err)
			}
			if len(list.Incidents) == int(*limit) {
				a.notef("warning: only the newest %d are listed; raise --limit for more", *limit)
			}
			return a.write(format, list, func(t report.Text) { t.Incidents(list, time.Now()) })
		})
	}
	return cmd
}

// fromService tells the user's mistakes from the store's trouble.
func fromService(err error) error {
	if _, refused := errors.AsType[service.InvalidRequest](err); refused || errors.Is(err, service.ErrNotFound) {
		return err
	}
	return unchecked(err)
}
